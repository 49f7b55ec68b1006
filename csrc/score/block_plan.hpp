// A forest compiled for the block engine, in which a row is one bit of a vector.
//
// For a block of rows, the engine first answers every distinct test of the forest as a bit vector,
// "goes right". A tree is then a short list of steps on those vectors, whatever its shape.
#pragma once

#include "score/forest.hpp"
#include "score/set_tables.hpp"

namespace hornbeam {

struct BlockPlan {
  // Steps count vectors in eighths, which an x86 address can scale to any vector width.
  static constexpr uint32_t kVectorUnit = 8;
  // Beyond this the row engine is as quick.
  static constexpr size_t kMaxLeaves = (1 << 16) / kVectorUnit - 1;
  static constexpr uint32_t kMaxCompleteDepth = 6;
  static constexpr size_t kTestsPerRun = 16, kSlotsPerRun = 16;
  static constexpr uint32_t kNoRows = 0;  // the test that no row passes

  // Returns the test that holds the rows in which a numeric input is missing.
  static constexpr size_t missing_test(size_t input) { return 1 + input; }

  // One tree's steps and leaf values. A shallow, well-filled tree is padded to a complete one, with
  // its steps in heap order and a slot for each path. That needs no memory but the tests. It
  // is symmetric if each level has one test. After its steps then comes, for each level from the
  // lowest, the missing rows on which the level's nodes disagree.
  //
  // Any other tree numbers its leaves from left to right, and each split lies at the boundary
  // between two. Its step finds the rows that end beyond that boundary, from the two that enclose
  // it. A step waits for its parent's, and so those of a bundle of neighbouring trees take turns.
  struct TreePlan {
    size_t first_step, first_value;
    uint32_t output;
    int16_t exponent;  // of its grid, if leaves are added as integers
    uint16_t slot_count;
    uint8_t complete_depth;  // 0 for the second kind
    bool is_symmetric;
    uint16_t boundaries;    // the one before its leaf k is this plus k
    uint16_t bundle_steps;  // only in the first tree of a bundle
  };

  struct Boundaries {
    uint16_t lower, own, upper;
  };
  // The boundaries before and after a whole tree.
  static constexpr uint16_t kAllBeyond = 0, kNoneBeyond = 1;

  // Returns whether no tree has over kMaxLeaves, and the tests can be numbered.
  static bool can_hold(const Forest& forest);

  // Both must outlive it.
  BlockPlan(const Forest& source, const SetTables& set_tables);

  const Forest& forest;
  const SetTables& sets;
  // The first test of each input. A number's test `first + c` holds the rows whose bucket is at
  // least c. A category has one for each set.
  std::vector<uint32_t> input_starts;
  size_t test_count, most_boundaries = 2;

  std::vector<TreePlan> trees;  // by output, and then in the forest's order or by exponent
  // For each step: its test, and the rows that go right besides or kNoRows. The steps of bundles
  // come first, and only they have boundaries.
  std::vector<uint32_t> step_tests;
  std::vector<uint16_t> step_missing;  // in whole vectors
  std::vector<Boundaries> step_boundaries;

  // Whether leaves are added as integers on their grids, which needs every sum to be exact.
  bool adds_integers = false;
  // One of these has, for each tree and each of its outputs, the leaf of each slot. Integers are
  // less the lowest int16, and in runs: the low bytes of 16 slots, and then their high bytes.
  std::vector<double> values;
  std::vector<float> narrow_values;
  std::vector<uint8_t> integers;
};

}  // namespace hornbeam
