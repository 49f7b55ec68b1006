#include "score/register_leaves.hpp"

#if defined(__x86_64__)

#include <immintrin.h>

#include <cstring>

namespace hornbeam {
namespace {

typedef float Floats __attribute__((vector_size(64)));
typedef double Doubles __attribute__((vector_size(64)));

#ifdef HORNBEAM_EMULATE_AVX512
#define HORNBEAM_AVX512

Floats look_up(const Floats* table, const uint8_t* slots) {
  Floats found{};
  for (int lane = 0; lane < 16; ++lane) found[lane] = table[slots[lane] / 16][slots[lane] % 16];
  return found;
}

void add_halves(Floats found, Doubles& low, Doubles& high) {
  for (int lane = 0; lane < 8; ++lane) {
    low[lane] += found[lane];
    high[lane] += found[lane + 8];
  }
}

#else
#define HORNBEAM_AVX512 [[gnu::target("avx512f,avx512dq")]]

// The forms with a full mask are the plain instructions, less a false warning from GCC 12.
HORNBEAM_AVX512 inline Floats look_up(const Floats* table, const uint8_t* slots) {
  const __m512i slot =
      _mm512_maskz_cvtepu8_epi32(0xffff, _mm_loadu_si128(reinterpret_cast<const __m128i*>(slots)));
  return _mm512_mask_blend_ps(_mm512_cmpge_epu32_mask(slot, _mm512_set1_epi32(32)),
                              _mm512_permutex2var_ps(table[0], slot, table[1]),
                              _mm512_permutex2var_ps(table[2], slot, table[3]));
}

HORNBEAM_AVX512 inline void add_halves(Floats found, Doubles& low, Doubles& high) {
  low += _mm512_maskz_cvtps_pd(0xff, _mm512_maskz_extractf32x8_ps(0xff, found, 0));
  high += _mm512_maskz_cvtps_pd(0xff, _mm512_maskz_extractf32x8_ps(0xff, found, 1));
}

#endif

}  // namespace

HORNBEAM_AVX512 void add_leaves_from_registers(const uint8_t* leaves, const double* const* values,
                                               size_t rows, double* sums) {
  float narrowed[kRegisterTrees][kRegisterSlots];
  for (size_t tree = 0; tree < kRegisterTrees; ++tree) {
    for (size_t slot = 0; slot < kRegisterSlots; ++slot) {
      narrowed[tree][slot] = static_cast<float>(values[tree][slot]);
    }
  }
  Floats tables[kRegisterTrees][4];
  std::memcpy(tables, narrowed, sizeof tables);
  for (size_t row = 0; row < rows; row += 16) {
    Doubles low, high;
    std::memcpy(&low, sums + row, sizeof low);
    std::memcpy(&high, sums + row + 8, sizeof high);
#pragma GCC unroll 4
    for (size_t tree = 0; tree < kRegisterTrees; ++tree) {
      add_halves(look_up(tables[tree], leaves + tree * 512 + row), low, high);
    }
    std::memcpy(sums + row, &low, sizeof low);
    std::memcpy(sums + row + 8, &high, sizeof high);
  }
}

}  // namespace hornbeam

#endif
