#include "score/shap_plan.hpp"

#include <algorithm>
#include <stdexcept>

#include "score/quadrature.hpp"
#include "support/thread_pool.hpp"

namespace hornbeam {
namespace {

// A thread keeps two numbers for each row of a block at each level and point.
constexpr size_t kMostLevelPoints = size_t{1} << 19;

double cover_of(const Tree& tree, Child node) {
  const double cover =
      is_leaf(node) ? tree.leaf_covers[leaf_number(node)] : tree.splits.begin()[node].cover;
  if (cover >= 0 && std::isfinite(2 * cover)) return cover;
  throw std::invalid_argument("this model cannot be explained: a node's weight is invalid");
}

// Returns the share of a split's cover that goes to a child. Below a node that no training row
// reached, neither side is the likelier.
double share_of(const Tree& tree, const Split& split, Child child) {
  const double total = cover_of(tree, split.left) + cover_of(tree, split.right);
  if (total > 0) return cover_of(tree, child) / total;
  if (&split != tree.splits.data()) return 0.5;
  throw std::invalid_argument(
      "this model cannot be explained: its file does not say how many rows reached each node");
}

ShapPlan::Rule padded_rule(size_t count) {
  const size_t size = round_up(count, ShapPlan::Rule::kPadding);
  ShapPlan::Rule rule{count, std::vector(size, 0.5), std::vector(size, 0.0)};
  const std::vector<QuadraturePoint> points = gauss_legendre(count);
  for (size_t index = 0; index < count; ++index) {
    rule.positions[index] = points[index].position, rule.weights[index] = points[index].weight;
  }
  return rule;
}

}  // namespace

ShapPlan::ShapPlan(const Forest& explained, const std::vector<uint32_t>& player_of_feature)
    : forest(explained), expected_margins(explained.initial_margins) {
  std::vector<bool> is_tested(player_of_feature.size());  // no player is without a feature
  for (const Tree& tree : forest.trees) {
    for (const Split& split : tree.splits) is_tested[player_of_feature[split.feature]] = true;
  }
  std::vector<uint32_t> number_of_player(is_tested.size()), renumbered;
  for (uint32_t player = 0; player < is_tested.size(); ++player) {
    number_of_player[player] = static_cast<uint32_t>(players.size());
    if (is_tested[player]) players.push_back(player);
  }
  for (const uint32_t player : player_of_feature) renumbered.push_back(number_of_player[player]);
  level_of_player_.resize(players.size() + 1);
  for (const Tree& tree : forest.trees) poll_for_interrupt(), add_tree(tree, renumbered);
}

void ShapPlan::add_tree(const Tree& tree, const std::vector<uint32_t>& player_of_feature) {
  struct Visit {
    Edge edge;
    double reach;  // the share of all the training weight
    size_t players;
  };
  std::vector<Edge> edges, waiting;
  edges.reserve(2 * tree.splits.size());
  std::vector<Visit> path{{{nullptr, 0, 0, 0, 0, 1, 1}, 1, 0}};
  size_t most_players = 1, levels = 1;
  const auto arrive = [&](Child node) {
    if (is_leaf(node)) {
      const double* values = &tree.leaf_values[leaf_number(node) * forest.leaf_width];
      for (size_t k = 0; k < forest.leaf_width; ++k) {
        expected_margins[tree.output + k] += path.back().reach * values[k];
      }
      return;
    }
    const Split& split = tree.splits.begin()[node];
    const uint32_t player = player_of_feature[split.feature], earlier = level_of_player_[player];
    for (const Child child : {split.right, split.left}) {
      const double share = share_of(tree, split, child);
      waiting.push_back({&split, child, static_cast<uint32_t>(path.size()), player, earlier, share,
                         share * path[earlier].edge.player_share});
    }
  };
  const auto climb_to = [&](size_t length) {
    for (; path.size() > length; path.pop_back()) {
      level_of_player_[path.back().edge.player] = path.back().edge.earlier_level;
    }
  };

  for (arrive(tree.root()); !waiting.empty(); arrive(edges.back().child)) {
    const Edge& edge = edges.emplace_back(waiting.back());
    waiting.pop_back();
    climb_to(edge.level);
    path.push_back(
        {edge, path.back().reach * edge.share, path.back().players + (edge.earlier_level == 0)});
    level_of_player_[edge.player] = edge.level;
    most_players = std::max(most_players, path.back().players);
    levels = std::max(levels, path.size());
  }
  climb_to(1);

  const size_t points = divide_up(most_players, 2);
  if (uint64_t{levels} * points > kMostLevelPoints) {
    throw std::invalid_argument("this model cannot be explained: a tree is too deep");
  }
  if (!rules_.count(points)) rules_[points] = padded_rule(points);
  most_levels = std::max(most_levels, levels);
  most_level_points = std::max(most_level_points, levels * points);
  if (!edges.empty()) trees.push_back({&tree, std::move(edges), &rules_[points]});
}

}  // namespace hornbeam
