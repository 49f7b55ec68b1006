#include "grow/tree_builder.hpp"

#include <algorithm>
#include <cmath>

#include "support/thread_pool.hpp"

namespace hornbeam {

TreeBuilder::TreeBuilder(const BinnedTable& table, const RowWeights& weights,
                         const GrowthSettings& settings, size_t threads)
    : table_(table),
      settings_(settings),
      global_rows_(weights.shard.global_rows),
      threads_(threads),
      gradients_(weights),
      partitioner_(table, threads),
      histogram_builder_(table, gradients_, partitioner_, threads),
      reducer_(weights.shard, table.binning(), histogram_builder_, threads),
      finders_(threads),
      thread_best_(threads) {}

std::vector<Node>& TreeBuilder::build(Gradients gradients, RowSample sample, RandomKey key) {
  gradients_.prepare(gradients, settings_.fit_least_squares, threads_);
  evaluator_.emplace(settings_, gradients_.gradient_scale(), gradients_.hessian_scale());
  sampler_.emplace(settings_, table_.binning(), key);
  nodes_.clear();
  expand_queue_ = {};
  reducer_.clear();
  init_root(sample);
  settings_.symmetric ? grow_symmetric() : grow_best_first();
  for (Node& node : nodes_) pool_.give_back(std::move(node.histogram));
  prune();
  return nodes_;
}

// Splits the leaf with the highest gain until none is left or the tree is full. A tree of n leaves
// has 2n - 1 nodes, so a max_leaves of 0 is never reached.
void TreeBuilder::grow_best_first() {
  while (!expand_queue_.empty() && nodes_.size() + 1 != 2 * settings_.max_leaves) {
    const auto node = static_cast<size_t>(-expand_queue_.top().second);
    if (needs_prefetch(node)) prefetch_histograms(likely_splits());  // only when distributed
    expand_queue_.pop();
    split(node);
  }
}

size_t TreeBuilder::threads_for(size_t work) const {
  constexpr size_t kWorkPerThread = 1024;  // in rows or bins, each a few processor cycles
  return std::clamp<size_t>(work / kWorkPerThread, 1, threads_);
}

// Samples the rows, builds the root's histogram and finds its best split.
void TreeBuilder::init_root(RowSample sample) {
  nodes_.emplace_back().interactions = InteractionConstraints(settings_);
  row_set_count_ = 1;
  histogram_builder_.begin(0, table_.rows());
  parallel_for(partitioner_.block_count(), threads_, [&](size_t block, size_t thread) {
    partitioner_.start(block, sample);
    gradients_.convert(partitioner_.block_begin(block), partitioner_.block_begin(block + 1));
    histogram_builder_.add_block(block, thread);
  });
  nodes_[0].total.count = static_cast<int64_t>(global_rows_);  // a bound, until the sums are in
  collect_histogram(0);
  // Histograms are cumulative, so the last bin of any feature holds the total.
  const HistogramSpan root = nodes_[0].histogram.feature(0);
  nodes_[0].total = root.size ? root[root.size - 1].sums : GradientSums{};
  begin_search(0, 0);
  const size_t features = table_.binning().size();
  parallel_for(features, threads_for(features * 256), [&](size_t feature, size_t thread) {
    search_feature(0, static_cast<uint32_t>(feature), thread);
  });
  finish_search(0);
}

// Builds again, from its rows, a histogram that was dropped to save memory.
void TreeBuilder::rebuild_histogram(size_t node) {
  histogram_builder_.begin(nodes_[node].row_set, static_cast<size_t>(nodes_[node].total.count));
  parallel_for(partitioner_.block_count(), threads_,
               [&](size_t block, size_t thread) { histogram_builder_.add_block(block, thread); });
  collect_histogram(node);
}

// Makes the node's histogram from the rows that the histogram builder has been given.
void TreeBuilder::collect_histogram(size_t node) {
  const Binning& binning = table_.binning();
  const auto rows = static_cast<size_t>(nodes_[node].total.count);
  Histogram& histogram = nodes_[node].histogram;
  histogram = pool_.take(binning.size(), [&](size_t feature) {
    return std::min<size_t>(binning[feature].bin_count, rows);
  });
  const auto collect = [&](uint32_t feature, HistogramBin* dense, size_t) {
    histogram.collect(feature, dense, binning[feature].bin_count);
  };
  reducer_.reduce(nodes_[node].row_set, nullptr, threads_for(rows * binning.size()), collect);
}

void TreeBuilder::add_children(size_t node) {
  nodes_[node].left = nodes_.size();
  nodes_.resize(nodes_.size() + 2);
  const Node& parent = nodes_[node];
  Node &left = nodes_[parent.left], &right = nodes_[parent.left + 1];
  left.total = parent.best.left;
  right.total = parent.total - parent.best.left;
  left.depth = right.depth = parent.depth + 1;
  left.interactions = right.interactions =
      parent.interactions.after_split_on(parent.best.test.feature);
  std::tie(left.bounds, right.bounds) =
      parent.bounds.divide(parent.best.test.direction, evaluator_->leaf_value(left.total),
                           evaluator_->leaf_value(right.total));
}

// Divides the node's rows by its best split. With sums, it also gives the smaller side's rows to
// the histogram builder.
void TreeBuilder::partition_rows(Node& node, bool with_sums) {
  node.left_row_set = row_set_count_;
  partitioner_.reserve_row_sets(row_set_count_ += 2);
  const int64_t small_rows =
      std::min(node.best.left.count, node.total.count - node.best.left.count);
  if (with_sums) histogram_builder_.begin(node.smaller_row_set(), static_cast<size_t>(small_rows));
  const size_t threads = threads_for(static_cast<size_t>(node.total.count));
  parallel_for(partitioner_.block_count(), threads, [&](size_t block, size_t thread) {
    partitioner_.split(block, node.row_set, node.left_row_set, node.best.test, thread);
    if (with_sums) histogram_builder_.add_block(block, thread);
  });
}

// Applies the node's best split, and finds its children's. Only the smaller child's histogram is
// built from rows; the larger's is the parent's minus that one (histogram subtraction).
void TreeBuilder::split(size_t node) {
  add_children(node);
  Node& parent = nodes_[node];
  const size_t left = parent.left;
  const size_t small = left + parent.smaller_side(), large = left + 1 - parent.smaller_side();
  const auto small_rows = static_cast<size_t>(nodes_[small].total.count);

  const bool continues = may_split(nodes_[small]) || may_split(nodes_[large]);
  if (!parent.left_row_set) {
    if (continues && !parent.histogram.exists()) rebuild_histogram(node);
    partition_rows(parent, continues);
  }
  for (const size_t side : {0, 1}) nodes_[left + side].row_set = parent.left_row_set + side;
  if (!continues) return pool_.give_back(std::move(parent.histogram));

  const size_t features = table_.binning().size();
  Histogram &built = nodes_[small].histogram, &rest = nodes_[large].histogram;
  rest = std::move(parent.histogram);
  size_t work = small_rows * features;
  built = pool_.take(features, [&](size_t feature) {
    work += 2 * rest.feature(feature).size;
    return std::min(rest.feature(feature).size, small_rows);
  });
  begin_search(0, small);
  begin_search(1, large);
  // Each feature is searched while its sums are still in the cache.
  const auto collect_and_search = [&](uint32_t feature, HistogramBin* dense, size_t thread) {
    built.collect_and_subtract(feature, dense, rest);
    for (const size_t side : {0, 1}) search_feature(side, feature, thread);
  };
  reducer_.reduce(nodes_[small].row_set, &rest, threads_for(work), collect_and_search);
  for (const size_t side : {0, 1}) finish_search(side);
}

// Returns whether splitting this node next would wait for other workers' sums.
bool TreeBuilder::needs_prefetch(size_t index) const {
  const Node& node = nodes_[index];
  const bool is_last = nodes_.size() + 3 == 2 * settings_.max_leaves;
  return reducer_.is_distributed() && !node.left_row_set && !is_last &&
         node.depth + 1 != settings_.max_depth &&
         (evaluator_->allows_split(node.best.left) ||
          evaluator_->allows_split(node.total - node.best.left));
}

// Lists the queued nodes that will probably be split, best first. Most of the splits that remain go
// to nodes that do not exist yet.
std::vector<size_t> TreeBuilder::likely_splits() const {
  constexpr size_t kMaxNodes = 256;
  const size_t remaining = settings_.max_leaves - (nodes_.size() + 1) / 2;
  const size_t wanted = settings_.max_leaves ? divide_up(remaining, 3) : kMaxNodes;
  std::vector<size_t> likely;
  for (auto queue = expand_queue_; !queue.empty() && likely.size() < wanted; queue.pop()) {
    likely.push_back(static_cast<size_t>(-queue.top().second));
  }
  return likely;
}

// Reduces the sums for the smaller child of the first node, and of as many others as the reducer
// takes at once. That only does some of split()'s work early, so the tree is the same.
void TreeBuilder::prefetch_histograms(const std::vector<size_t>& nodes) {
  if (!nodes_[nodes[0]].histogram.exists()) rebuild_histogram(nodes[0]);
  for (size_t next = 0; next < nodes.size() && reducer_.has_room(); ++next) {
    Node& node = nodes_[nodes[next]];
    if (!needs_prefetch(nodes[next]) || !node.histogram.exists()) continue;
    partition_rows(node, true);
    reducer_.enqueue(node.smaller_row_set(), &node.histogram);
  }
  reducer_.flush();
}

bool TreeBuilder::may_split(const Node& node) const {
  const bool has_room = nodes_.size() + 1 != 2 * settings_.max_leaves;
  const bool is_shallow = settings_.max_depth == 0 || node.depth < settings_.max_depth;
  return has_room && is_shallow && evaluator_->allows_split(node.total);
}

SplitQuery TreeBuilder::query(const Node& node, uint32_t feature,
                              AllowedThresholds thresholds) const {
  const int direction = settings_.monotone.empty() ? 0 : settings_.monotone[feature];
  return {*evaluator_,
          feature,
          table_.binning()[feature],
          node.histogram.feature(feature),
          node.score,
          node.bounds,
          direction,
          thresholds};
}

// Scores a node and samples its features. `side` tells the two siblings' searches apart. A
// symmetric tree searches later, once a level's histograms are all there.
void TreeBuilder::begin_search(size_t side, size_t node) {
  Search& search = searches_[side];
  nodes_[node].score = evaluator_->score(nodes_[node].total, nodes_[node].bounds);
  search.node = node;
  search.wanted = may_split(nodes_[node]) && !settings_.symmetric;
  if (!search.wanted) return;
  search.uses_feature.resize(table_.binning().size());
  nodes_[node].interactions.mark_features(search.uses_feature);
  sampler_->sample_features(node, search.uses_feature);
  for (ThreadBest& of_thread : thread_best_) of_thread.best[side] = {};
}

void TreeBuilder::search_feature(size_t side, uint32_t feature, size_t thread) {
  const Search& search = searches_[side];
  if (!search.wanted || !search.uses_feature[feature]) return;
  finders_[thread].improve(
      query(nodes_[search.node], feature, sampler_->thresholds(search.node, feature)),
      sampler_->noise_factor(search.node, feature), thread_best_[thread].best[side]);
}

// Takes the best of the threads' splits, and queues the node if it has one.
void TreeBuilder::finish_search(size_t side) {
  const Search& search = searches_[side];
  Node& node = nodes_[search.node];
  if (settings_.symmetric && may_split(node)) return;
  for (ThreadBest& of_thread : thread_best_) {
    SplitCandidate& found = of_thread.best[side];
    if (search.wanted && found.exists() &&
        node.best.loses_to(found.noisy_gain, found.test.feature)) {
      node.best = std::move(found);
    }
  }
  if (node.best.exists()) {
    node.gain = evaluator_->to_loss_units(node.best.gain);
    expand_queue_.emplace(node.best.noisy_gain, -static_cast<ptrdiff_t>(search.node));
  }
  if (!node.best.exists() ||
      (search.node > 0 && pool_.bytes_in_use() > settings_.histogram_bytes)) {
    pool_.give_back(std::move(node.histogram));
  }
}

// Removes the splits that gain less than reg_gamma. It works from the bottom up, so that a weak
// split survives above a strong one.
void TreeBuilder::prune() {
  for (size_t index = nodes_.size(); index-- > 0;) {
    Node& node = nodes_[index];
    if (node.is_leaf() || node.gain >= settings_.reg_gamma) continue;
    if (nodes_[node.left].is_leaf() && nodes_[node.left + 1].is_leaf()) node.left = 0;
  }
}

}  // namespace hornbeam
