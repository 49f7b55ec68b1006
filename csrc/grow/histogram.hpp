// A node's histogram lists only the bins that hold rows, so a small node costs little to search.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "grow/sums.hpp"
#include "support/buffer.hpp"

namespace hornbeam {

// In a histogram, the sums over this bin and all lower ones. In a dense array, where the position
// tells the bin, the bin's own sums and a `bin` of 0.
struct alignas(32) Cell {
  Sums sums;
  int64_t bin = 0;
};

struct CellSpan {
  const Cell* cells;
  size_t size;

  const Cell& operator[](size_t index) const { return cells[index]; }
};

class Histogram {
 public:
  bool exists() const { return cells_.data() != nullptr; }
  CellSpan feature(size_t index) const { return {&cells_[starts_[index]], sizes_[index]}; }

  // Each of these takes one feature's sums out of a dense array, and leaves zeros there.
  void collect(size_t feature, Cell* dense, size_t bin_count);
  // `parent` turns into the sibling's histogram by subtraction.
  void collect_and_subtract(size_t feature, Cell* dense, Histogram& parent);

 private:
  friend class HistogramPool;

  Buffer<Cell> cells_;
  std::vector<size_t> starts_;
  std::vector<uint32_t> sizes_;
};

// Recycles the memory of histograms, and counts how much is in use.
class HistogramPool {
 public:
  // Room for as many bins of each feature as `most_bins(feature)` says.
  template <class MostBins>
  Histogram take(size_t features, const MostBins& most_bins) {
    Histogram histogram;
    histogram.starts_.resize(features);
    histogram.sizes_.resize(features);
    size_t cells = 0;
    for (size_t feature = 0; feature < features; ++feature) {
      histogram.starts_[feature] = cells;
      cells += most_bins(feature) + 1;  // collecting writes one cell ahead
    }
    histogram.cells_ = take_cells(cells);
    return histogram;
  }

  void give_back(Histogram histogram);
  size_t bytes_in_use() const { return cells_in_use_ * sizeof(Cell); }

 private:
  Buffer<Cell> take_cells(size_t count);

  std::array<std::vector<Buffer<Cell>>, 64> idle_;  // by the logarithm of their size
  size_t cells_in_use_ = 0;
};

}  // namespace hornbeam
