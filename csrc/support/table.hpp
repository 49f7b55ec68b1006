// A view of the caller's numbers, column by column, in whatever type and order they already have.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace hornbeam {

enum class NumberType { kFloat64, kFloat32, kInt64, kInt32, kInt16, kInt8, kUint8 };

// A strided view of one column, dense or sparse.
struct Column {
  const char* data;
  ptrdiff_t stride;  // in bytes
  NumberType type;
  // A sparse column has values only for these rows, which rise. Every other row is `absent`.
  const int32_t* stored_rows = nullptr;
  size_t stored_count = 0;
  double absent = 0;
  size_t first_row = 0;  // the row at `data`, in a dense column that holds only a range of rows

  bool is_sparse() const { return stored_rows != nullptr; }
  Column stored_values() const { return {data, stride, type}; }

  // Reads rows `begin` up to `begin + count`, as doubles.
  void read(size_t begin, size_t count, double* out) const;
  // Reads the listed rows of a dense column, as doubles.
  void gather(const uint32_t* rows, size_t count, double* out) const;
};

struct Table {
  size_t rows = 0;
  std::vector<Column> columns;
};

}  // namespace hornbeam
