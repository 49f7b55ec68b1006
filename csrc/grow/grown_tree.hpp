// A finished tree, which still knows its tests in terms of bins.
#pragma once

#include "grow/tree_builder.hpp"
#include "score/forest.hpp"

namespace hornbeam {

// A Tree, with what training still needs to shrink its leaves and to route binned rows.
struct GrownTree {
  Tree tree;
  std::vector<BinTest> tests;                    // one for each split
  std::vector<double> leaf_hessians, leaf_rows;  // hessian sums, and counts

  // Smooths the leaves, puts them in their monotone order, holds them within the limit and
  // multiplies them by the rate.
  void shrink(double smoothing, double limit, double learning_rate);
  // Multiplies the leaves and rounds them to 24 significant bits, which lets the scorer hold them
  // as float32.
  GrownTree rounded(double factor) const;
};

// The data from which a tree's leaf values and thresholds are computed.
struct LeafInputs {
  Gradients gradients;
  const RowWeights& weights;
  const GrowthSettings& settings;
  const Binning& binning;
};

// Turns the builder's nodes into a tree. Gives each leaf its Newton step from the full-precision
// gradients, and each of the builder's rows its leaf in `leaf_of_row`.
GrownTree finish_tree(std::vector<Node>& nodes, const TreeBuilder& builder,
                      const LeafInputs& inputs, int32_t* leaf_of_row);

// Returns the forest with more rounds, each a tree for every output.
Forest extend_forest(Forest forest, const std::vector<std::vector<const GrownTree*>>& rounds);

}  // namespace hornbeam
