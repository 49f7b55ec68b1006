// Histograms of gradient sums, and the pool that recycles their memory.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "grow/gradient_sums.hpp"
#include "support/buffer.hpp"

namespace hornbeam {

// The gradient sums at one bin of a feature. In a Histogram they are cumulative: over this bin and
// all lower ones. In a dense array they are the bin's own, and `bin` is 0, as the position tells
// it.
struct alignas(32) HistogramBin {
  GradientSums sums;
  int64_t bin = 0;
};

// A view of one feature's part of a histogram.
struct HistogramSpan {
  const HistogramBin* bins;
  size_t size;

  const HistogramBin& operator[](size_t index) const { return bins[index]; }
};

// Makes sure that a vector has room for a span of so many bins, and one to write ahead.
inline HistogramBin* room_for(std::vector<HistogramBin>& bins, size_t size) {
  if (bins.size() <= size) bins.resize(size + 1);
  return bins.data();
}

// Moves one feature's sums from a dense array to `room`, and leaves zeros there.
HistogramSpan collect(HistogramBin* dense, size_t bin_count, std::vector<HistogramBin>& room);

// A node's cumulative sums for each feature. It lists only the bins that hold rows, so a small node
// costs little to search.
class Histogram {
 public:
  bool exists() const { return bins_.data() != nullptr; }
  HistogramSpan feature(size_t index) const { return {&bins_[starts_[index]], sizes_[index]}; }

  // Moves one feature's sums here from a dense array, and leaves zeros there.
  void collect(size_t feature, HistogramBin* dense, size_t bin_count);
  // Collects a child likewise, and turns `parent` into its sibling by subtraction. The child is not
  // kept unless it exists. It is quicker to say that it is `thin` if it has few of the parent's
  // bins.
  void collect_and_subtract(size_t feature, HistogramBin* dense, Histogram& parent, bool thin);
  // Empties a feature that neither this node nor any below it can split.
  void retire(size_t feature) { sizes_[feature] = 0; }

 private:
  friend class HistogramPool;

  Buffer<HistogramBin> bins_;
  std::vector<size_t> starts_;
  std::vector<uint32_t> sizes_;
};

// Recycles the memory of histograms, and counts how much is in use.
class HistogramPool {
 public:
  // Returns a histogram with room for `max_bins(feature)` bins of each feature.
  template <class MaxBins>
  Histogram take(size_t features, const MaxBins& max_bins) {
    Histogram histogram;
    histogram.starts_.resize(features);
    histogram.sizes_.resize(features);
    size_t bins = 0;
    for (size_t feature = 0; feature < features; ++feature) {
      histogram.starts_[feature] = bins;
      bins += max_bins(feature) + 1;  // collecting writes one bin ahead
    }
    histogram.bins_ = take_bins(bins);
    return histogram;
  }

  // Moves a large histogram to less memory, if it fills little of what it has.
  void compact(Histogram& histogram);
  void give_back(Histogram histogram);
  size_t bytes_in_use() const { return bins_in_use_ * sizeof(HistogramBin); }

 private:
  Buffer<HistogramBin> take_bins(size_t count);

  std::array<std::vector<Buffer<HistogramBin>>, 64> idle_;  // by the logarithm of their size
  size_t bins_in_use_ = 0;
};

}  // namespace hornbeam
