// A forest laid out for TreeSHAP. The players of the game are groups of features.
#pragma once

#include <map>

#include "score/row_keys.hpp"

namespace hornbeam {

struct ShapPlan {
  // The points of a quadrature go in fours, and a player has a running credit for each of the four.
  static constexpr size_t kPointsTogether = 4;

  // A split. The steps from fork f to its children are the edges 2f and 2f + 1. Fork 0 stands above
  // the root, and its edge 0 serves as each player's step before its first.
  struct Fork {
    RowKeys::Comparison comparison;
    uint32_t player, level;
    uint32_t parent_edge;
    uint32_t earlier_edge;    // the path's last step by the same player
    double shares[2];         // of the split's training weight
    double player_shares[2];  // the product of the shares of this player's steps so far
  };

  // A quadrature, padded to whole fours with points that weigh nothing.
  struct Rule {
    size_t count;
    std::vector<double> positions, weights;
    std::vector<double> stray_rates;  // -1 / (1 - t)
  };

  struct TreePlan {
    std::vector<Fork> forks;       // depth first, and left before right
    std::vector<uint32_t> rising;  // the order in which that walk leaves them
    // For each of a leaf's outputs and each edge: the value of its leaf, or 1 above another split.
    std::vector<double> values;
    const Rule* rule;
  };

  // One of the outputs of a tree's leaves.
  struct Pass {
    uint32_t tree, leaf_output;
  };

  // Lays out the forest. Throws std::invalid_argument if it does not say where its training rows
  // went.
  ShapPlan(const Forest& forest, const RowKeys& keys,
           const std::vector<uint32_t>& player_of_feature);
  ShapPlan(const ShapPlan&) = delete;

  std::vector<TreePlan> trees;
  std::vector<std::vector<Pass>> passes_by_output;
  std::vector<double> expected_margins;
  // Only the players that some split tests get numbers here. Each has its number as it was given.
  std::vector<uint32_t> players;
  size_t most_levels = 1, most_level_points = 1;
  uint64_t most_fork_points = 1;
  std::map<size_t, Rule> rules;  // by their counts
};

}  // namespace hornbeam
