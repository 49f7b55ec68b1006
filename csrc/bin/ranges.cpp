#include "bin/ranges.hpp"

#include <algorithm>

#include "support/isa.hpp"
#include "support/thread_pool.hpp"

namespace hornbeam {
namespace {

#define HORNBEAM_KERNEL_FILE "bin/range_kernel.inc"
#include "support/each_isa.inc"

constexpr size_t kBlockRows = 256;

void widen(const Column& column, size_t begin, size_t end, Range& range) {
  double values[kBlockRows];
  for (; begin < end; begin += kBlockRows) {
    const size_t count = std::min(kBlockRows, end - begin);
    column.read(begin, count, values);
    HORNBEAM_KERNEL(widen_range)(values, count, range);
  }
}

void merge(Range part, Range& whole) {
  // Adding 0 turns -0 into 0, so that it does not matter which of them came first.
  whole.lowest = std::min(whole.lowest, part.lowest + 0.0);
  whole.highest = std::max(whole.highest, part.highest + 0.0);
  whole.has_missing |= part.has_missing;
}

Range sparse_range(const Column& column, size_t rows) {
  Range range;
  widen(column.stored_values(), 0, column.stored_count, range);
  if (column.stored_count < rows) HORNBEAM_KERNEL(widen_range)(&column.absent, 1, range);
  return range;
}

}  // namespace

std::vector<Range> find_ranges(const Table& table, size_t threads) {
  std::vector<size_t> dense, sparse;
  for (size_t index = 0; index < table.columns.size(); ++index) {
    (table.columns[index].is_sparse() ? sparse : dense).push_back(index);
  }
  std::vector<std::vector<Range>> parts(threads, std::vector<Range>(dense.size()));
  parallel_ranges(table.rows, kBlockRows, threads, [&](size_t begin, size_t end, size_t thread) {
    for (size_t i = 0; i < dense.size(); ++i) {
      widen(table.columns[dense[i]], begin, end, parts[thread][i]);
    }
  });
  std::vector<Range> ranges(table.columns.size());
  for (const std::vector<Range>& part : parts) {
    for (size_t i = 0; i < dense.size(); ++i) merge(part[i], ranges[dense[i]]);
  }
  parallel_for(sparse.size(), threads, [&](size_t i, size_t) {
    merge(sparse_range(table.columns[sparse[i]], table.rows), ranges[sparse[i]]);
  });
  return ranges;
}

}  // namespace hornbeam
