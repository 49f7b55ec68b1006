// Grows a tree level by level, with one feature and threshold for all the splits of a level.
#include <algorithm>
#include <iterator>

#include "grow/tree_builder.hpp"
#include "support/thread_pool.hpp"

namespace hornbeam {

void TreeBuilder::grow_symmetric() {
  std::vector<size_t> waiting{0};
  for (size_t level = 0; settings_.max_depth == 0 || level < settings_.max_depth; ++level) {
    const auto is_final = [&](size_t node) { return !may_split(nodes_[node]); };
    waiting.erase(std::remove_if(waiting.begin(), waiting.end(), is_final), waiting.end());
    const LevelTest best = best_level_test(waiting, level);
    if (best.gain <= 0) return;
    for (const size_t index : waiting) {
      Node& node = nodes_[index];
      if (!node.interactions.allow(best.feature)) continue;
      node.best = finders_[0].split_at(query(node, best.feature, {}), best.last_left_bin);
    }
    split_level(std::exchange(waiting, {}), waiting);
  }
}

// Splits the nodes of one level. A node that the level's test would not improve waits for the next
// level's.
void TreeBuilder::split_level(const std::vector<size_t>& nodes, std::vector<size_t>& waiting) {
  const auto is_due = [&](size_t node) {
    return nodes_[node].best.exists() && may_split(nodes_[node]);
  };
  for (auto next = nodes.begin(); next != nodes.end(); ++next) {
    if (!is_due(*next)) {
      waiting.push_back(*next);
      continue;
    }
    if (needs_prefetch(*next)) {
      std::vector<size_t> due;
      std::copy_if(next, nodes.end(), std::back_inserter(due), is_due);
      prefetch_histograms(due);
    }
    nodes_[*next].gain = evaluator_->to_loss_units(nodes_[*next].best.gain);
    split(*next);
    waiting.insert(waiting.end(), {nodes_[*next].left, nodes_[*next].left + 1});
  }
}

TreeBuilder::LevelTest TreeBuilder::best_level_test(const std::vector<size_t>& nodes,
                                                    size_t level) {
  const size_t features = table_.binning().size();
  std::vector<uint8_t> usable(features), of_node(features);
  size_t work = 0;
  for (const size_t node : nodes) {
    nodes_[node].interactions.mark_features(of_node);
    for (size_t feature = 0; feature < features; ++feature) usable[feature] |= of_node[feature];
    work += std::min<size_t>(static_cast<size_t>(nodes_[node].total.count), 64) * features;
  }
  sampler_->sample_features(level, usable);
  std::vector<LevelTest> tests(features);
  parallel_for(features, threads_for(work), [&](size_t index, size_t thread) {
    if (!usable[index]) return;
    const auto feature = static_cast<uint32_t>(index);
    const AllowedThresholds thresholds = sampler_->thresholds(level, feature);
    SplitFinder& finder = finders_[thread];
    finder.begin_level(table_.binning()[feature], thresholds);
    for (const size_t node : nodes) {
      if (nodes_[node].interactions.allow(feature)) {
        finder.add_to_level(query(nodes_[node], feature, thresholds));
      }
    }
    const auto [gain, last_left_bin] = finder.best_of_level(thresholds);
    tests[feature] = {gain * sampler_->noise_factor(level, feature), feature, last_left_bin};
  });
  const auto by_gain = [](const LevelTest& a, const LevelTest& b) { return a.gain < b.gain; };
  return *std::max_element(tests.begin(), tests.end(), by_gain);
}

}  // namespace hornbeam
