#include "bin/sparse_bins.hpp"

#include <algorithm>
#include <numeric>

#include "support/thread_pool.hpp"

namespace hornbeam {
namespace {

// Calls visit(row, entry) for every entry. Each task keeps to its own rows, which fit the cache.
template <class Visitor>
void visit_entries(const std::vector<SparseColumn>& columns, size_t rows, size_t threads,
                   const Visitor& visit) {
  parallel_ranges(rows, 1 << 15, threads, [&](size_t begin, size_t end, size_t) {
    for (uint32_t index = 0; index < columns.size(); ++index) {
      const SparseColumn& column = columns[index];
      auto row = std::lower_bound(column.rows.begin(), column.rows.end(), begin);
      auto bin = column.bins.begin() + (row - column.rows.begin());
      for (; *row < end; ++row, ++bin) visit(*row, SparseRows::Entry{index, *bin});
    }
  });
}

}  // namespace

SparseColumn::SparseColumn(const Column& column, size_t row_count, const FeatureBins& mapping)
    : rows(checked_stored_rows(column, row_count)), bins(column.stored_count) {
  std::vector<double> values(column.stored_count);
  column.stored_values().read(0, values.size(), values.data());
  mapping.find_bins(values.data(), values.size(), bins.data());
  mapping.find_bins(&column.absent, 1, &zero_bin);
  size_t kept = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    rows[kept] = rows[i];
    bins[kept] = bins[i];
    kept += bins[i] != zero_bin;
  }
  bins.resize(kept);
  rows.resize(kept);
  rows.reserve(kept + 1);  // or the last item could double the memory
  rows.push_back(UINT32_MAX);
}

SparseRows::SparseRows(const std::vector<SparseColumn>& columns, size_t rows, size_t threads)
    : starts_(rows + 1) {
  visit_entries(columns, rows, threads, [&](size_t row, Entry) { ++starts_[row + 1]; });
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  entries_ = Buffer<Entry>(starts_.back());
  std::vector<size_t> next = starts_;
  visit_entries(columns, rows, threads,
                [&](size_t row, Entry entry) { entries_[next[row]++] = entry; });
}

}  // namespace hornbeam
