#include "grow/tree_builder.hpp"

#include <algorithm>
#include <cmath>

#include "support/thread_pool.hpp"

namespace hornbeam {

TreeBuilder::TreeBuilder(const BinnedTable& table, const RowWeights& weights,
                         const GrowthSettings& settings, size_t threads)
    : table_(table),
      settings_(settings),
      rows_(weights.rows),
      threads_(threads),
      gradients_(weights),
      partition_(table, threads),
      histograms_(table, gradients_, partition_, threads),
      finders_(threads),
      findings_(threads) {}

std::vector<Node>& TreeBuilder::build(Gradients gradients, RowSample sample, RandomKey key) {
  gradients_.prepare(gradients, settings_.fit_least_squares, threads_);
  objective_.emplace(settings_, gradients_.gradient_scale(), gradients_.hessian_scale());
  choices_.emplace(settings_, table_.binning(), key);
  nodes_.clear();
  open_ = {};
  start(sample);
  settings_.symmetric ? grow_symmetric() : grow_best_first();
  for (Node& node : nodes_) {
    pool_.give_back(std::move(node.histogram));
    node.fetched = {};
  }
  prune();
  return nodes_;
}

void TreeBuilder::grow_best_first() {
  while (!open_.empty() && nodes_.size() + 1 != 2 * settings_.max_leaves) {
    const auto node = static_cast<size_t>(-open_.top().second);
    if (awaits_sums(node)) fetch_sums(likely_splits());
    open_.pop();
    split(node);
  }
}

size_t TreeBuilder::threads_for(size_t work) const {
  constexpr size_t kWorkPerThread = 1024;  // in rows or cells, each a few processor cycles
  return std::clamp<size_t>(work / kWorkPerThread, 1, threads_);
}

void TreeBuilder::start(RowSample sample) {
  nodes_.emplace_back().open_groups = OpenGroups(settings_);
  part_count_ = 1;
  histograms_.begin(0, table_.rows());
  parallel_for(partition_.shard_count(), threads_, [&](size_t shard, size_t worker) {
    partition_.start(shard, sample);
    gradients_.convert(partition_.shard_begin(shard), partition_.shard_begin(shard + 1));
    histograms_.add_shard(shard, worker);
  });
  nodes_[0].total.count = static_cast<int64_t>(rows_.total);  // a bound, until the sums are in
  collect_histogram(0);
  const CellSpan cells = nodes_[0].histogram.feature(0);
  nodes_[0].total = cells.size ? cells[cells.size - 1].sums : Sums{};
  begin_search(0, 0);
  const size_t features = table_.binning().size();
  parallel_for(features, threads_for(features * 256), [&](size_t feature, size_t worker) {
    search_feature(0, static_cast<uint32_t>(feature), worker);
  });
  finish_search(0);
}

void TreeBuilder::rebuild_histogram(size_t node) {
  histograms_.begin(nodes_[node].part, static_cast<size_t>(nodes_[node].total.count));
  parallel_for(partition_.shard_count(), threads_,
               [&](size_t shard, size_t worker) { histograms_.add_shard(shard, worker); });
  collect_histogram(node);
}

void TreeBuilder::collect_histogram(size_t node) {
  const Binning& binning = table_.binning();
  const auto rows = static_cast<size_t>(nodes_[node].total.count);
  Histogram& histogram = nodes_[node].histogram;
  histogram = pool_.take(binning.size(), [&](size_t feature) {
    return std::min<size_t>(binning[feature].bin_count, rows);
  });
  const SharedSums fetched = fetch_all_bins();
  const size_t threads = threads_for(rows * binning.size());
  parallel_for(histograms_.group_count(), threads, [&](size_t group, size_t worker) {
    histograms_.visit_group(group, worker, fetched, nullptr, [&](uint32_t feature, Cell* dense) {
      histogram.collect(feature, dense, binning[feature].bin_count);
    });
  });
}

void TreeBuilder::add_children(size_t node) {
  nodes_[node].left = nodes_.size();
  nodes_.resize(nodes_.size() + 2);
  const Node& parent = nodes_[node];
  Node &left = nodes_[parent.left], &right = nodes_[parent.left + 1];
  left.total = parent.best.left;
  right.total = parent.total - parent.best.left;
  left.depth = right.depth = parent.depth + 1;
  left.open_groups = right.open_groups =
      parent.open_groups.after_split_on(parent.best.test.feature);
  std::tie(left.bounds, right.bounds) = parent.bounds.divide(
      parent.best.test.direction, objective_->step(left.total), objective_->step(right.total));
}

// With sums, it also begins the histogram of the smaller side.
void TreeBuilder::divide_rows(Node& node, bool with_sums) {
  node.left_part = part_count_;
  partition_.reserve_nodes(part_count_ += 2);
  const int64_t small_rows =
      std::min(node.best.left.count, node.total.count - node.best.left.count);
  if (with_sums) {
    histograms_.begin(node.left_part + node.smaller_side(), static_cast<size_t>(small_rows));
  }
  const size_t threads = threads_for(static_cast<size_t>(node.total.count));
  parallel_for(partition_.shard_count(), threads, [&](size_t shard, size_t worker) {
    partition_.split(shard, node.part, node.left_part, node.best.test, worker);
    if (with_sums) histograms_.add_shard(shard, worker);
  });
}

// Only the smaller child's histogram is built from rows; the larger takes what the parent has left.
void TreeBuilder::split(size_t node) {
  add_children(node);
  Node& parent = nodes_[node];
  const size_t left = parent.left;
  const size_t small = left + parent.smaller_side(), large = left + 1 - parent.smaller_side();
  const auto small_rows = static_cast<size_t>(nodes_[small].total.count);

  const bool continues = may_split(nodes_[small]) || may_split(nodes_[large]);
  const SharedSums fetched = std::exchange(parent.fetched, {});
  if (!parent.left_part) {
    if (continues && !parent.histogram.exists()) rebuild_histogram(node);
    divide_rows(parent, continues);
  }
  for (const size_t side : {0, 1}) nodes_[left + side].part = parent.left_part + side;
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
  parallel_for(histograms_.group_count(), threads_for(work), [&](size_t group, size_t worker) {
    histograms_.visit_group(group, worker, fetched, &rest, [&](uint32_t feature, Cell* dense) {
      built.collect_and_subtract(feature, dense, rest);
      for (const size_t side : {0, 1}) search_feature(side, feature, worker);
    });
  });
  for (const size_t side : {0, 1}) finish_search(side);
}

bool TreeBuilder::may_split(const Node& node) const {
  const bool has_room = nodes_.size() + 1 != 2 * settings_.max_leaves;
  const bool is_shallow = settings_.max_depth == 0 || node.depth < settings_.max_depth;
  return has_room && is_shallow && objective_->allows_split(node.total);
}

SplitQuery TreeBuilder::query(const Node& node, uint32_t feature, Thresholds thresholds) const {
  const int direction = settings_.monotone.empty() ? 0 : settings_.monotone[feature];
  return {*objective_,
          feature,
          table_.binning()[feature],
          node.histogram.feature(feature),
          node.score,
          node.bounds,
          direction,
          thresholds};
}

// A symmetric tree searches later, once a level's histograms are all there.
void TreeBuilder::begin_search(size_t side, size_t node) {
  Search& search = searches_[side];
  nodes_[node].score = objective_->score(nodes_[node].total, nodes_[node].bounds);
  search.node = node;
  search.wanted = may_split(nodes_[node]) && !settings_.symmetric;
  if (!search.wanted) return;
  search.uses_feature.resize(table_.binning().size());
  nodes_[node].open_groups.mark_features(search.uses_feature);
  choices_->sample_features(node, search.uses_feature);
  for (Findings& findings : findings_) findings.best[side] = {};
}

void TreeBuilder::search_feature(size_t side, uint32_t feature, size_t worker) {
  const Search& search = searches_[side];
  if (!search.wanted || !search.uses_feature[feature]) return;
  finders_[worker].improve(
      query(nodes_[search.node], feature, choices_->thresholds(search.node, feature)),
      choices_->handicap(search.node, feature), findings_[worker].best[side]);
}

void TreeBuilder::finish_search(size_t side) {
  const Search& search = searches_[side];
  Node& node = nodes_[search.node];
  if (settings_.symmetric && may_split(node)) return;
  for (Findings& findings : findings_) {
    Candidate& found = findings.best[side];
    if (search.wanted && found.exists() && node.best.loses_to(found.merit, found.test.feature)) {
      node.best = std::move(found);
    }
  }
  if (node.best.exists()) {
    node.gain = objective_->gain(node.best.rise);
    open_.emplace(node.best.merit, -static_cast<ptrdiff_t>(search.node));
  }
  if (!node.best.exists() ||
      (search.node > 0 && pool_.bytes_in_use() > settings_.histogram_bytes)) {
    pool_.give_back(std::move(node.histogram));
  }
}

// From the bottom up, so that a weak split survives above a strong one.
void TreeBuilder::prune() {
  for (size_t index = nodes_.size(); index-- > 0;) {
    Node& node = nodes_[index];
    if (node.is_leaf() || node.gain >= settings_.reg_gamma) continue;
    if (nodes_[node.left].is_leaf() && nodes_[node.left + 1].is_leaf()) node.left = 0;
  }
}

}  // namespace hornbeam
