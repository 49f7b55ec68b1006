// The loops that turn dense bins into a cumulative histogram. Every bin is written, and the cursor
// moves on only past those that hold rows: no branches.
#include "grow/histogram_bin_vector.inc"

uint32_t collect_bins(HistogramBin* dense, size_t bin_count, HistogramBin* bins) {
  Quad running{0, 0, 0, -1};
  size_t size = 0;
  for (size_t bin = 0; bin < bin_count; ++bin) {
    const bool holds_rows = dense[bin].sums.count != 0;
    running += load<Quad>(dense + bin) + Quad{0, 0, 0, 1};
    store(dense + bin, Quad{});
    store(bins + size, running);
    size += holds_rows;
  }
  return static_cast<uint32_t>(size);
}

// Collects a child and subtracts it from its parent. A child's bins are among its parent's, so only
// those are visited. Returns the child's size.
template <bool KeepsChild>
uint32_t subtract(HistogramBin* dense, HistogramBin* parent, uint32_t& parent_size,
                  HistogramBin* child) {
  Quad running{};
  HistogramBin *next_child = child, *next_sibling = parent;
  int64_t parent_count = 0;
#pragma GCC unroll 4
  for (const HistogramBin *source = parent, *end = parent + parent_size; source < end; ++source) {
    const Quad whole = load<Quad>(source);
    HistogramBin* own = dense + source->bin;
    const int64_t child_rows = own->sums.count, all_rows = source->sums.count - parent_count;
    parent_count = source->sums.count;
    running += load<Quad>(own);
    store(own, Quad{});
    if (KeepsChild) store(next_child, running | (whole & Quad{0, 0, 0, -1}));
    store(next_sibling, whole - running);
    if (KeepsChild) next_child += static_cast<uint64_t>(-child_rows) >> 63;
    next_sibling += static_cast<uint64_t>(child_rows - all_rows) >> 63;
  }
  parent_size = static_cast<uint32_t>(next_sibling - parent);
  return static_cast<uint32_t>(next_child - child);
}

// Does the same for a child that has so few of the bins that a branch can skip the others.
template <bool KeepsChild>
uint32_t subtract_thin(HistogramBin* dense, HistogramBin* parent, uint32_t& parent_size,
                       HistogramBin* child) {
  Quad running{};
  HistogramBin *next_child = child, *next_sibling = parent;
  int64_t child_rows = 0;
#pragma GCC unroll 2
  for (const HistogramBin *source = parent, *end = parent + parent_size; source < end; ++source) {
    const Quad whole = load<Quad>(source);
    HistogramBin* own = dense + source->bin;
    if (__builtin_expect(own->sums.count != 0, false)) {
      child_rows += own->sums.count;
      running += load<Quad>(own);
      store(own, Quad{});
      if (KeepsChild) store(next_child++, running | (whole & Quad{0, 0, 0, -1}));
      const int64_t rows_before = next_sibling == parent ? 0 : next_sibling[-1].sums.count;
      if (source->sums.count - child_rows == rows_before) continue;
    }
    store(next_sibling++, whole - running);
  }
  parent_size = static_cast<uint32_t>(next_sibling - parent);
  return static_cast<uint32_t>(next_child - child);
}
