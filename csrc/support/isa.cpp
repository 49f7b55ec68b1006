#include "support/isa.hpp"

#include <algorithm>
#include <atomic>
#include <stdexcept>

namespace hornbeam {
namespace {

constexpr const char* kNames[] = {"baseline", "avx2", "avx512"};

Isa best_isa() {
#if defined(__x86_64__)
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2")) return Isa::kBaseline;
#ifdef HORNBEAM_EMULATE_AVX512
  return Isa::kAvx512;
#else
  const bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                          __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
  return has_avx512 ? Isa::kAvx512 : Isa::kAvx2;
#endif
#else
  return Isa::kBaseline;
#endif
}

std::atomic<Isa> active{best_isa()};

}  // namespace

Isa active_isa() { return active.load(std::memory_order_relaxed); }

std::string isa_name(Isa isa) { return kNames[static_cast<int>(isa)]; }

std::vector<std::string> supported_isas() {
  return {kNames, kNames + static_cast<int>(best_isa()) + 1};
}

void use_isa(const std::string& name) {
  const auto found = std::find(std::begin(kNames), std::end(kNames), name);
  if (found == std::end(kNames)) {
    throw std::invalid_argument("HORNBEAM_ISA must be baseline, avx2 or avx512, not '" + name +
                                "'");
  }
  active = std::min(static_cast<Isa>(found - kNames), best_isa());
}

}  // namespace hornbeam
