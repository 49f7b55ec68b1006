#include "score/register_leaves.hpp"

#if defined(__x86_64__)

#include <immintrin.h>

#include <cstring>

#include "support/numbers.hpp"

namespace hornbeam {
namespace {

typedef double Doubles __attribute__((vector_size(64)));

// A tree's doubles, as their low words and their high ones.
struct alignas(64) Halves {
  uint32_t low[kMaxRegisterSlots], high[kMaxRegisterSlots];
};

#ifdef HORNBEAM_EMULATE_AVX512
#define HORNBEAM_AVX512

double value_at(const float* table, size_t slot) { return table[slot]; }
double value_at(const Halves& table, size_t slot) {
  return bit_cast<double>(uint64_t{table.high[slot]} << 32 | table.low[slot]);
}

template <size_t Slots, class Table>
void add_sixteen(const Table& table, const uint8_t* slots, Doubles* sums) {
  for (int lane = 0; lane < 16; ++lane)
    sums[lane / 8][lane % 8] += value_at(table, slots[lane] % Slots);
}

#else
#define HORNBEAM_AVX512 [[gnu::target("avx512f,avx512dq")]]

template <size_t Slots, class Word>
HORNBEAM_AVX512 [[gnu::always_inline]] inline __m512i look_up(const Word* table, __m512i slot) {
  if constexpr (Slots == 32) {
    return _mm512_permutex2var_epi32(_mm512_loadu_si512(table), slot,
                                     _mm512_loadu_si512(table + 16));
  } else {
    return _mm512_mask_blend_epi32(_mm512_test_epi32_mask(slot, _mm512_set1_epi32(Slots / 2)),
                                   look_up<Slots / 2>(table, slot),
                                   look_up<Slots / 2>(table + Slots / 2, slot));
  }
}

// The forms with a full mask are the plain instructions, less a false warning from GCC 12.
HORNBEAM_AVX512 [[gnu::always_inline]] inline __m512i widen(const uint8_t* slots) {
  return _mm512_maskz_cvtepu8_epi32(0xffff,
                                    _mm_loadu_si128(reinterpret_cast<const __m128i*>(slots)));
}

template <size_t Slots>
HORNBEAM_AVX512 [[gnu::always_inline]] inline void add_sixteen(const float* table,
                                                               const uint8_t* slots,
                                                               Doubles* sums) {
  const __m512 found = _mm512_castsi512_ps(look_up<Slots>(table, widen(slots)));
  sums[0] += _mm512_maskz_cvtps_pd(0xff, _mm512_maskz_extractf32x8_ps(0xff, found, 0));
  sums[1] += _mm512_maskz_cvtps_pd(0xff, _mm512_maskz_extractf32x8_ps(0xff, found, 1));
}

template <size_t Slots>
HORNBEAM_AVX512 [[gnu::always_inline]] inline void add_sixteen(const Halves& table,
                                                               const uint8_t* slots,
                                                               Doubles* sums) {
  const __m512i low = look_up<Slots>(table.low, widen(slots)),
                high = look_up<Slots>(table.high, widen(slots));
  const __m512i first = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
  const __m512i second = _mm512_add_epi32(first, _mm512_set1_epi32(8));
  sums[0] += _mm512_castsi512_pd(_mm512_permutex2var_epi32(low, first, high));
  sums[1] += _mm512_castsi512_pd(_mm512_permutex2var_epi32(low, second, high));
}

#endif

constexpr size_t kRowsTogether = 64;

// Adds a tree with the fewest shuffles that cover its slots.
template <size_t Slots = 32, class Table>
HORNBEAM_AVX512 [[gnu::always_inline]] inline void add_tree(const Table& table, size_t size,
                                                            const uint8_t* slots, Doubles* sums) {
  if constexpr (Slots < kMaxRegisterSlots) {
    if (size > Slots) return add_tree<2 * Slots>(table, size, slots, sums);
  }
#pragma GCC unroll 4
  for (size_t row = 0; row < kRowsTogether; row += 16)
    add_sixteen<Slots>(table, slots + row, sums + row / 8);
}

template <class Table>
HORNBEAM_AVX512 void add_trees(const uint8_t* slots, const Table* tables, const uint32_t* sizes,
                               size_t trees, size_t rows, double* sums) {
  for (size_t row = 0; row < rows; row += kRowsTogether) {
    Doubles own[kRowsTogether / 8];
#pragma GCC unroll 8
    for (size_t v = 0; v < kRowsTogether / 8; ++v)
      std::memcpy(own + v, sums + row + 8 * v, sizeof *own);
    for (size_t tree = 0; tree < trees; ++tree)
      add_tree(tables[tree], sizes[tree], slots + tree * 512 + row, own);
#pragma GCC unroll 8
    for (size_t v = 0; v < kRowsTogether / 8; ++v)
      std::memcpy(sums + row + 8 * v, own + v, sizeof *own);
  }
}

}  // namespace

void add_from_registers(const uint8_t* slots, const float* const* values, const uint32_t* sizes,
                        size_t trees, size_t rows, double* sums) {
  add_trees(slots, values, sizes, trees, rows, sums);
}

HORNBEAM_AVX512 void add_from_registers(const uint8_t* slots, const double* const* values,
                                        const uint32_t* sizes, size_t trees, size_t rows,
                                        double* sums) {
  Halves tables[kMaxRegisterTrees];
  for (size_t tree = 0; tree < trees; ++tree) {
    for (size_t slot = 0, end = round_up(sizes[tree], 32); slot < end; ++slot) {
      const auto bits = bit_cast<uint64_t>(values[tree][slot]);
      tables[tree].low[slot] = static_cast<uint32_t>(bits),
      tables[tree].high[slot] = static_cast<uint32_t>(bits >> 32);
    }
  }
  add_trees(slots, tables, sizes, trees, rows, sums);
}

}  // namespace hornbeam

#endif
