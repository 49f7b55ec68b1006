// What a tree's builder does besides when its rows are shared between workers.
//
// A message costs far more than its size suggests. So one carries the sums for several nodes that
// are likely to be split soon. They are only fetched early: the tree is the same.
#include "grow/tree_builder.hpp"
#include "support/thread_pool.hpp"

namespace hornbeam {
namespace {
constexpr size_t kWordsPerMessage = size_t{1} << 21;
}  // namespace

// The best of the open nodes. Most of the splits that remain go to nodes that do not exist yet.
std::vector<size_t> TreeBuilder::likely_splits() const {
  constexpr size_t kMaxNodes = 256;
  const size_t remaining = settings_.max_leaves - (nodes_.size() + 1) / 2;
  const size_t wanted = settings_.max_leaves ? divide_up(remaining, 3) : kMaxNodes;
  std::vector<size_t> likely;
  for (auto open = expand_queue_; !open.empty() && likely.size() < wanted; open.pop()) {
    likely.push_back(static_cast<size_t>(-open.top().second));
  }
  return likely;
}

// Whether splitting this node next would need sums that have not been fetched.
bool TreeBuilder::awaits_sums(size_t index) const {
  const Node& node = nodes_[index];
  const bool is_last = nodes_.size() + 3 == 2 * settings_.max_leaves;
  return shard_.is_distributed() && !node.left_row_set && !is_last &&
         node.depth + 1 != settings_.max_depth &&
         (evaluator_->allows_split(node.best.left) ||
          evaluator_->allows_split(node.total - node.best.left));
}

// Fresh memory would cost more in page faults than the message costs to send.
std::shared_ptr<SharedSums::Message> TreeBuilder::blank_message() {
  for (const auto& message : messages_) {
    if (message.use_count() > 1) continue;
    message->clear();
    return message;
  }
  return messages_.emplace_back(std::make_shared<SharedSums::Message>());
}

// For the smaller child of the first node, and of as many others as fit the message.
void TreeBuilder::fetch_sums(const std::vector<size_t>& nodes) {
  if (!nodes_[nodes[0]].histogram.exists()) rebuild_histogram(nodes[0]);
  const auto message = blank_message();
  for (size_t next = 0; next < nodes.size() && message->size() < kWordsPerMessage; ++next) {
    Node& node = nodes_[nodes[next]];
    if (!awaits_sums(nodes[next]) || !node.histogram.exists()) continue;
    partition_rows(node, true);
    node.fetched = enclose_sums(&node.histogram, message);
  }
  shard_.allreduce(message->data(), message->size());
}

// Moves this worker's sums for the node that is being built into the message.
SharedSums TreeBuilder::enclose_sums(const Histogram* parent,
                                     const std::shared_ptr<SharedSums::Message>& message) {
  SharedSums sums(table_.binning(), parent, message);
  parallel_for(histograms_.group_count(), threads_, [&](size_t group, size_t thread) {
    histograms_.visit_group(group, thread, [&](uint32_t feature, HistogramBin* dense) {
      sums.take(feature, parent, dense);
    });
  });
  return sums;
}

SharedSums TreeBuilder::fetch_all_bins() {
  if (!shard_.is_distributed()) return {};
  const auto message = blank_message();
  SharedSums sums = enclose_sums(nullptr, message);
  shard_.allreduce(message->data(), message->size());
  return sums;
}

}  // namespace hornbeam
