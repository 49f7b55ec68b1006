#include "score/block_engine.hpp"

#include <algorithm>

#include "score/register_leaves.hpp"
#include "support/isa.hpp"
#include "support/shuffles.hpp"

namespace hornbeam {
namespace {

#define HORNBEAM_KERNEL_FILE "score/block_kernel.inc"
#include "support/each_isa.inc"

}  // namespace

BlockEngine::BlockEngine(const BlockPlan& plan)
    : plan_(plan),
      memory_{Buffer<char>(uint64_t{plan.test_count} * kMaxBlockRows / 8),
              Buffer<char>(plan.most_boundaries * kMaxBlockRows / 8),
              Buffer<char>(plan.adds_integers ? plan.forest.leaf_width * kMaxBlockRows * 4 : 0),
              Buffer<double>(plan.forest.output_count() * kMaxBlockRows)} {}

size_t BlockEngine::block_rows(const BlockPlan& plan, size_t rows) {
  // On x86, the narrowest kernel has no shuffle to look integers up with.
  const size_t enough = rows <= 128 && !plan.adds_integers ? 128 : rows <= 256 ? 256 : 512;
  return std::min<size_t>(HORNBEAM_KERNEL(kBlockRows), enough);
}

void BlockEngine::score(const Table& table, size_t begin, size_t end, double* margins) {
  auto kernel = baseline::score_blocks;
#if defined(__x86_64__)
  if (const size_t rows = block_rows(plan_, end - begin); rows > baseline::kBlockRows) {
    kernel = rows == avx2::kBlockRows ? avx2::score_blocks : avx512::score_blocks;
  }
#endif
  kernel(plan_, memory_, table, begin, end, margins);
}

}  // namespace hornbeam
