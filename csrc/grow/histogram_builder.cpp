#include "grow/histogram_builder.hpp"

namespace hornbeam {
namespace {

constexpr size_t kGroupWidth = 8;
// Sharing by rows reads each row once, but every thread's sums must then be merged.
constexpr size_t kMinRowsPerThread = 2048, kEnoughThreads = 12;

}  // namespace

HistogramBuilder::HistogramBuilder(const BinnedTable& table, const FixedGradients& gradients,
                                   const RowPartitioner& partitioner, size_t threads)
    : table_(table),
      gradients_(gradients),
      partitioner_(partitioner),
      sparse_(table, gradients, threads),
      buffers_(threads) {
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
      group.members.push_back({features[position], group.bin_count});
      group.bin_count += Accumulator::kFeatureStride;
    }
    groups_.push_back(std::move(group));
  }
}

void HistogramBuilder::group_sparse_features() {
  for (size_t index = 0; index < sparse_.groups().size(); ++index) {
    const SparseAccumulator::Group range = sparse_.groups()[index];
    Group group{Storage::kSparse, index, range.bin_count, {}};
    for (size_t position = range.begin; position < range.end; ++position) {
      group.members.push_back({table_.sparse_features()[position], sparse_.first_bin(position)});
    }
    groups_.push_back(std::move(group));
  }
}

void HistogramBuilder::begin(size_t row_set, size_t rows, const Histogram* parent) {
  if (by_rows_) {
    for (ThreadBuffer& buffer : buffers_) buffer.all_features.mark_empty();
  }
  sparse_.begin(parent);
  row_set_ = row_set;
  const size_t least_threads = std::min(buffers_.size(), kEnoughThreads);
  by_rows_ = !table_.byte_features().empty() && partitioner_.block_count() >= least_threads &&
             rows >= kMinRowsPerThread * least_threads;
  most_threads_ = by_rows_ ? rows / kMinRowsPerThread : buffers_.size();
}

void HistogramBuilder::add_block(size_t block, size_t thread) {
  const RowSpan rows = partitioner_.rows(block, row_set_);
  sparse_.scatter(rows, thread);
  if (!by_rows_) return;
  const size_t features = table_.byte_features().size();
  Accumulator& sums = buffers_[thread].all_features;
  if (sums.capacity() < features) sums = Accumulator(features);
  sums.add(table_, 0, features, gradients_, rows);
}

HistogramBin* HistogramBuilder::zeroed_bins(const Group& group, ThreadBuffer& buffer) {
  Buffer<HistogramBin>& dense = buffer.dense;
  if (dense.size() < group.bin_count) dense = Buffer<HistogramBin>::zeroed(group.bin_count);
  return dense.data();
}

HistogramBin* HistogramBuilder::sum_group(const Group& group, ThreadBuffer& buffer) {
  if (group.storage == Storage::kBytes) return sum_byte_features(group, buffer.one_group);
  HistogramBin* dense = zeroed_bins(group, buffer);
  if (group.storage == Storage::kSparse) {
    sparse_.sum_group(group.position, dense);
    return dense;
  }
  const uint32_t* bins = table_.word_column(group.members[0].feature);
  for (size_t block = 0; block < partitioner_.block_count(); ++block) {
    add_word_rows(bins, gradients_, partitioner_.rows(block, row_set_), dense);
  }
  return dense;
}

HistogramBin* HistogramBuilder::sum_byte_features(const Group& group, Accumulator& sums) {
  const size_t count = group.members.size();
  if (sums.capacity() == 0) sums = Accumulator(kGroupWidth);
  if (by_rows_) {
    for (ThreadBuffer& each : buffers_) sums.take_from(each.all_features, group.position, count);
  } else {
    for (size_t block = 0; block < partitioner_.block_count(); ++block) {
      sums.add(table_, group.position, count, gradients_, partitioner_.rows(block, row_set_));
    }
  }
  return sums.finish(count);
}

}  // namespace hornbeam
