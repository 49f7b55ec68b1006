// Grows a tree by always splitting the leaf that gains most.
//
// Between workers, each split would wait for a message. So the splits that will probably be chosen
// are made ahead, a level to a message. They are still chosen in the same order, and those that are
// not are undone, so the tree is the same.
#include <algorithm>
#include <limits>

#include "grow/tree_builder.hpp"

namespace hornbeam {

void TreeBuilder::grow_best_first() {
  SplitQueue queue;
  if (nodes_[0].best.exists()) queue.push({nodes_[0].best.noisy_gain, 0, 0});
  double least_gain = std::numeric_limits<double>::infinity();
  while (!queue.empty() && has_room()) {
    const QueuedSplit next = queue.top();
    if (needs_prefetch(next.node)) split_ahead(likely_splits(queue));  // only when distributed
    queue.pop();
    ++leaf_count_;
    if (nodes_[next.node].is_leaf()) split(next.node);
    nodes_[next.node].is_chosen = true;
    queue_children(next.node, leaf_count_, queue);
    least_gain = std::min(least_gain, next.noisy_gain);
  }
  last_least_gain_ = has_room() ? 0 : evaluator_->to_loss_units(least_gain);
  for (Node& node : nodes_) {
    if (!node.is_chosen) node.left = 0;
  }
}

// Queues the children that can be split, given how many leaves the tree has with them.
void TreeBuilder::queue_children(size_t parent, size_t leaves, SplitQueue& queue) const {
  for (const size_t side : {0, 1}) {
    const size_t child = nodes_[parent].left + side;
    const SplitCandidate& best = nodes_[child].best;
    if (best.exists()) queue.push({best.noisy_gain, 2 * leaves + side, child});
  }
}

// Lists the leaves that will probably be split, best first, by growing on as far as is known. The
// splits that are not known yet will crowd out the weak ones, and the last tree tells which those
// are.
std::vector<size_t> TreeBuilder::likely_splits(SplitQueue queue) const {
  constexpr double kShareOfLeastGain = 0.8;  // more needs more messages; less wastes more splits
  const auto gain = [&] { return evaluator_->to_loss_units(queue.top().noisy_gain); };
  const double least = kShareOfLeastGain * std::min(last_least_gain_, gain());
  std::vector<size_t> likely;
  for (size_t leaves = leaf_count_; leaves != settings_.max_leaves && !queue.empty();) {
    const size_t node = queue.top().node;
    if (gain() < least) break;
    queue.pop();
    ++leaves;
    nodes_[node].is_leaf() ? likely.push_back(node) : queue_children(node, leaves, queue);
  }
  return likely;
}

// Fetches the sums for some leaves' splits. Unless the search depends on the order in which nodes
// are made, it makes the splits too, so that the next message can serve their children.
void TreeBuilder::split_ahead(const std::vector<size_t>& nodes) {
  prefetch_histograms(nodes);
  if (sampler_->depends_on_order()) return;
  for (const size_t node : nodes) {
    if (nodes_[node].left_row_set) split(node);
  }
}

}  // namespace hornbeam
