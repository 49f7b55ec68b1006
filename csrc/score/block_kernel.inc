// The block engine: answer the tests, find each tree's leaves, add their values.

// A vector holds one part of a block. The parts of a test lie together, so that a full block reads
// whole cache lines, and each address once.
constexpr size_t kPartRows = 8 * kVectorBytes, kMostParts = kBlockRows / kPartRows;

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
  auto* integer_sums = reinterpret_cast<IntegerSums*>(memory.integer_sums.data());
  double* sums = memory.sums.data();
  const bool fits_cache = plan.test_count <= (512 << 10) / (kBlockRows / 8);
  for (size_t first = begin, rows; first < end; first += rows) {
    const size_t parts = fits_cache && end - first > kBlockRows / 2 ? kMostParts : 1;
    rows = std::min(parts * kPartRows, end - first);
    bool any_missing = false;
    for (size_t part = 0; part < parts; ++part) {
      const size_t done = std::min(part * kPartRows, rows);
      any_missing |= answer_tests(plan, table, first + done, std::min(kPartRows, rows - done),
                                  {tests + part, parts});
      beyond[BlockPlan::kAllBeyond * parts + part] = ~Bits{};
      beyond[BlockPlan::kNoneBeyond * parts + part] = Bits{};
    }
    for (size_t k = 0; k < initial.size(); ++k) {
      std::fill_n(sums + k * kBlockRows, parts * kPartRows, initial[k]);
    }
    add_trees({plan, tests, beyond, sums, integer_sums, rows, parts, any_missing});
    for (size_t row = 0; row < rows; ++row) {
      for (size_t k = 0; k < initial.size(); ++k) *margins++ = sums[k * kBlockRows + row];
    }
  }
}
