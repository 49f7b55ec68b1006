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
      const auto apply = [&](uint32_t feature, HistogramSpan histogram, size_t thread) {
        if (feature != best.feature) return;
        node.best = by_thread_[thread].finder.split_at(query(node, feature, histogram, {}),
                                                       best.last_left_bin);
      };
      node.histogram.exists() ? apply(best.feature, node.histogram.feature(best.feature), 0)
                              : visit_histogram(node, apply);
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
    ++leaf_count_;
    split(*next);
    waiting.insert(waiting.end(), {nodes_[*next].left, nodes_[*next].left + 1});
  }
}

// Adds up the nodes' gains in their order. Neighbours that have histograms share one parallel loop.
void TreeBuilder::add_level_gains(const std::vector<size_t>& nodes,
                                  const std::vector<uint8_t>& usable) {
  const auto add = [&](const Node& node, uint32_t feature, HistogramSpan histogram, size_t thread) {
    if (!usable[feature] || !node.interactions.allow(feature)) return;
    LevelGains& gains = level_gains_[feature];
    by_thread_[thread].finder.add_to_level(query(node, feature, histogram, gains.thresholds),
                                           gains);
  };
  for (size_t first = 0, end; first < nodes.size(); first = end + 1) {
    size_t work = 0;
    for (end = first; end < nodes.size() && nodes_[nodes[end]].histogram.exists(); ++end) {
      work +=
          std::min<size_t>(static_cast<size_t>(nodes_[nodes[end]].total.count), 64) * usable.size();
    }
    parallel_for(usable.size(), threads_for(work), [&](size_t feature, size_t thread) {
      for (size_t at = first; at < end; ++at) {
        const Node& node = nodes_[nodes[at]];
        add(node, static_cast<uint32_t>(feature), node.histogram.feature(feature), thread);
      }
    });
    if (end == nodes.size()) break;
    visit_histogram(nodes_[nodes[end]],
                    [&](auto... arguments) { add(nodes_[nodes[end]], arguments...); });
  }
}

TreeBuilder::LevelTest TreeBuilder::best_level_test(const std::vector<size_t>& nodes,
                                                    size_t level) {
  const size_t features = table_.binning().size();
  std::vector<uint8_t> usable(features), of_node(features);
  for (const size_t node : nodes) {
    nodes_[node].interactions.mark_features(of_node);
    for (size_t feature = 0; feature < features; ++feature) usable[feature] |= of_node[feature];
  }
  sampler_->sample_features(level, usable);
  level_gains_.resize(features);
  for (uint32_t feature = 0; feature < features; ++feature) {
    if (usable[feature])
      level_gains_[feature].reset(table_.binning()[feature], sampler_->thresholds(level, feature));
  }
  add_level_gains(nodes, usable);
  LevelTest best;
  for (uint32_t feature = 0; feature < features; ++feature) {
    if (!usable[feature]) continue;
    const auto [gain, last_left_bin] = level_gains_[feature].best();
    const double noisy_gain = gain * sampler_->noise_factor(level, feature);
    if (noisy_gain > best.gain) best = {noisy_gain, feature, last_left_bin};
  }
  return best;
}

}  // namespace hornbeam
