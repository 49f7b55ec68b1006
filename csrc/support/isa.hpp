// Run-time choice between the copies of a kernel that each_isa.inc compiles.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

namespace hornbeam {

enum class Isa { kBaseline, kAvx2, kAvx512 };

Isa active_isa();
std::string isa_name(Isa isa);

// Returns the names of the instruction sets that this processor runs, slowest first.
std::vector<std::string> supported_isas();

// Selects the named instruction set, or the best one below it that this processor runs.
void use_isa(const std::string& name);

template <class Function>
Function select_kernel(Function baseline, Function avx2, Function avx512) {
  const Isa isa = active_isa();
  return isa == Isa::kAvx512 ? avx512 : isa == Isa::kAvx2 ? avx2 : baseline;
}

}  // namespace hornbeam

// A narrow kernel gains nothing from AVX-512. Mark it [[maybe_unused]]: that copy is not compiled.
#if defined(__x86_64__)
#define HORNBEAM_KERNEL(name) select_kernel(baseline::name, avx2::name, avx512::name)
#define HORNBEAM_NARROW_KERNEL(name) select_kernel(baseline::name, avx2::name, avx2::name)
#else
#define HORNBEAM_KERNEL(name) baseline::name
#define HORNBEAM_NARROW_KERNEL(name) baseline::name
#endif
