#include "grow/histogram_builder.hpp"

namespace hornbeam {
namespace {

constexpr size_t kGroupWidth = 8;
// Sharing by rows reads each row once, but every thread's sums must then be merged.
constexpr size_t kLeastRowsPerThread = 2048;

}  // namespace

HistogramBuilder::HistogramBuilder(const BinnedTable& table, const FixedGradients& gradients,
                                   const Partition& partition, size_t threads)
    : table_(table), gradients_(gradients), partition_(partition), workers_(threads) {
  for (const uint32_t feature : table.word_features()) groups_.push_back({feature, 0});
  const size_t features = table.byte_features().size();
  const size_t groups = std::min(features, round_up(divide_up(features, kGroupWidth), threads));
  for (size_t group = 0; group < groups; ++group) {
    const size_t first = features * group / groups, end = features * (group + 1) / groups;
    groups_.push_back({static_cast<uint32_t>(first), static_cast<uint32_t>(end - first)});
  }
}

void HistogramBuilder::begin(size_t node, size_t rows) {
  if (by_rows_) {
    for (Worker& worker : workers_) worker.all_features.mark_empty();
  }
  node_ = node;
  by_rows_ =
      partition_.shard_count() >= workers_.size() && rows >= kLeastRowsPerThread * workers_.size();
}

void HistogramBuilder::add_shard(size_t shard, size_t worker) {
  if (!by_rows_) return;
  const size_t features = table_.byte_features().size();
  Accumulator& sums = workers_[worker].all_features;
  if (sums.capacity() < features) sums = Accumulator(features);
  sums.add(table_, 0, features, gradients_, partition_.rows(shard, node_));
}

Cell* HistogramBuilder::sum_byte_features(Group group, size_t worker) {
  Accumulator& sums = workers_[worker].one_group;
  if (sums.capacity() == 0) sums = Accumulator(kGroupWidth);
  if (by_rows_) {
    for (Worker& each : workers_) sums.take_from(each.all_features, group.first, group.count);
  } else {
    for (size_t shard = 0; shard < partition_.shard_count(); ++shard) {
      sums.add(table_, group.first, group.count, gradients_, partition_.rows(shard, node_));
    }
  }
  return sums.finish(group.count);
}

Cell* HistogramBuilder::sum_word_feature(size_t feature, size_t worker) {
  Buffer<Cell>& dense = workers_[worker].word_cells;
  const size_t bins = table_.binning()[feature].bin_count;
  if (dense.size() < bins) dense = Buffer<Cell>::zeroed(bins);
  for (size_t shard = 0; shard < partition_.shard_count(); ++shard) {
    add_word_rows(table_.word_column(feature), gradients_, partition_.rows(shard, node_),
                  dense.data());
  }
  return dense.data();
}

}  // namespace hornbeam
