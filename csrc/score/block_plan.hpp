// A forest compiled for the block engine, in which a row is one bit of a vector.
//
// For a block of rows, the engine first answers every distinct test of the forest as a bit vector,
// "goes right". A tree is then a short list of steps on those vectors, whatever its shape.
#pragma once

#include "score/register_leaves.hpp"
#include "score/split_tests.hpp"

namespace hornbeam {

struct BlockPlan {
  static constexpr size_t kMaxLeaves = 1 << 16;
  static constexpr uint32_t kMaxCompleteDepth = 6;
  // Steps count tests in eighths, which an x86 address can scale to any vector width.
  static constexpr uint32_t kTestUnit = 8;
  static constexpr size_t kTestsPerRun = 16;
  static constexpr uint32_t kNoRows = 0;  // the test that no row passes

  // One tree's steps and leaf values. A shallow, well-filled tree is padded to a complete one, with
  // its steps in heap order and a slot for each path. That needs no memory but the tests.
  //
  // Any other tree starts with its rows in slot 0. Its step i moves the rows of one slot that pass
  // the test to slot i + 1, so that each slot ends up as one leaf.
  struct TreePlan {
    size_t first_step, first_value;
    uint32_t step_count, output;
    uint32_t complete_depth;  // 0 for the second kind
  };

  // The tests must outlive it.
  explicit BlockPlan(const SplitTests& source);

  const Forest& forest;
  const SplitTests& tests;
  // The first test of each input. A number's test `first + c` holds the rows whose bucket is at
  // least c, which leaves c = 0 free for the rows that are missing. A category has one for each
  // set.
  std::vector<uint32_t> number_starts, category_starts;
  size_t test_count = 1, most_slots = 1;
  bool fits_registers = false;  // no tree has over kRegisterSlots, and float32 holds every value

  std::vector<TreePlan> trees;  // by output, and then in the forest's order
  // For each step: its test, the rows that go right besides or kNoRows, and its slot.
  std::vector<uint32_t> step_tests, step_missing;
  std::vector<uint16_t> step_slots;
  std::vector<double> values;  // for each tree and each of its outputs: one for each slot
};

}  // namespace hornbeam
