// Every cell is written, and the cursor moves on only past those that hold rows: no branches.
#include "grow/cell_vectors.inc"

uint32_t collect_cells(Cell* dense, size_t bin_count, Cell* cells) {
  Quad running{0, 0, 0, -1};
  size_t size = 0;
  for (size_t bin = 0; bin < bin_count; ++bin) {
    const bool holds_rows = dense[bin].sums.count != 0;
    running += load<Quad>(dense + bin) + Quad{0, 0, 0, 1};
    store(dense + bin, Quad{});
    store(cells + size, running);
    size += holds_rows;
  }
  return static_cast<uint32_t>(size);
}

// A child's bins are among its parent's, so only those are visited. Returns the child's size.
uint32_t divide_cells(Cell* dense, Cell* parent, uint32_t& parent_size, Cell* child) {
  Quad running{};
  Cell *next_child = child, *next_sibling = parent;
  int64_t parent_count = 0;
#pragma GCC unroll 2
  for (const Cell *cell = parent, *end = parent + parent_size; cell < end; ++cell) {
    const Quad whole = load<Quad>(cell);
    Cell* own = dense + cell->bin;
    const int64_t child_rows = own->sums.count, all_rows = cell->sums.count - parent_count;
    parent_count = cell->sums.count;
    running += load<Quad>(own);
    store(own, Quad{});
    store(next_child, running | (whole & Quad{0, 0, 0, -1}));
    store(next_sibling, whole - running);
    next_child += child_rows != 0;
    next_sibling += child_rows != all_rows;
  }
  parent_size = static_cast<uint32_t>(next_sibling - parent);
  return static_cast<uint32_t>(next_child - child);
}
