// The one representation of trees, trained or imported. It is as compact as the model file, which
// holds the same arrays.
#pragma once

#include "score/split_tests.hpp"
#include "support/packed_array.hpp"

namespace hornbeam {

// A child is a later split of the same tree, or the complement of a leaf's number.
using Child = int32_t;
constexpr bool is_leaf(Child child) { return child < 0; }
constexpr size_t leaf_number(Child child) { return static_cast<size_t>(~child); }

// A split, unpacked.
struct Branch {
  uint32_t test;
  Child left, right;
  bool missing_left;
};
using Branches = std::vector<Branch>;

inline Child root_of(const Branches& branches) { return branches.empty() ? ~0 : 0; }

struct Forest {
  // The bits of `split_shape`, beside kMissingLeft.
  static constexpr uint8_t kLeftIsLeaf = 2, kRightIsLeaf = 4;
  // A leaf on a grid is at most this many steps from 0.
  static constexpr int kMostSteps = INT16_MAX;
  // The engines number nodes with 32 bits.
  static constexpr size_t kMaxLeaves = size_t{1} << 30;

  // Where a tree lies in the arrays.
  struct Tree {
    uint32_t first_split, first_leaf, split_count;
    uint32_t output;  // the first that a leaf adds to
    uint32_t round;
    uint32_t depth;
    int32_t exponent;  // on a grid, a step is 2 to this power

    size_t leaf_count() const { return size_t{split_count} + 1; }
  };

  size_t feature_count = 0;
  size_t leaf_width = 1;
  size_t round_count = 0;
  std::vector<double> initial_margins;
  SplitTests tests;
  std::vector<Tree> trees;

  // Whether `leaf_value` holds whole steps of each tree's grid, and not doubles.
  bool is_on_grid = false;
  PackedArray split_test, split_shape, leaf_value;
  // These are empty where they can be worked out: children that are numbered breadth first, covers
  // that are the sums of the children's, ids that are the leaves' numbers, and zeros.
  PackedArray split_left, split_right, split_cover, leaf_id, split_gain, leaf_cover;

  size_t output_count() const { return initial_margins.size(); }
  size_t leaf_count() const { return split_test.size() + trees.size(); }

  // These replace the contents of a vector, so that one can serve many trees.
  void read_branches(const Tree& tree, Branches& branches) const;
  void read_breadth_first(const Tree& tree, Branches& branches) const;  // with splits renumbered
  void read_leaf_values(const Tree& tree, std::vector<double>& values) const;  // leaf after leaf
  // The training weight of each split, and then of each leaf.
  void read_covers(const Tree& tree, const Branches& branches, std::vector<double>& covers) const;

  // Returns what predict_leaves reports: an imported tree's own number for the leaf.
  uint32_t id_of(const Tree& tree, size_t leaf) const {
    return static_cast<uint32_t>(leaf_id.empty() ? leaf : leaf_id[tree.first_leaf + leaf]);
  }
};

// Returns a node's place among a tree's splits and then its leaves.
constexpr size_t node_index(Child node, size_t splits) {
  const ptrdiff_t leaf = node >> 31;  // a mask, since a branch here is a coin toss
  return static_cast<size_t>(node ^ leaf) + (splits & static_cast<size_t>(leaf));
}

// Returns the exponent of the finest grid on which a tree's largest leaf is within kMostSteps.
int grid_exponent(const double* values, size_t count);

// Throws std::invalid_argument unless every engine can score the forest safely. Sets the depth of
// each tree.
void validate_and_measure(Forest& forest);

}  // namespace hornbeam
