#include "grow/sparse_accumulator.hpp"

namespace hornbeam {

SparseAccumulator::SparseAccumulator(const BinnedTable& table, const FixedGradients& gradients,
                                     size_t threads)
    : table_(table), gradients_(gradients), buffers_(threads) {
  constexpr size_t kGroupBins = 4096;
  for (const uint32_t feature : table.sparse_features()) {
    if (groups_.empty() || groups_.back().bin_count >= kGroupBins) {
      groups_.push_back({places_.size(), places_.size(), 0});
    }
    Group& group = groups_.back();
    const auto first_bin = static_cast<uint32_t>(group.bin_count);
    places_.push_back({static_cast<uint32_t>(groups_.size() - 1), first_bin,
                       first_bin + table.sparse_column(feature).zero_bin});
    group.bin_count += table.binning()[feature].bin_count;
    ++group.end;
  }
  for (ThreadBuffer& buffer : buffers_) buffer.items.resize(groups_.size());
}

void SparseAccumulator::begin(const Histogram* parent) {
  if (groups_.empty()) return;
  is_wanted_.assign(places_.size(), true);
  const uint32_t* features = table_.sparse_features().data();
  for (size_t position = 0; parent && position < places_.size(); ++position) {
    is_wanted_[position] = parent->feature(features[position]).size > 0;
  }
  for (ThreadBuffer& buffer : buffers_) {
    for (std::vector<Item>& items : buffer.items) items.clear();
    buffer.total = {};
  }
}

void SparseAccumulator::scatter(RowSpan rows, size_t thread) {
  if (groups_.empty()) return;
  constexpr ptrdiff_t kTogether = 256;
  ThreadBuffer& buffer = buffers_[thread];
  const SparseRows& entries = table_.sparse_rows();
  for (const uint32_t row : rows) {
    buffer.total = buffer.total + gradients_.sums_of(row);
    for (auto entry = entries.begin(row), end = entries.end(row); entry < end;) {
      SparseRows::Entry wanted[kTogether];
      size_t count = 0;
      for (const auto* last = entry + std::min(end - entry, kTogether); entry < last; ++entry) {
        wanted[count] = *entry;
        count += is_wanted_[entry->column];
      }
      for (size_t i = 0; i < count; ++i) {
        const Place place = places_[wanted[i].column];
        buffer.items[place.group].push_back({row, place.first_bin + wanted[i].bin, place.zero_bin});
      }
    }
  }
}

// Each zero's bin starts with the whole node, and gives up the rows that have an entry.
void SparseAccumulator::sum_group(size_t group, HistogramBin* dense) const {
  GradientSums total;
  for (const ThreadBuffer& buffer : buffers_) total = total + buffer.total;
  for (size_t position = groups_[group].begin; position < groups_[group].end; ++position) {
    if (is_wanted_[position]) dense[places_[position].zero_bin].sums = total;
  }
  for (const ThreadBuffer& buffer : buffers_) {
    for (const Item item : buffer.items[group]) {
      const GradientSums sums = gradients_.sums_of(item.row);
      dense[item.bin].sums = dense[item.bin].sums + sums;
      dense[item.zero_bin].sums = dense[item.zero_bin].sums - sums;
    }
  }
}

}  // namespace hornbeam
