#include "bin/sample.hpp"

#include <algorithm>
#include <numeric>

#include "support/fixed_point.hpp"
#include "support/numbers.hpp"
#include "support/random.hpp"

namespace hornbeam {
namespace {

constexpr size_t kSampleRows = 200'000, kSampleRowsPerBin = 16;

uint64_t draw_limit(size_t rows, size_t max_bins) {
  if (max_bins == kExactBins) return UINT64_MAX;
  const size_t wanted = std::max(kSampleRows, kSampleRowsPerBin * max_bins);
  return wanted >= rows ? UINT64_MAX : UINT64_MAX / rows * wanted;
}

}  // namespace

Sample::Sample(const RowShard& shard, const double* row_weights, size_t bin_limit)
    : max_bins(bin_limit) {
  const uint64_t limit = draw_limit(shard.global_rows, max_bins);
  is_partial = limit != UINT64_MAX;
  double scale = 1;
  if (row_weights) {
    // The bits of positive doubles order as their values do.
    const double largest =
        shard.local_rows ? *std::max_element(row_weights, row_weights + shard.local_rows) : 0;
    scale = fixed_point_scale(bit_cast<double>(shard.maximum(bit_cast<int64_t>(largest))),
                              52 - bit_width(shard.global_rows));
  }
  shard.for_each(0, shard.local_rows, [&](size_t row, size_t position) {
    if (RandomKey(0).draw(position) > limit) return;
    rows.push_back(static_cast<uint32_t>(row));
    if (row_weights) weights.push_back(std::max(1.0, std::floor(row_weights[row] * scale)));
    total_weight += weight_at(rows.size() - 1);
  });
}

Sample Sample::pooled(size_t count, std::vector<double> all_weights) const {
  Sample pool = *this;
  pool.rows.resize(count);
  std::iota(pool.rows.begin(), pool.rows.end(), 0);
  pool.weights = std::move(all_weights);
  pool.total_weight = 0;
  for (size_t index = 0; index < count; ++index) pool.total_weight += pool.weight_at(index);
  return pool;
}

// Where one value takes nearly every row, a sample holds too few of the others to fill all bins.
size_t Sample::bins_for(const Distribution& distribution) const {
  constexpr double kMinRowsPerBin = 3, kMinBins = 16;
  const std::vector<double>& value_weights = distribution.weights;
  if (!is_partial || value_weights.empty()) return max_bins;
  const double others = std::accumulate(value_weights.begin(), value_weights.end(), 0.0) -
                        *std::max_element(value_weights.begin(), value_weights.end());
  const double other_rows = others / total_weight * static_cast<double>(rows.size());
  const double bins = std::max(kMinBins, 1 + other_rows / kMinRowsPerBin);
  return std::min(max_bins, static_cast<size_t>(bins));
}

}  // namespace hornbeam
