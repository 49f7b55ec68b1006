#include "bin/binning.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "bin/edges.hpp"
#include "support/buffer.hpp"
#include "support/isa.hpp"
#include "support/random.hpp"
#include "support/thread_pool.hpp"

namespace hornbeam {
namespace {

struct Range {
  double lowest = kInfinity, highest = -kInfinity;
  bool has_missing = false;
};

#define HORNBEAM_KERNEL_FILE "bin/range_kernel.inc"
#include "support/each_isa.inc"

constexpr size_t kBlockRows = 256;
constexpr size_t kSampleRows = 1 << 17, kSampleRowsPerBin = 16;

void find_ranges(const Table& table, size_t threads, Binning& binning) {
  std::vector<std::vector<Range>> ranges(threads, std::vector<Range>(binning.size()));
  parallel_ranges(table.rows, kBlockRows, threads, [&](size_t begin, size_t end, size_t worker) {
    double values[kBlockRows];
    for (size_t feature = 0; feature < binning.size(); ++feature) {
      table.columns[feature].read(begin, end - begin, values);
      HORNBEAM_KERNEL(widen_range)(values, end - begin, ranges[worker][feature]);
    }
  });
  for (size_t feature = 0; feature < binning.size(); ++feature) {
    FeatureBins& bins = binning[feature];
    for (const std::vector<Range>& found : ranges) {
      // Adding 0 turns -0 into 0, so that it does not matter which of them came first.
      bins.lowest = std::min(bins.lowest, found[feature].lowest + 0.0);
      bins.highest = std::max(bins.highest, found[feature].highest + 0.0);
      bins.has_missing |= found[feature].has_missing;
    }
  }
}

// The rows from which edges are chosen.
struct Sample {
  std::vector<uint32_t> rows;
  std::vector<double> weights;
};

Sample draw_sample(size_t rows, const double* weights, size_t max_bins) {
  const size_t wanted =
      max_bins == kExactBins ? rows : std::max(kSampleRows, kSampleRowsPerBin * max_bins);
  const uint64_t limit = wanted >= rows ? UINT64_MAX : UINT64_MAX / rows * wanted;
  const RandomKey key(0);
  Sample sample;
  for (uint32_t row = 0; row < rows; ++row) {
    if (key.draw(row) > limit) continue;
    sample.rows.push_back(row);
    if (weights) sample.weights.push_back(weights[row]);
  }
  return sample;
}

void set_edges(Distribution& distribution, size_t max_bins, FeatureBins& bins) {
  if (bins.lowest <= bins.highest) {  // the sample may have missed a rare extreme
    distribution.add(bins.lowest, 0);
    distribution.add(bins.highest, 0);
  }
  bins.edges = Ranker(choose_edges(distribution, max_bins));
  bins.bin_count = static_cast<uint32_t>(bins.edges.size() + 2);
}

void find_edges(const Table& table, const std::vector<size_t>& features, const Sample& sample,
                size_t max_bins, size_t threads, Binning& binning) {
  // Neighbouring columns of a row-major table share cache lines, so a task reads several at once.
  const size_t count = sample.rows.size();
  const size_t most_together = count > 4 * kSampleRows ? 1 : 8;
  const size_t together = std::clamp<size_t>(features.size() / (2 * threads), 1, most_together);
  const double* weights = sample.weights.empty() ? nullptr : sample.weights.data();
  std::vector<DistributionFinder> finders(threads);
  std::vector<Buffer<double>> buffers(threads);
  parallel_ranges(features.size(), together, threads, [&](size_t begin, size_t end, size_t worker) {
    if (!buffers[worker].data()) buffers[worker] = Buffer<double>(together * count);
    const auto values_of = [&](size_t i) { return buffers[worker].data() + (i - begin) * count; };
    for (size_t first = 0; first < count; first += kBlockRows) {
      for (size_t i = begin; i < end; ++i) {
        table.columns[features[i]].gather(&sample.rows[first], std::min(kBlockRows, count - first),
                                          values_of(i) + first);
      }
    }
    for (size_t i = begin; i < end; ++i) {
      set_edges(finders[worker].find(values_of(i), weights, count), max_bins, binning[features[i]]);
    }
  });
}

}  // namespace

void FeatureBins::find_bins(const double* values, size_t count, uint32_t* bins) const {
  if (categorical) {
    const double codes = bin_count - 1;
    for (size_t i = 0; i < count; ++i) {
      const double code = values[i] >= 0 && values[i] < codes ? values[i] : -1;
      bins[i] = static_cast<uint32_t>(static_cast<int32_t>(code) + 1);
    }
  } else if (edges.rank(values, count, bins)) {
    for (size_t i = 0; i < count; ++i) bins[i] += !std::isnan(values[i]);
  } else {
    for (size_t i = 0; i < count; ++i) ++bins[i];
  }
}

Binning fit_binning(const Table& table, const std::vector<int64_t>& category_counts,
                    const double* weights, size_t max_bins, size_t threads) {
  if (table.rows > kMaxTrainingRows || category_counts.size() != table.columns.size()) {
    throw std::invalid_argument("binning needs fewer than 2^31 rows and a kind for each column");
  }
  Binning binning(table.columns.size());
  std::vector<size_t> numeric;
  for (size_t feature = 0; feature < binning.size(); ++feature) {
    binning[feature].categorical = category_counts[feature] >= 0;
    binning[feature].bin_count = static_cast<uint32_t>(category_counts[feature] + 1);
    if (!binning[feature].categorical) numeric.push_back(feature);
  }
  find_ranges(table, threads, binning);
  find_edges(table, numeric, draw_sample(table.rows, weights, max_bins), max_bins, threads,
             binning);
  return binning;
}

}  // namespace hornbeam
