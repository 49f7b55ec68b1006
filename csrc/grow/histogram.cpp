#include "grow/histogram.hpp"

#include "support/isa.hpp"
#include "support/numbers.hpp"

namespace hornbeam {
namespace {
#define HORNBEAM_KERNEL_FILE "grow/histogram_kernel.inc"
#include "support/each_isa.inc"
}  // namespace

void Histogram::collect(size_t feature, Cell* dense, size_t bin_count) {
  sizes_[feature] = HORNBEAM_KERNEL(collect_cells)(dense, bin_count, &cells_[starts_[feature]]);
}

void Histogram::collect_and_subtract(size_t feature, Cell* dense, Histogram& parent) {
  sizes_[feature] =
      HORNBEAM_KERNEL(divide_cells)(dense, &parent.cells_[parent.starts_[feature]],
                                    parent.sizes_[feature], &cells_[starts_[feature]]);
}

Buffer<Cell> HistogramPool::take_cells(size_t count) {
  const int size_class = bit_width(count);
  std::vector<Buffer<Cell>>& idle = idle_[static_cast<size_t>(size_class)];
  if (idle.empty()) idle.emplace_back((size_t{1} << size_class) - 1);
  Buffer<Cell> cells = std::move(idle.back());
  idle.pop_back();
  cells_in_use_ += cells.size();
  return cells;
}

void HistogramPool::give_back(Histogram histogram) {
  if (!histogram.exists()) return;
  const size_t size = histogram.cells_.size();
  cells_in_use_ -= size;
  idle_[static_cast<size_t>(bit_width(size))].push_back(std::move(histogram.cells_));
}

}  // namespace hornbeam
