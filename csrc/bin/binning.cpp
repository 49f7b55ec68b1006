#include "bin/binning.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <stdexcept>

#include "bin/edges.hpp"
#include "support/buffer.hpp"
#include "support/thread_pool.hpp"

namespace hornbeam {
namespace {

constexpr size_t kGatheredRows = 256;

void set_edges(Distribution& distribution, const Sample& sample, FeatureBins& bins) {
  if (bins.range.lowest <= bins.range.highest) {  // the sample may have missed a rare extreme
    distribution.add(bins.range.lowest, 0);
    distribution.add(bins.range.highest, 0);
  }
  bins.edges = Bucketizer(choose_edges(distribution, sample.bins_for(distribution)));
  bins.bin_count = static_cast<uint32_t>(bins.edges.size() + 2);
}

void find_dense_edges(const Table& table, const std::vector<size_t>& features, const Sample& sample,
                      size_t threads, Binning& binning) {
  // Neighbouring columns of a row-major table share cache lines, so a task reads several at once.
  const size_t count = sample.rows.size();
  const size_t most_together = count > 1 << 19 ? 1 : 8;
  const size_t together = std::clamp<size_t>(features.size() / (2 * threads), 1, most_together);
  const double* weights = sample.weights.empty() ? nullptr : sample.weights.data();
  std::vector<DistributionFinder> finders(threads);
  std::vector<Buffer<double>> buffers(threads);
  parallel_ranges(features.size(), together, threads, [&](size_t begin, size_t end, size_t thread) {
    if (!buffers[thread].data()) buffers[thread] = Buffer<double>(together * count);
    const auto values_of = [&](size_t i) { return buffers[thread].data() + (i - begin) * count; };
    for (size_t first = 0; first < count; first += kGatheredRows) {
      for (size_t i = begin; i < end; ++i) {
        table.columns[features[i]].gather(
            &sample.rows[first], std::min(kGatheredRows, count - first), values_of(i) + first);
      }
    }
    for (size_t i = begin; i < end; ++i) {
      set_edges(finders[thread].find(values_of(i), weights, count), sample, binning[features[i]]);
    }
  });
}

// Gives a sparse column the edges that it would get if it were dense.
void fit_sparse(const Column& column, const Sample& sample,
                const std::vector<double>& weight_of_row, FeatureBins& bins) {
  std::vector<double> values(column.stored_count), weights;
  column.stored_values().read(0, values.size(), values.data());
  const std::vector<uint32_t> rows = checked_stored_rows(column, weight_of_row.size());
  double absent_weight = sample.total_weight;
  for (size_t i = 0; i < values.size(); ++i) {
    const double weight = weight_of_row[rows[i]];
    if (weight == 0) continue;
    values[weights.size()] = values[i];
    weights.push_back(weight);
    absent_weight -= weight;
  }
  DistributionFinder finder;
  Distribution& distribution =
      finder.find(values.data(), sample.weights.empty() ? nullptr : weights.data(), weights.size());
  if (absent_weight > 0 && !std::isnan(column.absent))
    distribution.add(column.absent, absent_weight);
  set_edges(distribution, sample, bins);
}

// Returns whether so many of a column's rows are not 0, and so many are not missing. It goes by the
// values alone, so that a sparse table gives the model of a dense one.
bool has_enough_values(const Column& column, const Sample& sample, size_t least) {
  size_t nonzero = 0, present = 0;
  const auto count = [&](double value, size_t rows) {
    nonzero += rows * (value != 0), present += rows * (value == value);
  };
  const size_t size = column.is_sparse() ? column.stored_count : sample.rows.size();
  if (column.is_sparse())
    count(column.absent, sample.rows.size() - std::min(size, sample.rows.size()));
  double values[64];
  for (size_t first = 0; first < size && std::min(nonzero, present) < least;
       first += std::size(values)) {
    const size_t rows = std::min(std::size(values), size - first);
    column.stored_values().read(first, rows, values);
    for (size_t i = 0; i < rows; ++i) count(values[i], 1);
  }
  return std::min(nonzero, present) >= least;
}

std::vector<uint32_t> columns_to_bin(const Table& table,
                                     const std::vector<int64_t>& category_counts,
                                     const std::vector<Range>& ranges, const Sample& sample,
                                     size_t least_rows) {
  std::vector<uint32_t> used, useful;
  for (uint32_t column = 0; column < category_counts.size(); ++column) {
    if (category_counts[column] == kUnusedColumn) continue;
    used.push_back(column);
    const Range& range = ranges[column];
    const bool varies =
        range.lowest < range.highest || (range.lowest == range.highest && range.has_missing);
    const bool is_counted = !sample.is_partial && category_counts[column] == kNumericColumn &&
                            sample.rows.size() == table.rows;
    if (varies && (!is_counted || has_enough_values(table.columns[column], sample, least_rows)))
      useful.push_back(column);
  }
  if (least_rows == 0 || used.empty()) return used;
  return useful.empty() ? std::vector{used[0]} : useful;
}

}  // namespace

void FeatureBins::find_bins(const double* values, size_t count, uint32_t* bins) const {
  if (categorical) {
    const double codes = bin_count - 1;
    for (size_t i = 0; i < count; ++i) {
      const double code = values[i] >= 0 && values[i] < codes ? values[i] : -1;
      bins[i] = static_cast<uint32_t>(static_cast<int32_t>(code) + 1);
    }
  } else if (edges.bucketize(values, count, bins)) {
    for (size_t i = 0; i < count; ++i) bins[i] += !std::isnan(values[i]);
  } else {
    for (size_t i = 0; i < count; ++i) ++bins[i];
  }
}

std::vector<uint32_t> checked_stored_rows(const Column& column, size_t rows) {
  std::vector<uint32_t> copy(column.stored_rows, column.stored_rows + column.stored_count);
  const bool rises =
      std::adjacent_find(copy.begin(), copy.end(), std::greater_equal()) == copy.end();
  if (rises && (copy.empty() || copy.back() < rows)) return copy;
  throw std::invalid_argument("a sparse column's indices are out of order or out of range");
}

Table binned_columns(const Table& table, const Binning& binning) {
  Table chosen{table.rows, {}};
  for (const FeatureBins& bins : binning) chosen.columns.push_back(table.columns.at(bins.column));
  return chosen;
}

Binning fit_binning(const Table& whole, const std::vector<int64_t>& category_counts,
                    const std::vector<Range>& ranges, const Sample& sample, size_t least_rows,
                    size_t threads) {
  if (category_counts.size() != whole.columns.size() || ranges.size() != whole.columns.size() ||
      (!sample.rows.empty() && sample.rows.back() >= whole.rows)) {
    throw std::invalid_argument("binning needs its sample, and each column's kind and range");
  }
  Binning binning;
  for (const uint32_t column : columns_to_bin(whole, category_counts, ranges, sample, least_rows)) {
    const int64_t count = category_counts[column];
    binning.push_back({column, count != kNumericColumn, static_cast<uint32_t>(count + 1),
                       Bucketizer(), ranges[column]});
  }
  const Table table = binned_columns(whole, binning);
  std::vector<size_t> dense_numeric, sparse;
  for (size_t feature = 0; feature < binning.size(); ++feature) {
    const bool categorical = binning[feature].categorical;
    const bool is_sparse = table.columns[feature].is_sparse();
    if (is_sparse && categorical) throw std::invalid_argument("category codes must be dense");
    if (!categorical) (is_sparse ? sparse : dense_numeric).push_back(feature);
  }
  find_dense_edges(table, dense_numeric, sample, threads, binning);
  std::vector<double> weight_of_row(sparse.empty() ? 0 : table.rows);
  for (size_t i = 0; i < sample.rows.size() && !sparse.empty(); ++i) {
    weight_of_row[sample.rows[i]] = sample.weight_at(i);
  }
  parallel_for(sparse.size(), threads, [&](size_t i, size_t) {
    fit_sparse(table.columns[sparse[i]], sample, weight_of_row, binning[sparse[i]]);
  });
  return binning;
}

}  // namespace hornbeam
