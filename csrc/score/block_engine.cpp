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

size_t BlockEngine::block_rows() { return HORNBEAM_KERNEL(kBlockRows); }

void BlockEngine::score(const Table& table, size_t begin, size_t end, double* margins) {
  HORNBEAM_KERNEL(score_blocks)(plan_, memory_, table, begin, end, margins);
}

}  // namespace hornbeam
