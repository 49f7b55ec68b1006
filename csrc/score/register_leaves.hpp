// Leaf look-up by AVX-512's shuffles, one of which serves 16 rows from 32 words. Values are still
// added as doubles in tree order, so the bits hold.
#pragma once

#include <cstddef>
#include <cstdint>

namespace hornbeam {

constexpr size_t kMaxRegisterTrees = 16, kMaxRegisterSlots = 256;

// These add some trees to `rows` sums, rounded up to 64. Each tree has 512 bytes in `slots`, and
// `sizes` values, though kMaxRegisterSlots of them must be readable.
void add_from_registers(const uint8_t* slots, const float* const* values, const uint32_t* sizes,
                        size_t trees, size_t rows, double* sums);
void add_from_registers(const uint8_t* slots, const double* const* values, const uint32_t* sizes,
                        size_t trees, size_t rows, double* sums);

}  // namespace hornbeam
