// The block engine: answer the tests, find each tree's leaves, add their values.

constexpr size_t kBlockRows = 8 * kVectorBytes;

// Transposes each square of Size by Size bits in `vectors`. With Size 8 it swaps "one byte a row"
// with "eight planes of one bit a row", in which row r is bit r / kVectorBytes of its byte.
template <size_t Size, size_t Step = Size / 2>
[[gnu::always_inline]] inline void transpose(Bits* vectors) {
  constexpr uint64_t kLowerHalves = ~uint64_t{0} / ((uint64_t{1} << Step) + 1);
#pragma GCC unroll 32
  for (size_t pair = 0; pair < Size / 2; ++pair) {
    const size_t first = pair / Step * 2 * Step + pair % Step;
    const Bits difference = ((vectors[first] >> Step) ^ vectors[first + Step]) & kLowerHalves;
    vectors[first] ^= difference << Step;
    vectors[first + Step] ^= difference;
  }
  if constexpr (Step > 1) transpose<Size, Step / 2>(vectors);
}

#include "score/block_leaves_kernel.inc"
#include "score/block_tests_kernel.inc"
#include "score/block_trees_kernel.inc"

void score_blocks(const BlockPlan& plan, BlockEngine::Memory& memory, const Table& table,
                  size_t begin, size_t end, double* margins) {
  const std::vector<double>& initial = plan.forest.initial_margins;
  Bits* tests = reinterpret_cast<Bits*>(memory.tests.data());
  Bits* beyond = reinterpret_cast<Bits*>(memory.boundaries.data());
  beyond[BlockPlan::kAllBeyond] = ~Bits{}, beyond[BlockPlan::kNoneBeyond] = Bits{};
  double* sums = memory.sums.data();
  for (size_t first = begin; first < end; first += kBlockRows) {
    const size_t rows = std::min(kBlockRows, end - first);
    const bool any_missing = answer_tests(plan, table, first, rows, tests);
    for (size_t k = 0; k < initial.size(); ++k) {
      std::fill_n(sums + k * kBlockRows, kBlockRows, initial[k]);
    }
    add_trees({plan, tests, beyond, sums,
               reinterpret_cast<IntegerSums*>(memory.integer_sums.data()), rows, any_missing});
    for (size_t row = 0; row < rows; ++row) {
      for (size_t k = 0; k < initial.size(); ++k) *margins++ = sums[k * kBlockRows + row];
    }
  }
}
