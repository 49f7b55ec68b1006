#include "transform/combination.hpp"

#include <cmath>

namespace hornbeam {
namespace {

constexpr uint64_t kFactor = 0x4906ba494954cb65;
// No label has this hash, so a missing value counts as one that training never saw.
constexpr double kNoHash = 0x1p32;

}  // namespace

Combination::Combination(TransformReader& reader) {
  const uint32_t* shape = reader.take<uint32_t>("shape", 3);
  const uint32_t key_count = shape[1];
  width = shape[2];
  columns = reader.take_columns(shape[0]);
  items_ = reader.take<uint8_t>("items", columns.size());
  operands_ = reader.take<double>("operands", columns.size());
  const uint64_t* keys = reader.take<uint64_t>("keys", key_count);
  levels_ = reader.take<uint8_t>("levels", (key_count + uint64_t{1}) * width);
  const auto is_unknown = [](uint8_t item) { return item > kEqual; };
  if (std::any_of(items_, items_ + columns.size(), is_unknown)) reader.refuse();
  if (!index_.assign(keys, key_count)) reader.refuse();
}

inline void Combination::extend(size_t item, const double* values, size_t count,
                                uint64_t* keys) const {
  const auto by = [&](auto item_of) {
    for (size_t i = 0; i < count; ++i) {
      keys[i] = kFactor * (keys[i] + kFactor * static_cast<uint64_t>(item_of(values[i])));
    }
  };
  const double operand = operands_[item];
  switch (items_[item]) {
    case kAbove: return by([&](double value) { return value > operand; });
    case kAboveOrMissing: return by([&](double value) { return !(value <= operand); });
    case kEqual: return by([&](double value) { return value == operand; });
    default:
      return by([](double x) { return static_cast<int64_t>(std::abs(x) < kNoHash ? x : kNoHash); });
  }
}

void Combination::compute_row(const double* row, double* out) const {
  uint64_t key = 0;
  for (size_t item = 0; item < columns.size(); ++item) extend(item, row + columns[item], 1, &key);
  std::copy_n(levels_ + index_.find(key) * width, width, out);
}

void Combination::compute_rows(const Table& table, size_t begin, size_t count, double* out,
                               size_t stride) const {
  uint64_t keys[kBlockRows] = {};
  for (size_t item = 0; item < columns.size(); ++item) {
    double values[kBlockRows];
    table.columns[columns[item]].read(begin, count, values);
    extend(item, values, count, keys);
  }
  for (size_t i = 0; i < count; ++i) index_.prefetch(keys[i]);
  const uint8_t* found[kBlockRows];
  for (size_t i = 0; i < count; ++i) found[i] = levels_ + index_.find(keys[i]) * width;
  for (size_t k = 0; k < width; ++k) {
    for (size_t i = 0; i < count; ++i) out[k * stride + i] = found[i][k];
  }
}

}  // namespace hornbeam
