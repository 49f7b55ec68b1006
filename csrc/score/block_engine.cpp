#include "score/block_engine.hpp"

#include <algorithm>

#include "score/register_leaves.hpp"
#include "support/isa.hpp"
#include "support/shuffles.hpp"

namespace hornbeam {
namespace {

constexpr size_t kBlockRows = BlockEngine::kMaxBlockRows;

#define HORNBEAM_KERNEL_FILE "score/block_kernel.inc"
#include "support/each_isa.inc"

// Returns how many rows a vector takes. It costs by its width, so a few get the narrowest.
size_t part_rows(const BlockPlan& plan, size_t rows) {
  // On x86, the narrowest kernel has no shuffle to look integers up with.
  const size_t enough = rows <= 128 && !plan.adds_integers ? 128 : rows <= 256 ? 256 : 512;
  return std::min<size_t>(HORNBEAM_KERNEL(kPartRows), enough);
}

}  // namespace

BlockEngine::BlockEngine(const BlockPlan& plan)
    : plan_(plan),
      memory_{Buffer<char>(uint64_t{plan.test_count} * kMaxBlockRows / 8),
              Buffer<char>(plan.most_boundaries * kMaxBlockRows / 8),
              Buffer<char>(plan.adds_integers ? plan.forest.leaf_width * kMaxBlockRows * 4 : 0),
              Buffer<double>(plan.forest.output_count() * kMaxBlockRows)} {}

double BlockEngine::cycles(const BlockPlan& plan, size_t rows) {
  const uint64_t a_part = 2 * uint64_t{plan.step_tests.size()} +
                          5 * plan.step_boundaries.size() / 2 + 3 * uint64_t{plan.test_count} +
                          300 * plan.input_starts.size() + 2000;
  const uint64_t a_row =
      uint64_t{plan.trees.size()} * plan.forest.leaf_width / (plan.adds_integers ? 2 : 1) +
      10 * plan.input_starts.size();
  return static_cast<double>(divide_up(rows, part_rows(plan, rows))) * static_cast<double>(a_part) +
         static_cast<double>(rows) * static_cast<double>(a_row);
}

void BlockEngine::score(const Table& table, size_t begin, size_t end, double* margins) {
  auto kernel = baseline::score_blocks;
#if defined(__x86_64__)
  if (const size_t rows = part_rows(plan_, end - begin); rows > baseline::kPartRows) {
    kernel = rows == avx2::kPartRows ? avx2::score_blocks : avx512::score_blocks;
  }
#endif
  kernel(plan_, memory_, table, begin, end, margins);
}

}  // namespace hornbeam
