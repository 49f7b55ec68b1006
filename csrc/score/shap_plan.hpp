// A forest laid out for TreeSHAP. The players of the game are groups of features.
#pragma once

#include <map>

#include "score/forest.hpp"

namespace hornbeam {

struct ShapPlan {
  // A step from a split to one of its children. Level 0 is the root, which no step reaches.
  struct Edge {
    const Split* split;
    Child child;
    uint32_t level, player;
    uint32_t earlier_level;  // of the path's last step by the same player, or 0
    double share;            // of the split's training weight
    double player_share;     // the product of the shares of this player's steps so far
  };

  // A quadrature, padded to whole vectors with points that weigh nothing.
  struct Rule {
    static constexpr size_t kPadding = 4;

    size_t count;
    std::vector<double> positions, weights;
  };

  struct TreePlan {
    const Tree* tree;
    std::vector<Edge> edges;  // depth first, and left before right
    const Rule* rule;
  };

  // Lays out the forest. Throws std::invalid_argument if it does not say where its training rows
  // went.
  ShapPlan(const Forest& forest, const std::vector<uint32_t>& player_of_feature);
  ShapPlan(const ShapPlan&) = delete;

  const Forest& forest;
  std::vector<TreePlan> trees;
  std::vector<double> expected_margins;
  // Only the players that some split tests get numbers here. Each has its number as it was given.
  std::vector<uint32_t> players;
  size_t most_levels = 1, most_level_points = 1;

 private:
  void add_tree(const Tree& tree, const std::vector<uint32_t>& player_of_feature);

  std::map<size_t, Rule> rules_;
  std::vector<uint32_t> level_of_player_;  // all 0 between trees
};

}  // namespace hornbeam
