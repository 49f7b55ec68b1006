// A finished tree, which still knows its tests in terms of bins.
#pragma once

#include "grow/tree_builder.hpp"
#include "score/forest.hpp"

namespace hornbeam {

// An inner node. A row goes left when its value is at most `threshold`, or when its code is in the
// set.
struct Split {
  double threshold = 0;
  uint32_t feature = 0;
  Child left = 0, right = 0;
  uint32_t set_begin = 0, set_end = 0;  // a bit for each code, in Tree::set_words
  uint8_t flags = 0;
  double gain = 0;
};

// One tree, in a form that training can change.
struct Tree {
  std::vector<Split> splits;
  std::vector<uint32_t> set_words;
  std::vector<double> leaf_values;  // for each of `width` outputs in turn, from `output` on
  std::vector<double> leaf_covers;
  uint32_t output = 0, width = 1;

  size_t leaf_count() const { return splits.size() + 1; }
};

// A Tree, with what training still needs to shrink its leaves and to route binned rows.
struct GrownTree {
  Tree tree;
  std::vector<BinTest> tests;                    // one for each split
  std::vector<double> leaf_hessians, leaf_rows;  // hessian sums as the values are, and counts

  // Smooths the leaves, puts them in their monotone order, holds them within the limit and
  // multiplies them by the rate.
  void shrink(double smoothing, double limit, double learning_rate);
  // Multiplies the leaves and rounds them to 24 significant bits, which lets the scorer hold them
  // as float32.
  GrownTree rounded(double factor) const;
  // Multiplies the leaves and rounds them to whole steps of the tree's grid, or of `finest_step` if
  // that power of two is a little coarser. It also rounds the gains and covers, to make the file
  // small.
  GrownTree on_grid(double factor, double finest_step) const;
};

// The data from which a tree's leaf values and thresholds are computed.
struct LeafInputs {
  Gradients gradients;                    // of one output after another
  std::vector<DerivativeBounds> largest;  // for each
  const RowWeights& weights;
  const GrowthSettings& settings;
  const Binning& binning;
};

// Turns the builder's nodes into a tree, without the splits that gain less than reg_gamma. Gives
// each leaf its Newton steps from the full-precision gradients, and each of the builder's rows its
// leaf in `leaf_of_row`.
GrownTree finish_tree(std::vector<Node>& nodes, const TreeBuilder& builder,
                      const LeafInputs& inputs, int32_t* leaf_of_row);

// Returns a forest with no trees.
Forest constant_forest(size_t features, std::vector<double> initial_margins, size_t leaf_width);

// Returns the forest with more rounds, each with trees for every output.
Forest extend_forest(const Forest& forest,
                     const std::vector<std::vector<const GrownTree*>>& rounds);

}  // namespace hornbeam
