// Finds the bucket of each value among sorted thresholds, for binning and for scoring.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace hornbeam {

// Counts the thresholds below each value. An even grid narrows each search to the few thresholds of
// one cell, and a binary search of fixed length finishes it. A value's cell never falls as the
// value rises, so the result is exact.
class Bucketizer {
 public:
  struct Grid {
    double origin = 0, cells_per_unit = 1, last_cell = 0;

    // NaN gets the first cell.
    [[gnu::always_inline]] uint32_t cell_of(double value) const {
      double position = (value - origin) * cells_per_unit;
      position = position > 0 ? position : 0;
      position = position < last_cell ? position : last_cell;
      return static_cast<uint32_t>(static_cast<int32_t>(position));
    }
  };

  // Prepares for `thresholds`, which rise strictly and hold no NaN.
  explicit Bucketizer(std::vector<double> thresholds = {});

  size_t size() const { return size_; }
  double threshold(size_t index) const { return padded_[index]; }
  // Whether each whole number from 0 up to `size()` is its own bucket.
  bool counts_up() const { return counts_up_; }

  // Writes how many thresholds lie below each value, or 0 for NaN. Returns whether any was NaN.
  bool bucketize(const double* values, size_t count, uint32_t* buckets) const;
  // Returns the same for one value.
  uint32_t bucket_of(double value) const {
    uint32_t bucket = cell_starts_[grid_.cell_of(value)];
    for (uint32_t half = uint32_t{1} << (steps_ - 1); half; half /= 2) {
      bucket += padded_[bucket + half - 1] < value ? half : 0;
    }
    return bucket;
  }

 private:
  void try_grid(size_t outliers);
  template <int Steps>
  void search_cells(const double* values, size_t count, uint32_t* buckets) const;

  size_t size_;
  std::vector<double> padded_;
  Grid grid_;
  std::vector<uint32_t> cell_starts_{0};
  int steps_;
  bool counts_up_ = true;
};

}  // namespace hornbeam
