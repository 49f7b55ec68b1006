#include "support/math.hpp"

#include <algorithm>

#include "support/isa.hpp"
#include "support/numbers.hpp"

// The x87 keeps extra bits between operations, which would change sums and links.
#if defined(__i386__) && !defined(__SSE2_MATH__)
#error "32-bit x86 needs the flags -msse2 -mfpmath=sse"
#endif

namespace hornbeam {
namespace {
#define HORNBEAM_KERNEL_FILE "support/math_kernel.inc"
#include "support/each_isa.inc"
}  // namespace

const VectorMath& vector_math() { return *HORNBEAM_KERNEL(functions)(); }

}  // namespace hornbeam
