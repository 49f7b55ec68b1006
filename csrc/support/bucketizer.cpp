#include "support/bucketizer.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/isa.hpp"
#include "support/numbers.hpp"

namespace hornbeam {
namespace {
#define HORNBEAM_KERNEL_FILE "support/bucketizer_kernel.inc"
#include "support/each_isa.inc"

constexpr size_t kCellsPerThreshold = 3, kMaxCells = size_t{1} << 22;

}  // namespace

Bucketizer::Bucketizer(std::vector<double> thresholds)
    : size_(thresholds.size()), padded_(std::move(thresholds)), steps_(bit_width(size_)) {
  for (size_t k = 0; k < size_; ++k) counts_up_ &= std::floor(padded_[k]) == static_cast<double>(k);
  // A few far thresholds would crowd the others into one cell, so also try grids without them.
  for (const size_t outliers : {size_t{0}, size_ / 64 + 1, size_ / 16 + 2}) {
    if (steps_ > 1 && 2 * outliers + 1 < size_) try_grid(outliers);
  }
  steps_ = std::max(steps_, 1);
  padded_.resize(size_ + (size_t{1} << steps_), kInfinity);
}

void Bucketizer::try_grid(size_t outliers) {
  const size_t cells = std::min(kCellsPerThreshold * size_, kMaxCells);
  const double low = padded_[outliers], high = padded_[size_ - 1 - outliers];
  const Grid grid{low, static_cast<double>(cells) / (high - low), static_cast<double>(cells - 1)};
  if (!std::isnormal(grid.cells_per_unit)) return;
  std::vector<uint32_t> cell_of(size_), starts(cells + 1);
  HORNBEAM_KERNEL(find_cells)(grid, padded_.data(), size_, cell_of.data());
  for (const uint32_t cell : cell_of) ++starts[cell + 1];
  const int steps = bit_width(*std::max_element(starts.begin(), starts.end()));
  if (steps >= steps_) return;
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  grid_ = grid;
  cell_starts_ = std::move(starts);
  steps_ = steps;
}

// `Steps` is `steps_` if the compiler may know it, and otherwise 0.
template <int Steps>
void Bucketizer::search_cells(const double* values, size_t count, uint32_t* buckets) const {
  const double* thresholds = padded_.data();
  const uint32_t* starts = cell_starts_.data();
  const auto advance = [&](size_t bucket, double value, int level) {
    return bucket + (size_t{thresholds[bucket + (size_t{1} << level) - 1] < value} << level);
  };
  // A long search takes one step for all values at a time, so that none waits for the one before.
  const int first = (Steps ? Steps : steps_) - 1;
#pragma GCC unroll 4
  for (size_t i = 0; i < count; ++i) {
    size_t bucket = advance(starts[buckets[i]], values[i], first);
    for (int level = Steps - 2; level >= 0; --level) bucket = advance(bucket, values[i], level);
    buckets[i] = static_cast<uint32_t>(bucket);
  }
  for (int level = first - 1; !Steps && level >= 0; --level) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; ++i)
      buckets[i] = static_cast<uint32_t>(advance(buckets[i], values[i], level));
  }
}

bool Bucketizer::bucketize(const double* values, size_t count, uint32_t* buckets) const {
  const bool any_nan = HORNBEAM_KERNEL(find_cells)(grid_, values, count, buckets);
  switch (steps_) {
    case 1: search_cells<1>(values, count, buckets); break;
    case 2: search_cells<2>(values, count, buckets); break;
    case 3: search_cells<3>(values, count, buckets); break;
    default: search_cells<0>(values, count, buckets);
  }
  return any_nan;
}

}  // namespace hornbeam
