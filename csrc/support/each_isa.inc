// Compiles the file named by HORNBEAM_KERNEL_FILE once for each instruction set, each copy in its
// own namespace. Include it inside an unnamed namespace and after every header, so that library
// code stays baseline code whichever copy the linker keeps.
//
// With HORNBEAM_EMULATE_AVX512 the 64-byte kernels are built from AVX2 instructions, which lets a
// processor without AVX-512 test their logic.

namespace baseline {
constexpr size_t kVectorBytes = 16;
#include "support/vectors.inc"
#include HORNBEAM_KERNEL_FILE
}  // namespace baseline

#if defined(__x86_64__)

#define HORNBEAM_PRAGMA(text) _Pragma(#text)
#if defined(__clang__)
#define HORNBEAM_BEGIN_TARGET(features) \
  HORNBEAM_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define HORNBEAM_END_TARGET HORNBEAM_PRAGMA(clang attribute pop)
#else
#define HORNBEAM_BEGIN_TARGET(features) \
  HORNBEAM_PRAGMA(GCC push_options) HORNBEAM_PRAGMA(GCC target(features))
#define HORNBEAM_END_TARGET HORNBEAM_PRAGMA(GCC pop_options)
#endif

HORNBEAM_BEGIN_TARGET("avx2,bmi,bmi2,popcnt")
namespace avx2 {
constexpr size_t kVectorBytes = 32;
#include "support/vectors.inc"
#include HORNBEAM_KERNEL_FILE
}  // namespace avx2
HORNBEAM_END_TARGET

#ifdef HORNBEAM_EMULATE_AVX512
HORNBEAM_BEGIN_TARGET("avx2,bmi,bmi2,popcnt")
#else
HORNBEAM_BEGIN_TARGET("avx2,bmi,bmi2,popcnt,avx512f,avx512bw,avx512dq,avx512vl")
#endif
namespace avx512 {
constexpr size_t kVectorBytes = 64;
#include "support/vectors.inc"
#include HORNBEAM_KERNEL_FILE
}  // namespace avx512
HORNBEAM_END_TARGET

#endif
