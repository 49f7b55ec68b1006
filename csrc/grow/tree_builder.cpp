#include "grow/tree_builder.hpp"

#include <algorithm>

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
      by_thread_(threads) {}

std::vector<Node>& TreeBuilder::build(Gradients gradients, RowSample sample, RandomKey key) {
  gradients_.prepare(gradients, settings_.fit_least_squares, threads_);
  evaluator_.emplace(settings_, gradients_.gradient_scale(), gradients_.hessian_scale());
  sampler_.emplace(settings_, table_.binning(), key);
  nodes_.clear();
  leaf_count_ = 1;
  reducer_.clear();
  init_root(sample);
  settings_.symmetric ? grow_symmetric() : grow_best_first();
  for (Node& node : nodes_) pool_.give_back(std::move(node.histogram));
  return nodes_;
}

size_t TreeBuilder::threads_for(size_t work) const {
  constexpr size_t kWorkPerThread = 1024;  // in rows or bins, each a few processor cycles
  return std::clamp<size_t>(work / kWorkPerThread, 1, threads_);
}

// Samples the rows, and finds the root's sums and its best split.
void TreeBuilder::init_root(RowSample sample) {
  Node& root = nodes_.emplace_back();
  root.interactions = InteractionConstraints(settings_);
  root.total.count = static_cast<int64_t>(global_rows_);  // a bound, until the sums are in
  row_set_count_ = 1;
  const bool keeps = keeps_histogram(root);
  histogram_builder_.begin(0, table_.rows());
  parallel_for(partitioner_.block_count(), threads_, [&](size_t block, size_t thread) {
    partitioner_.start(block, sample);
    gradients_.convert(partitioner_.block_begin(block), partitioner_.block_begin(block + 1));
    if (keeps) histogram_builder_.add_block(block, thread);
  });
  if (keeps) collect_histogram(root);
  root.total = {};
  // Histograms are cumulative, so the last bin of any feature holds the total.
  if (const HistogramSpan first = keeps ? root.histogram.feature(0) : HistogramSpan{}; first.size) {
    root.total = first[first.size - 1].sums;
  }
  for (size_t block = 0; !keeps && block < partitioner_.block_count(); ++block) {
    for (const uint32_t row : partitioner_.rows(block, 0))
      root.total = root.total + gradients_.sums_of(row);
  }
  search_alone(0);
}

// Returns whether to store a node's histogram. With few rows and very many dense features, summing
// both children costs less than fetching the parent from main memory.
bool TreeBuilder::keeps_histogram(const Node& node) const {
  constexpr size_t kManyFeatures = 1024, kFewRows = 1024;
  const bool is_flat = table_.byte_features().size() >= kManyFeatures &&
                       static_cast<size_t>(node.total.count) < kFewRows &&
                       !reducer_.is_distributed();
  return (!is_flat || settings_.symmetric) && pool_.bytes_in_use() <= settings_.histogram_bytes;
}

// Gives a node's rows to the histogram builder.
void TreeBuilder::sum_rows(const Node& node) {
  histogram_builder_.begin(node.row_set, static_cast<size_t>(node.total.count));
  if (!histogram_builder_.takes_blocks()) return;
  parallel_for(partitioner_.block_count(), histogram_builder_.most_threads(),
               [&](size_t block, size_t thread) { histogram_builder_.add_block(block, thread); });
}

// Makes the node's histogram from the rows that the histogram builder has been given.
void TreeBuilder::collect_histogram(Node& node) {
  const Binning& binning = table_.binning();
  const auto rows = static_cast<size_t>(node.total.count);
  node.histogram = pool_.take(binning.size(), [&](size_t feature) {
    return std::min<size_t>(binning[feature].bin_count, rows);
  });
  const auto collect = [&](uint32_t feature, HistogramBin* dense, size_t) {
    node.histogram.collect(feature, dense, binning[feature].bin_count);
  };
  reducer_.reduce(node.row_set, nullptr, threads_for(rows * binning.size()), collect);
}

// Finds the best split of a node that cannot get its histogram by subtraction.
void TreeBuilder::search_alone(size_t index) {
  Node& node = nodes_[index];
  if (!node.histogram.exists() && may_split(node) && keeps_histogram(node)) {
    sum_rows(node);
    collect_histogram(node);
  }
  begin_search(0, index);
  if (searches_[0].wanted) {
    visit_histogram(node, [&](uint32_t feature, HistogramSpan histogram, size_t thread) {
      search_feature(0, feature, histogram, thread);
    });
  }
  finish_search(0);
}

