#include "score/block_engine.hpp"

#include <algorithm>

#include "support/isa.hpp"

namespace hornbeam {
namespace {

// A tree's slots are numbered in runs of this many.
constexpr size_t kSlotsPerRun = 16;

#define HORNBEAM_KERNEL_FILE "score/block_kernel.inc"
#include "support/each_isa.inc"

}  // namespace

BlockEngine::BlockEngine(const BlockPlan& plan)
    : plan_(plan),
      memory_{Buffer<char>(uint64_t{plan.test_count} * kMaxBlockRows / 8),
              Buffer<char>((plan.most_slots + kSlotsPerRun) * kMaxBlockRows / 8),
              Buffer<double>(plan.forest.output_count() * kMaxBlockRows)} {}

size_t BlockEngine::block_rows(size_t rows) {
  return std::min<size_t>(HORNBEAM_KERNEL(kBlockRows), rows <= 128 ? 128 : rows <= 256 ? 256 : 512);
}

void BlockEngine::score(const Table& table, size_t begin, size_t end, double* margins) {
  auto kernel = baseline::score_blocks;
#if defined(__x86_64__)
  if (const size_t rows = block_rows(end - begin); rows > baseline::kBlockRows) {
    kernel = rows == avx2::kBlockRows ? avx2::score_blocks : avx512::score_blocks;
  }
#endif
  kernel(plan_, memory_, table, begin, end, margins);
}

}  // namespace hornbeam
