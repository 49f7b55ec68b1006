// A forest compiled for the block engine, in which a row is one bit of a vector.
//
// For a block of rows, the engine first answers every distinct test of the forest as a bit vector,
// "goes right". A tree is then a short list of steps on those vectors, whatever its shape.
#pragma once

#include "score/forest.hpp"
#include "score/register_leaves.hpp"
#include "score/split_inputs.hpp"
#include "support/bucketizer.hpp"

namespace hornbeam {

struct BlockPlan {
  static constexpr size_t kMaxLeaves = 1 << 16;
  static constexpr uint32_t kMaxCompleteDepth = 6;
  // Steps count tests in eighths, which an x86 address can scale to any vector width.
  static constexpr uint32_t kTestUnit = 8;
  static constexpr size_t kSetsPerGroup = 64;
  static constexpr size_t kTestsPerRun = 16;
  static constexpr uint32_t kNoRows = 0;  // the test that no row passes

  // The tests on one numeric input. Test `first_test + c` holds the rows whose bucket is at least
  // c, which leaves c = 0 free for the rows that are missing.
  struct NumberTests {
    SplitInput input;
    Bucketizer bucketizer;
    uint32_t first_test;
  };

  struct Set {
    const Tree* tree;
    const Split* split;
  };

  // Up to 64 category sets, answered by one table. Bit s of an entry says whether set s sends it
  // right. The entries are: missing, each code in turn, and any code beyond those. A group that has
  // no room for that table lists its sets.
  struct SetGroup {
    std::vector<uint64_t> goes_right;
    std::vector<Set> untabulated;
    uint32_t first_test;
  };

  struct CategoryTests {
    SplitInput input;
    std::vector<SetGroup> groups;
  };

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

  explicit BlockPlan(const Forest& forest);

  const Forest& forest;
  std::vector<NumberTests> numbers;
  std::vector<CategoryTests> categories;
  size_t test_count = 1, most_slots = 1;
  size_t spare_entries;         // how many more the tables of sets may have
  bool fits_registers = false;  // no tree has over kRegisterSlots, and float32 holds every value

  std::vector<TreePlan> trees;  // by output, and then in the forest's order
  // For each step: its test, the rows that go right besides or kNoRows, and its slot.
  std::vector<uint32_t> step_tests, step_missing;
  std::vector<uint16_t> step_slots;
  std::vector<double> values;  // for each tree and each of its outputs: one for each slot
};

}  // namespace hornbeam