void TreeBuilder::add_children(size_t node) {
  nodes_[node].left = nodes_.size();
  nodes_.resize(nodes_.size() + 2);
  const Node& parent = nodes_[node];
  Node &left = nodes_[parent.left], &right = nodes_[parent.left + 1];
  left.total = parent.best.left;
  right.total = parent.total - parent.best.left;
  left.depth = right.depth = parent.depth + 1;
  left.draw_key = sampler_->key_of_child(parent.draw_key, 0, parent.left);
  right.draw_key = sampler_->key_of_child(parent.draw_key, 1, parent.left + 1);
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
  if (with_sums)
    histogram_builder_.begin(node.smaller_row_set(), static_cast<size_t>(small_rows),
                             &node.histogram);
  const size_t sparse_work = with_sums && !table_.sparse_features().empty()
                                 ? static_cast<size_t>(small_rows) * table_.entries_per_row()
                                 : 0;
  const size_t threads = std::min(threads_for(static_cast<size_t>(node.total.count) + sparse_work),
                                  with_sums ? histogram_builder_.most_threads() : threads_);
  parallel_for(partitioner_.block_count(), threads, [&](size_t block, size_t thread) {
    partitioner_.split(block, node.row_set, node.left_row_set, node.best.test, thread);
    if (with_sums) histogram_builder_.add_block(block, thread);
  });
}

// Applies the node's best split, and finds its children's.
void TreeBuilder::split(size_t node) {
  add_children(node);
  Node& parent = nodes_[node];
  const size_t left = parent.left;
  const bool continues = may_split(nodes_[left]) || may_split(nodes_[left + 1]);
  const bool subtracts = continues && parent.histogram.exists();
  if (!parent.left_row_set) partition_rows(parent, subtracts);
  for (const size_t side : {0, 1}) nodes_[left + side].row_set = parent.left_row_set + side;
  if (subtracts) return subtract_and_search(parent);
  pool_.give_back(std::move(parent.histogram));
  for (size_t side = 0; continues && side < 2; ++side) search_alone(left + side);
}

// Builds only the smaller child's histogram from rows. The larger's is the parent's minus that one.
void TreeBuilder::subtract_and_search(Node& parent) {
  const size_t small = parent.left + parent.smaller_side(),
               large = parent.left + 1 - parent.smaller_side();
  const size_t features = table_.binning().size(),
               small_rows = static_cast<size_t>(nodes_[small].total.count);
  Histogram &built = nodes_[small].histogram, &rest = nodes_[large].histogram;
  rest = std::move(parent.histogram);
  size_t bins = 0;
  for (size_t feature = 0; feature < features; ++feature) bins += rest.feature(feature).size;
  const size_t entries = small_rows * table_.entries_per_row();
  if (may_split(nodes_[small])) {
    built = pool_.take(
        features, [&](size_t feature) { return std::min(rest.feature(feature).size, small_rows); });
  }
  begin_search(0, small);
  begin_search(1, large);
  // Each feature is searched while its sums are still in the cache.
  const auto collect_and_search = [&](uint32_t feature, HistogramBin* dense, size_t thread) {
    if (rest.feature(feature).size == 0) return;
    built.collect_and_subtract(feature, dense, rest, 8 * entries < bins);
    for (const size_t side : {0, 1}) {
      Node& node = nodes_[side ? large : small];
      if (!node.histogram.exists()) continue;
      // If the first bin has nearly all the rows, no node below can split here. Only sparse sums
      // can then be skipped, and workers may differ in which features those are.
      const HistogramSpan histogram = node.histogram.feature(feature);
      const bool is_spent = node.total.count - histogram[0].sums.count < settings_.min_samples_leaf;
      if (is_spent && table_.storage(feature) == Storage::kSparse && !reducer_.is_distributed()) {
        node.histogram.retire(feature);
      } else if (!is_spent) {
        search_feature(side, feature, histogram, thread);
      }
    }
  };
  reducer_.reduce(nodes_[small].row_set, &rest, threads_for(entries + 2 * bins),
                  collect_and_search);
  for (const size_t side : {0, 1}) finish_search(side);
}

