#include "support/table.hpp"

#include <algorithm>
#include <cstring>

namespace hornbeam {
namespace {

template <class Visitor>
[[gnu::always_inline]] inline void visit_type(NumberType type, const Visitor& visitor) {
  switch (type) {
    case NumberType::kFloat64: return visitor(double{});
    case NumberType::kFloat32: return visitor(float{});
    case NumberType::kInt64: return visitor(int64_t{});
    case NumberType::kInt32: return visitor(int32_t{});
    case NumberType::kInt16: return visitor(int16_t{});
    case NumberType::kInt8: return visitor(int8_t{});
    case NumberType::kUint8: return visitor(uint8_t{});
  }
}

template <class Number>
double number_at(const char* address) {
  Number number;
  std::memcpy(&number, address, sizeof number);
  return static_cast<double>(number);
}

void read_sparse(const Column& column, size_t begin, size_t count, double* out) {
  std::fill_n(out, count, column.absent);
  const int32_t *rows = column.stored_rows, *end = rows + column.stored_count;
  const int32_t* row = std::lower_bound(rows, end, static_cast<int64_t>(begin));
  visit_type(column.type, [&](auto number) {
    for (size_t offset; row < end && (offset = static_cast<size_t>(*row) - begin) < count; ++row) {
      out[offset] = number_at<decltype(number)>(column.data + (row - rows) * column.stride);
    }
  });
}

}  // namespace

void Column::read(size_t begin, size_t count, double* out) const {
  if (is_sparse()) return read_sparse(*this, begin, count, out);
  const char* first = data + static_cast<ptrdiff_t>(begin - first_row) * stride;
  visit_type(type, [=, step = stride](auto number) {
    using Number = decltype(number);
    if (step == sizeof(Number)) {  // a loop of its own, which the compiler vectorises
      for (size_t i = 0; i < count; ++i) out[i] = number_at<Number>(first + i * sizeof(Number));
    } else {
#pragma GCC unroll 4
      for (size_t i = 0; i < count; ++i) {
        out[i] = number_at<Number>(first + static_cast<ptrdiff_t>(i) * step);
      }
    }
  });
}

void Column::gather(const uint32_t* rows, size_t count, double* out) const {
  visit_type(type, [&](auto number) {
    for (size_t i = 0; i < count; ++i) {
      out[i] = number_at<decltype(number)>(data + static_cast<ptrdiff_t>(rows[i]) * stride);
    }
  });
}

}  // namespace hornbeam
