#include "transform/lookup.hpp"

#include <algorithm>
#include <functional>

#include "score/forest.hpp"

namespace hornbeam {
namespace {

constexpr size_t kBlockRows = 256;
// Chance makes runs of a few dozen. Only keys chosen to collide make longer ones.
constexpr size_t kLongestRun = 512;

uint64_t key_of(double code) {
  return code >= 0 && code < kCodeLimit ? static_cast<uint32_t>(code) + uint64_t{1} : 0;
}

}  // namespace

Lookup::Lookup(TransformReader& reader) {
  const uint32_t* shape = reader.take<uint32_t>("shape", 3);
  const uint32_t column_count = shape[0], key_count = shape[1];
  width = shape[2];
  const uint32_t* positions = reader.take<uint32_t>("columns", column_count);
  columns.assign(positions, positions + column_count);
  const uint64_t *keys = reader.take<uint64_t>("keys", key_count), *keys_end = keys + key_count;
  values_ = reader.take<float>("values", (key_count + uint64_t{1}) * width);
  if (column_count > 2 || std::adjacent_find(keys, keys_end, std::greater_equal()) != keys_end) {
    reader.refuse();
  }
  shift_ = 63 - bit_width(key_count);
  slots_.resize(size_t{1} << (64 - shift_));
  for (size_t row = 1; row <= key_count; ++row) {
    if (!insert(keys[row - 1], row)) reader.refuse();
  }
}

bool Lookup::insert(uint64_t key, size_t row) {
  size_t slot = first_slot(key);
  for (size_t run = 0; slots_[slot].row != 0; slot = (slot + 1) & (slots_.size() - 1)) {
    if (++run > kLongestRun) return false;
  }
  slots_[slot] = {key, row};
  return true;
}

inline const float* Lookup::find(uint64_t key) const {
  size_t slot = first_slot(key);
  while (slots_[slot].key != key && slots_[slot].row != 0) slot = (slot + 1) & (slots_.size() - 1);
  return values_ + slots_[slot].row * width;
}

void Lookup::compute_row(const double* row, double* out) const {
  uint64_t key = 0;
  for (const uint32_t column : columns) key = key << 32 | key_of(row[column]);
  std::copy_n(find(key), width, out);
}

void Lookup::compute_rows(const Table& table, size_t begin, size_t end, double* out,
                          size_t stride) const {
  for (size_t first = begin; first < end; first += kBlockRows) {
    const size_t count = std::min(kBlockRows, end - first);
    uint64_t keys[kBlockRows] = {};
    for (const uint32_t column : columns) {
      double codes[kBlockRows];
      table.columns[column].read(first, count, codes);
      for (size_t i = 0; i < count; ++i) keys[i] = keys[i] << 32 | key_of(codes[i]);
    }
    for (size_t i = 0; i < count; ++i) __builtin_prefetch(&slots_[first_slot(keys[i])]);
    for (size_t i = 0; i < count; ++i) {
      const float* values = find(keys[i]);
      for (size_t k = 0; k < width; ++k) out[k * stride + first - begin + i] = values[k];
    }
  }
}

}  // namespace hornbeam
