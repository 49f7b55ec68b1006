#include "grow/histogram_builder.hpp"

namespace hornbeam {
namespace {

constexpr size_t kGroupWidth = 8;
// Sharing by rows reads each row once, but every thread's sums must then be merged.
constexpr size_t kLeastRowsPerThread = 2048;

}  // namespace

HistogramBuilder::HistogramBuilder(const BinnedTable& table, const FixedGradients& gradients,
                                   const Partition& partition, size_t threads)
    : table_(table),
      gradients_(gradients),
      partition_(partition),
      sparse_(table, gradients, threads),
      workers_(threads) {
  for (const uint32_t feature : table.word_features()) {
    groups_.push_back({Storage::kWords, 0, table.binning()[feature].bin_count, {{feature, 0}}});
  }
  group_byte_features(threads);
  group_sparse_features();
}

void HistogramBuilder::group_byte_features(size_t threads) {
  const std::vector<uint32_t>& features = table_.byte_features();
  const size_t size = features.size();
  const size_t count = std::min(size, round_up(divide_up(size, kGroupWidth), threads));
  for (size_t index = 0; index < count; ++index) {
    Group group{Storage::kBytes, size * index / count, 0, {}};
    for (size_t position = group.position; position < size * (index + 1) / count; ++position) {
      group.members.push_back({features[position], group.cell_count});
      group.cell_count += Accumulator::kFeatureStride;
    }
    groups_.push_back(std::move(group));
  }
}

void HistogramBuilder::group_sparse_features() {
  for (size_t index = 0; index < sparse_.groups().size(); ++index) {
    const SparseAccumulator::Group range = sparse_.groups()[index];
    Group group{Storage::kSparse, index, range.cell_count, {}};
    for (size_t position = range.begin; position < range.end; ++position) {
      group.members.push_back({table_.sparse_features()[position], sparse_.first_cell(position)});
    }
    groups_.push_back(std::move(group));
  }
}

void HistogramBuilder::begin(size_t node, size_t rows) {
  if (by_rows_) {
    for (Worker& worker : workers_) worker.all_features.mark_empty();
  }
  sparse_.clear();
  node_ = node;
  by_rows_ = !table_.byte_features().empty() && partition_.shard_count() >= workers_.size() &&
             rows >= kLeastRowsPerThread * workers_.size();
}

void HistogramBuilder::add_shard(size_t shard, size_t worker) {
  const RowSpan rows = partition_.rows(shard, node_);
  sparse_.deal(rows, worker);
  if (!by_rows_) return;
  const size_t features = table_.byte_features().size();
  Accumulator& sums = workers_[worker].all_features;
  if (sums.capacity() < features) sums = Accumulator(features);
  sums.add(table_, 0, features, gradients_, rows);
}

Cell* HistogramBuilder::spare_cells(const Group& group, Worker& worker) {
  Buffer<Cell>& cells = worker.other_cells;
  if (cells.size() < group.cell_count) cells = Buffer<Cell>::zeroed(group.cell_count);
  return cells.data();
}

Cell* HistogramBuilder::sum_group(const Group& group, Worker& worker) {
  if (group.storage == Storage::kBytes) return sum_byte_features(group, worker.one_group);
  Cell* dense = spare_cells(group, worker);
  if (group.storage == Storage::kSparse) {
    sparse_.sum_group(group.position, dense);
    return dense;
  }
  const uint32_t* bins = table_.word_column(group.members[0].feature);
  for (size_t shard = 0; shard < partition_.shard_count(); ++shard) {
    add_word_rows(bins, gradients_, partition_.rows(shard, node_), dense);
  }
  return dense;
}

Cell* HistogramBuilder::sum_byte_features(const Group& group, Accumulator& sums) {
  const size_t count = group.members.size();
  if (sums.capacity() == 0) sums = Accumulator(kGroupWidth);
  if (by_rows_) {
    for (Worker& each : workers_) sums.take_from(each.all_features, group.position, count);
  } else {
    for (size_t shard = 0; shard < partition_.shard_count(); ++shard) {
      sums.add(table_, group.position, count, gradients_, partition_.rows(shard, node_));
    }
  }
  return sums.finish(count);
}

}  // namespace hornbeam
