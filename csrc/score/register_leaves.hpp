// Leaf look-up without memory, for AVX-512: a table of 64 float32 values fits four registers, and
// two shuffles serve 16 rows. Values are still added as doubles in tree order, so the bits hold.
#pragma once

#include <cstddef>
#include <cstdint>

namespace hornbeam {

constexpr size_t kRegisterSlots = 64, kRegisterTrees = 4;

// Adds kRegisterTrees trees to `rows` sums, rounded up to 16. Each tree has 512 bytes in `leaves`,
// and kRegisterSlots readable values in `values` that float32 holds exactly.
void add_leaves_from_registers(const uint8_t* leaves, const double* const* values, size_t rows,
                               double* sums);

}  // namespace hornbeam
