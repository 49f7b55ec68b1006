// A forest compiled for the block engine, in which a row is one bit of a vector.
//
// For a block of rows, the engine first answers every distinct test of the forest as a bit vector,
// "goes right". A tree is then a short list of steps on those vectors, whatever its shape.
#pragma once

#include "score/forest.hpp"
#include "score/readings.hpp"
#include "support/ranker.hpp"

namespace hornbeam {

struct BlockPlan {
  static constexpr size_t kMaxLeaves = 1 << 16;
  static constexpr size_t kSetsPerGroup = 64;
  static constexpr size_t kTestsPerRun = 16;
  static constexpr uint32_t kNoRows = 0;  // the test that no row passes

  // Test `first_test + c` holds the rows whose rank is at least c, which leaves c = 0 free for the
  // rows that are missing.
  struct NumberTests {
    Reading reading;
    Ranker ranker;
    uint32_t first_test;
  };

  // Bit s of an entry says whether set s sends it right. The entries are: missing, each code in
  // turn, and any code beyond those.
  struct SetGroup {
    std::vector<uint64_t> goes_right;
    uint32_t first_test;
  };

  struct CategoryTests {
    Reading reading;
    std::vector<SetGroup> groups;
  };

  // A tree's rows start in slot 0. Its step i moves the rows of `slot` that pass `test` to slot
  // i + 1, so that each slot ends up as one leaf.
  struct Step {
    uint32_t test, slot;
  };

  struct TreePlan {
    size_t first_step, first_value;
    uint32_t step_count, output;
  };

  explicit BlockPlan(const Forest& forest);

  const Forest& forest;
  std::vector<NumberTests> numbers;
  std::vector<CategoryTests> categories;
  size_t test_count = 1, most_leaves = 1;

  std::vector<TreePlan> trees;  // by output, and then in the forest's order
  std::vector<Step> steps;
  std::vector<uint32_t> missing_tests;  // for each step: rows that go right besides, or kNoRows
  std::vector<double> values;           // for each tree and each of its outputs: one for each slot
};

}  // namespace hornbeam
