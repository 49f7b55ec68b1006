#include "transform/combination.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "support/isa.hpp"

namespace hornbeam {

[[gnu::always_inline]] inline void Combination::Item::extend(const double* values, size_t count,
                                                             uint64_t* keys) const {
  // No label has this hash, so a missing value counts as one that training never saw.
  constexpr double kNoHash = 0x1p32;
  const double bound = operand;
  const uint64_t times = factor;
  if (kind == kHash) {
    for (size_t i = 0; i < count; ++i) {
      const double hash = std::abs(values[i]) < kNoHash ? values[i] : kNoHash;
      keys[i] += times * static_cast<uint64_t>(static_cast<int64_t>(hash));
    }
  } else if (kind == kAbove) {
    for (size_t i = 0; i < count; ++i) keys[i] += values[i] > bound ? times : 0;
  } else if (kind == kAboveOrMissing) {
    for (size_t i = 0; i < count; ++i) keys[i] += values[i] <= bound ? 0 : times;
  } else {
    for (size_t i = 0; i < count; ++i) keys[i] += values[i] == bound ? times : 0;
  }
}

namespace {

#define HORNBEAM_KERNEL_FILE "transform/combination_kernel.inc"
#include "support/each_isa.inc"

// CatBoost takes a key to kFactor * (key + kFactor * item) for each item in turn.
constexpr uint64_t kFactor = 0x4906ba494954cb65;

}  // namespace

Combination::Combination(TransformReader& reader) {
  const uint32_t* shape = reader.take<uint32_t>("shape", 3);
  const uint32_t key_count = shape[1];
  width = shape[2];
  columns = reader.take_columns(shape[0]);
  const uint8_t* kinds = reader.take<uint8_t>("items", columns.size());
  const double* operands = reader.take<double>("operands", columns.size());
  const uint64_t* keys = reader.take<uint64_t>("keys", key_count);
  levels_ = reader.take<uint8_t>("levels", (key_count + uint64_t{1}) * width);
  items_.resize(columns.size());
  uint64_t factor = kFactor;
  for (size_t item = columns.size(); item-- > 0;) {
    if (kinds[item] > Item::kEqual) reader.refuse();
    items_[item] = {Item::Kind{kinds[item]}, operands[item], factor *= kFactor};
  }
  if (!index_.assign(keys, key_count)) reader.refuse();
}

void Combination::start_row(const double* row, double* out) const {
  uint64_t key = 0;
  for (size_t item = 0; item < items_.size(); ++item)
    items_[item].extend(row + columns[item], 1, &key);
  index_.prefetch(key);
  std::memcpy(out, &key, sizeof key);
}

void Combination::compute_row(const double*, double* out) const {
  uint64_t key;
  std::memcpy(&key, out, sizeof key);
  std::copy_n(levels_ + index_.find(key) * width, width, out);
}

template <class Number>
void Combination::look_up(const Table& table, size_t begin, size_t count, Number* out,
                          size_t stride) const {
  uint64_t keys[kBlockRows] = {};
  for (size_t item = 0; item < items_.size(); ++item) {
    double values[kBlockRows];
    table.columns[columns[item]].read(begin, count, values);
    HORNBEAM_KERNEL(extend_keys)(items_[item], values, count, keys);
  }
  uint32_t rows[kBlockRows];
  index_.find(keys, count, rows);
  for (size_t i = 0; i < count; ++i) __builtin_prefetch(levels_ + rows[i] * width);
  for (size_t k = 0, step = width; k < step; ++k, out += stride) {
    const uint8_t* levels = levels_ + k;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; ++i) out[i] = levels[rows[i] * step];
  }
}

template void Combination::look_up(const Table&, size_t, size_t, double*, size_t) const;
template void Combination::look_up(const Table&, size_t, size_t, uint8_t*, size_t) const;

}  // namespace hornbeam
