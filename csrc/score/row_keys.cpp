#include "score/row_keys.hpp"

#include <cstring>
#include <stdexcept>

namespace hornbeam {
namespace {

constexpr uint32_t kRun = 255;

}  // namespace

RowKeys::RowKeys(const SplitTests& tests) : tests_(tests) {
  uint64_t count = 1;
  const auto reserve = [&](size_t keys) {
    if ((count += keys) > INT32_MAX) throw std::length_error("a row has over 2^31 keys");
    return static_cast<uint32_t>(count - keys);
  };
  for (const auto& each : tests.numbers) {
    number_starts_.push_back(reserve(2 * divide_up(each.thresholds.size(), kRun)));
  }
  number_starts_.push_back(reserve(0));
  for (const auto& each : tests.categories) {
    category_starts_.push_back(reserve(SplitTests::kSetsPerGroup * each.groups.size()));
  }
  count_ = static_cast<size_t>(count);
}

RowKeys::Comparison RowKeys::comparison_of(const Split& split, SplitTests::Place place) const {
  if (split.has(kCategorical)) return {category_starts_[place.input] + place.index, 0};
  return {number_starts_[place.input] + place.index / kRun * 2 + !split.has(kMissingLeft),
          static_cast<uint8_t>(place.index % kRun)};
}

inline void RowKeys::write_number(size_t input, double value, uint8_t* keys) const {
  const SplitTests::Numbers& numbers = tests_.numbers[input];
  value = seen_value(value, numbers.input.flags, tests_.forest.missing_value);
  const uint8_t if_missing = value != value ? kRun : 0;
  auto rank = static_cast<int32_t>(numbers.thresholds.bucket_of(value));
  uint8_t* const end = keys + number_starts_[input + 1];
  for (keys += number_starts_[input]; keys < end; keys += 2, rank -= kRun) {
    keys[0] = static_cast<uint8_t>(std::clamp<int32_t>(rank, 0, kRun));
    keys[1] = keys[0] | if_missing;
  }
}

inline void RowKeys::write_category(size_t input, double value, uint8_t* keys) const {
  const SplitTests::Categories& categories = tests_.categories[input];
  const uint8_t flags = categories.input.flags;
  const uint32_t entry = set_entry(seen_value(value, flags, tests_.forest.missing_value), flags);
  keys += category_starts_[input];
  for (const SplitTests::SetGroup& group : categories.groups) {
    const uint64_t answers = group.answers(entry);
#pragma GCC unroll 8
    for (int shift = 0; shift < 64; shift += 8, keys += 8) {
      // Copies eight answers to eight bytes, each of which keeps its own.
      const uint64_t bytes = (answers >> shift & 0xff) * 0x0101010101010101 & 0x8040201008040201;
      std::memcpy(keys, &bytes, sizeof bytes);
    }
  }
}

void RowKeys::write(const double* row, uint8_t* keys) const {
  keys[0] = 0;
  for (size_t input = 0; input < tests_.categories.size(); ++input) {
    write_category(input, row[tests_.categories[input].input.feature], keys);
  }
  for (size_t input = 0; input < tests_.numbers.size(); ++input) {
    write_number(input, row[tests_.numbers[input].input.feature], keys);
  }
}

void RowKeys::write(const Table& table, size_t first, size_t rows, uint8_t* keys) const {
  double values[kMaxBatchRows];
  for (size_t row = 0; row < rows; ++row) keys[row * count_] = 0;
  for (size_t input = 0; input < tests_.categories.size(); ++input) {
    table.columns[tests_.categories[input].input.feature].read(first, rows, values);
    for (size_t row = 0; row < rows; ++row) write_category(input, values[row], keys + row * count_);
  }
  for (size_t input = 0; input < tests_.numbers.size(); ++input) {
    table.columns[tests_.numbers[input].input.feature].read(first, rows, values);
    for (size_t row = 0; row < rows; ++row) write_number(input, values[row], keys + row * count_);
  }
}

}  // namespace hornbeam
