#include "transform/lookup.hpp"

#include <algorithm>

#include "score/split_tests.hpp"

namespace hornbeam {
namespace {

uint64_t key_of(double code) {
  return code >= 0 && code < kCodeLimit ? static_cast<uint32_t>(code) + uint64_t{1} : 0;
}

}  // namespace

Lookup::Lookup(TransformReader& reader) {
  const uint32_t* shape = reader.take<uint32_t>("shape", 3);
  const uint32_t key_count = shape[1];
  width = shape[2];
  columns = reader.take_columns(shape[0]);
  const uint64_t* keys = reader.take<uint64_t>("keys", key_count);
  values_ = reader.take<float>("values", (key_count + uint64_t{1}) * width);
  if (columns.size() > 2 || !index_.assign(keys, key_count)) reader.refuse();
}

void Lookup::compute_row(const double* row, double* out) const {
  uint64_t key = 0;
  for (const uint32_t column : columns) key = key << 32 | key_of(row[column]);
  std::copy_n(values_ + index_.find(key) * width, width, out);
}

void Lookup::compute_rows(const Table& table, size_t begin, size_t count, double* out,
                          size_t stride) const {
  uint64_t keys[kBlockRows] = {};
  for (const uint32_t column : columns) {
    double codes[kBlockRows];
    table.columns[column].read(begin, count, codes);
    for (size_t i = 0; i < count; ++i) keys[i] = keys[i] << 32 | key_of(codes[i]);
  }
  uint32_t rows[kBlockRows];
  index_.find(keys, count, rows);
  for (size_t i = 0; i < count; ++i) {
    const float* values = values_ + rows[i] * width;
    for (size_t k = 0; k < width; ++k) out[k * stride + i] = values[k];
  }
}

}  // namespace hornbeam