// Returns whether splitting this node next would wait for other workers' sums.
bool TreeBuilder::needs_prefetch(size_t index) const {
  const Node& node = nodes_[index];
  const bool is_last = leaf_count_ + 1 == settings_.max_leaves;
  return reducer_.is_distributed() && !node.left_row_set && !is_last && node.histogram.exists() &&
         node.depth + 1 != settings_.max_depth &&
         (evaluator_->allows_split(node.best.left) ||
          evaluator_->allows_split(node.total - node.best.left));
}

// Reduces the sums for the smaller child of the first node, and of as many others as the reducer
// takes at once. That only does some of split()'s work early, so the tree is the same.
void TreeBuilder::prefetch_histograms(const std::vector<size_t>& nodes) {
  for (size_t next = 0; next < nodes.size() && reducer_.has_room(); ++next) {
    Node& node = nodes_[nodes[next]];
    if (!needs_prefetch(nodes[next])) continue;
    partition_rows(node, true);
    reducer_.enqueue(node.smaller_row_set(), &node.histogram);
  }
  reducer_.flush();
}

bool TreeBuilder::may_split(const Node& node) const {
  const bool is_shallow = settings_.max_depth == 0 || node.depth < settings_.max_depth;
  return has_room() && is_shallow && evaluator_->allows_split(node.total);
}

SplitQuery TreeBuilder::query(const Node& node, uint32_t feature, HistogramSpan histogram,
                              AllowedThresholds thresholds) const {
  const int direction = settings_.monotone.empty() ? 0 : settings_.monotone[feature];
  return {*evaluator_, feature,    table_.binning()[feature],
          histogram,   node.score, node.bound,
          node.bounds, direction,  thresholds};
}

// Scores a node and samples its features. `side` tells the two siblings' searches apart. A
// symmetric tree searches later, once a level's histograms are all there.
void TreeBuilder::begin_search(size_t side, size_t node) {
  Search& search = searches_[side];
  Node& own = nodes_[node];
  search.node = node;
  search.wanted = may_split(own) && !settings_.symmetric;
  if (!may_split(own)) return;
  own.score = evaluator_->score(own.total, own.bounds);
  own.bound = ScoreBound(own.total, evaluator_->lambda, gradients_.gradient_bits(own.total.count));
  if (!search.wanted) return;
  for (ThreadSearch& of_thread : by_thread_) of_thread.best[side] = {};
  if (settings_.colsample >= 1 && settings_.interactions.empty()) return;
  search.uses_feature.resize(table_.binning().size());
  own.interactions.mark_features(search.uses_feature);
  sampler_->sample_features(own.draw_key, search.uses_feature);
}

void TreeBuilder::search_feature(size_t side, uint32_t feature, HistogramSpan histogram,
                                 size_t thread) {
  const Search& search = searches_[side];
  if (!search.wanted || histogram.size < 2) return;
  if (!search.uses_feature.empty() && !search.uses_feature[feature]) return;
  ThreadSearch& own = by_thread_[thread];
  const Node& node = nodes_[search.node];
  own.finder.improve(query(node, feature, histogram, sampler_->thresholds(node.draw_key, feature)),
                     sampler_->noise_factor(node.draw_key, feature), own.best[side]);
}

// Takes the best of the threads' splits.
void TreeBuilder::finish_search(size_t side) {
  const Search& search = searches_[side];
  Node& node = nodes_[search.node];
  for (ThreadSearch& of_thread : by_thread_) {
    SplitCandidate& found = of_thread.best[side];
    if (search.wanted && found.exists() &&
        node.best.loses_to(found.noisy_gain, found.test.feature)) {
      node.best = std::move(found);
    }
  }
  if (node.best.exists()) node.gain = evaluator_->to_loss_units(node.best.gain);
  const bool waits = node.best.exists() || (settings_.symmetric && may_split(node));
  if (!waits || (search.node > 0 && !keeps_histogram(node)))
    pool_.give_back(std::move(node.histogram));
  // Sparse features fill far less of their room than dense ones. Workers may differ in having any,
  // but must agree on the memory in use, which decides what they send.
  if (!table_.sparse_features().empty() || reducer_.is_distributed()) pool_.compact(node.histogram);
}

}  // namespace hornbeam
