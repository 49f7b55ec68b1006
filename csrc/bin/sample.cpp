#include "bin/sample.hpp"

#include <algorithm>
#include <numeric>

#include "bin/binning.hpp"
#include "support/fixed_point.hpp"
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

Sample::Sample(size_t row_count, const double* row_weights, size_t max_bins)
    : row_weights_(row_weights), max_bins_(max_bins), draw_limit_(draw_limit(row_count, max_bins)) {
  if (row_weights && row_count) {
    weight_scale_ = fixed_point_scale(*std::max_element(row_weights, row_weights + row_count),
                                      52 - bit_width(row_count));
  }
  for (uint32_t row = 0; row < row_count; ++row) {
    const double weight = weight_of(row);
    if (weight == 0) continue;
    rows.push_back(row);
    if (row_weights) weights.push_back(weight);
    total_weight += weight;
  }
}

double Sample::weight_of(size_t row) const {
  if (RandomKey(0).draw(row) > draw_limit_) return 0;
  return row_weights_ ? std::max(1.0, std::floor(row_weights_[row] * weight_scale_)) : 1;
}

// Where one value takes nearly every row, a sample holds too few of the others to fill all bins.
size_t Sample::bins_for(const Distribution& distribution) const {
  constexpr double kLeastRowsPerBin = 3, kLeastBins = 16;
  const std::vector<double>& masses = distribution.weights;
  if (draw_limit_ == UINT64_MAX || masses.empty()) return max_bins_;
  const double others = std::accumulate(masses.begin(), masses.end(), 0.0) -
                        *std::max_element(masses.begin(), masses.end());
  const double other_rows = others / total_weight * static_cast<double>(rows.size());
  const double bins = std::max(kLeastBins, 1 + other_rows / kLeastRowsPerBin);
  return std::min(max_bins_, static_cast<size_t>(bins));
}

}  // namespace hornbeam
