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

bool Bucketizer::bucketize(const double* values, size_t count, uint32_t* buckets) const {
  const bool any_nan = HORNBEAM_KERNEL(find_cells)(grid_, values, count, buckets);
  const double* thresholds = padded_.data();
  const uint32_t* starts = cell_starts_.data();
  // One step for all values at a time, so that no step waits for the one before.
  for (int level = steps_ - 1; level >= 0; --level) {
    const double* probes = thresholds + (size_t{1} << level) - 1;
    const auto advance = [&](size_t i, uint32_t bucket) {
      buckets[i] = bucket + (uint32_t{probes[bucket] < values[i]} << level);
    };
    if (level == steps_ - 1) {
#pragma GCC unroll 4
      for (size_t i = 0; i < count; ++i) advance(i, starts[buckets[i]]);
    } else {
#pragma GCC unroll 4
      for (size_t i = 0; i < count; ++i) advance(i, buckets[i]);
    }
  }
  return any_nan;
}

}  // namespace hornbeam
