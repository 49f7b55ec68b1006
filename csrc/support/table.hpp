// A view of the caller's numbers, column by column, in whatever type and order they already have.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace hornbeam {

enum class NumberType { kFloat64, kFloat32, kInt64, kInt32, kInt16, kInt8, kUint8 };

struct Column {
  const char* data;
  ptrdiff_t stride;  // in bytes
  NumberType type;

  // Rows `begin` up to `begin + count`, as doubles.
  void read(size_t begin, size_t count, double* out) const;
  void gather(const uint32_t* rows, size_t count, double* out) const;
};

struct Table {
  size_t rows = 0;
  std::vector<Column> columns;
};

}  // namespace hornbeam
