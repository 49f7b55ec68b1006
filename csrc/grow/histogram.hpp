// A node's histogram lists only the bins that hold rows, so a small node costs little to search.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "grow/gradient_sums.hpp"
#include "support/buffer.hpp"

namespace hornbeam {

// In a histogram, the sums over this bin and all lower ones. In a dense array, where the position
// tells the bin, the bin's own sums and a `bin` of 0.
struct alignas(32) HistogramBin {
  GradientSums sums;
  int64_t bin = 0;
};

struct HistogramSpan {
  const HistogramBin* bins;
  size_t size;

  const HistogramBin& operator[](size_t index) const { return bins[index]; }
};

class Histogram {
 public:
  bool exists() const { return bins_.data() != nullptr; }
  HistogramSpan feature(size_t index) const { return {&bins_[starts_[index]], sizes_[index]}; }

  // Each of these takes one feature's sums out of a dense array, and leaves zeros there.
  void collect(size_t feature, HistogramBin* dense, size_t bin_count);
  // `parent` turns into the sibling's histogram by subtraction.
  void collect_and_subtract(size_t feature, HistogramBin* dense, Histogram& parent);

 private:
  friend class HistogramPool;

  Buffer<HistogramBin> bins_;
  std::vector<size_t> starts_;
  std::vector<uint32_t> sizes_;
};

// Recycles the memory of histograms, and counts how much is in use.
class HistogramPool {
 public:
  // Room for as many bins of each feature as `most_bins(feature)` says.
  template <class MaxBins>
  Histogram take(size_t features, const MaxBins& max_bins) {
    Histogram histogram;
    histogram.starts_.resize(features);
    histogram.sizes_.resize(features);
    size_t bins = 0;
    for (size_t feature = 0; feature < features; ++feature) {
      histogram.starts_[feature] = bins;
      bins += max_bins(feature) + 1;  // collecting writes one cell ahead
    }
    histogram.bins_ = take_bins(bins);
    return histogram;
  }

  void give_back(Histogram histogram);
  size_t bytes_in_use() const { return bins_in_use_ * sizeof(HistogramBin); }

 private:
  Buffer<HistogramBin> take_bins(size_t count);

  std::array<std::vector<Buffer<HistogramBin>>, 64> idle_;  // by the logarithm of their size
  size_t bins_in_use_ = 0;
};

}  // namespace hornbeam
