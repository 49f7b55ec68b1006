#include "score/shap_plan.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>
#include <utility>

#include "score/quadrature.hpp"
#include "support/thread_pool.hpp"

namespace hornbeam {
namespace {

// A thread keeps two numbers for each row of a block at each level and point.
constexpr size_t kMostLevelPoints = size_t{1} << 19;

[[noreturn]] void refuse(const std::string& cause) {
  throw std::invalid_argument("this model cannot be explained: " + cause);
}

ShapPlan::Rule padded_rule(size_t count) {
  const size_t size = round_up(count, ShapPlan::kPointsTogether);
  ShapPlan::Rule rule{count, std::vector(size, 0.5), std::vector(size, 0.0), {}};
  const std::vector<QuadraturePoint> points = gauss_legendre(count);
  for (size_t index = 0; index < count; ++index) {
    rule.positions[index] = points[index].position, rule.weights[index] = points[index].weight;
  }
  for (const double t : rule.positions) rule.stray_rates.push_back(-1 / (1 - t));
  return rule;
}

class ShapPlanner {
 public:
  ShapPlanner(const Forest& forest, const RowKeys& keys, std::vector<uint32_t> player_of_input,
              ShapPlan& plan)
      : forest_(forest),
        keys_(keys),
        player_of_input_(std::move(player_of_input)),
        plan_(plan),
        level_of_player_(plan.players.size()) {}

  void add(const Forest::Tree& tree) {
    forest_.read_branches(tree, branches_);
    forest_.read_covers(tree, branches_, covers_);
    forest_.read_leaf_values(tree, leaves_);
    own_ = {{{{}, 0, 0, 0, 0, {1, 1}, {1, 1}}}, {}, {}, nullptr};
    own_.forks.reserve(tree.leaf_count()), own_.rising.reserve(tree.split_count);
    own_.values.resize(2 * tree.leaf_count() * forest_.leaf_width, 1);
    levels_ = most_players_ = 1;
    path_.assign(1, {0, 0, 0});
    for (waiting_.assign(1, {root_of(branches_), 0, 1}); !waiting_.empty();) {
      const Visit visit = waiting_.back();
      waiting_.pop_back();
      climb_to(own_.forks[visit.edge / 2].level);
      path_.back().edge = visit.edge;
      is_leaf(visit.node) ? add_leaf(tree, visit) : add_fork(visit);
    }
    climb_to(0);
    if (tree.split_count) finish(tree);
  }

 private:
  // A node, the edge that leads to it, and its share of all the training weight.
  struct Visit {
    Child node;
    uint32_t edge;
    double reach;
  };
  // A fork on the way down: the edge by which it is left, and how many players have had a step.
  struct Step {
    uint32_t edge, players;
    uint32_t earlier_level;
  };

  void climb_to(size_t level) {
    for (; path_.size() > level + 1; path_.pop_back()) {
      const uint32_t fork = own_.rising.emplace_back(path_.back().edge / 2);
      level_of_player_[own_.forks[fork].player] = path_.back().earlier_level;
    }
  }

  void add_leaf(const Forest::Tree& tree, const Visit& visit) {
    for (size_t k = 0; k < forest_.leaf_width; ++k) {
      const double value = leaves_[leaf_number(visit.node) * forest_.leaf_width + k];
      own_.values[2 * tree.leaf_count() * k + visit.edge] = value;
      plan_.expected_margins[tree.output + k] += visit.reach * value;
    }
  }

  void add_fork(const Visit& visit) {
    const Branch& branch = branches_[static_cast<size_t>(visit.node)];
    const uint32_t player = player_of_input_[forest_.tests.input_of_test[branch.test]];
    const auto level = static_cast<uint32_t>(path_.size()),
               edge = static_cast<uint32_t>(2 * own_.forks.size());
    const uint32_t earlier_level = std::exchange(level_of_player_[player], level);
    const uint32_t earlier = path_[earlier_level].edge;
    const double before = own_.forks[earlier / 2].player_shares[earlier % 2];
    const auto [left, right] = shares_of(branch, visit.node == 0);
    own_.forks.push_back({keys_.comparison_of(branch),
                          player,
                          level,
                          visit.edge,
                          earlier,
                          {left, right},
                          {left * before, right * before}});
    path_.push_back({edge, path_.back().players + (earlier_level == 0), earlier_level});
    most_players_ = std::max<size_t>(most_players_, path_.back().players);
    levels_ = std::max(levels_, path_.size());
    waiting_.push_back({branch.right, edge + 1, visit.reach * right});
    waiting_.push_back({branch.left, edge, visit.reach * left});
  }

  // Below a node that no training row reached, neither side is the likelier.
  std::pair<double, double> shares_of(const Branch& branch, bool is_root) const {
    const double left = cover_of(branch.left), right = cover_of(branch.right), total = left + right;
    if (total > 0) return {left / total, right / total};
    if (is_root) refuse("its file does not say how many rows reached each node");
    return {0.5, 0.5};
  }

  double cover_of(Child node) const {
    const double cover = covers_[node_index(node, branches_.size())];
    if (!(cover >= 0 && std::isfinite(2 * cover))) refuse("a node's weight is invalid");
    return cover;
  }

  void finish(const Forest::Tree& tree) {
    const size_t points = divide_up(most_players_, 2);
    if (uint64_t{levels_} * points > kMostLevelPoints) refuse("a tree is too deep");
    if (!plan_.rules.count(points)) plan_.rules[points] = padded_rule(points);
    own_.rule = &plan_.rules[points];
    plan_.most_levels = std::max(plan_.most_levels, levels_);
    plan_.most_level_points = std::max(plan_.most_level_points, levels_ * points);
    plan_.most_fork_points =
        std::max(plan_.most_fork_points, uint64_t{own_.forks.size()} * own_.rule->positions.size());
    for (uint32_t k = 0; k < forest_.leaf_width; ++k) {
      plan_.passes_by_output[tree.output + k].push_back(
          {static_cast<uint32_t>(plan_.trees.size()), k});
    }
    plan_.trees.push_back(std::move(own_));
  }

  const Forest& forest_;
  const RowKeys& keys_;
  const std::vector<uint32_t> player_of_input_;
  ShapPlan& plan_;
  std::vector<uint32_t> level_of_player_;  // of its last fork on the path; all 0 between trees
  ShapPlan::TreePlan own_;
  Branches branches_;
  std::vector<double> covers_, leaves_;
  std::vector<Visit> waiting_;
  std::vector<Step> path_;
  size_t levels_ = 0, most_players_ = 0;
};

}  // namespace

ShapPlan::ShapPlan(const Forest& forest, const RowKeys& keys,
                   const std::vector<uint32_t>& player_of_feature)
    : passes_by_output(forest.output_count()), expected_margins(forest.initial_margins) {
  std::vector<uint32_t> player_of_input;
  for (const SplitTests::Input& input : forest.tests.inputs) {
    player_of_input.push_back(player_of_feature[input.feature]);
  }
  players = player_of_input;
  std::sort(players.begin(), players.end());
  players.erase(std::unique(players.begin(), players.end()), players.end());
  for (uint32_t& player : player_of_input) {
    player = static_cast<uint32_t>(std::lower_bound(players.begin(), players.end(), player) -
                                   players.begin());
  }
  ShapPlanner planner(forest, keys, std::move(player_of_input), *this);
  for (const Forest::Tree& tree : forest.trees) poll_for_interrupt(), planner.add(tree);
}

}  // namespace hornbeam
