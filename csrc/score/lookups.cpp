#include "score/lookups.hpp"

#include <algorithm>
#include <functional>
#include <stdexcept>

#include "score/forest.hpp"

namespace hornbeam {
namespace {

constexpr size_t kBlockRows = 256;
// Chance makes runs of a few dozen. Only keys chosen to collide make longer ones.
constexpr size_t kLongestRun = 512;

[[noreturn]] void refuse() { throw std::invalid_argument("invalid model: a look-up is malformed"); }

uint64_t key_of(double code) {
  return code >= 0 && code < kCodeLimit ? static_cast<uint32_t>(code) + uint64_t{1} : 0;
}

}  // namespace

Lookups::Index::Index(LookupTable source)
    : columns(std::move(source.columns)),
      values(std::move(source.values)),
      width(values.size() / (source.keys.size() + 1)),
      shift(63 - bit_width(source.keys.size())) {
  const std::vector<uint64_t>& keys = source.keys;
  if (width == 0 || width * (keys.size() + 1) != values.size()) refuse();
  if (std::adjacent_find(keys.begin(), keys.end(), std::greater_equal()) != keys.end()) refuse();
  slots.resize(size_t{1} << (64 - shift));
  for (size_t row = 1; row <= keys.size(); ++row) {
    size_t slot = first_slot(keys[row - 1]);
    for (size_t run = 0; slots[slot].row != 0; slot = (slot + 1) & (slots.size() - 1)) {
      if (++run > kLongestRun) refuse();
    }
    slots[slot] = {keys[row - 1], row};
  }
}

const float* Lookups::Index::find(uint64_t key) const {
  size_t slot = first_slot(key);
  while (slots[slot].key != key && slots[slot].row != 0) slot = (slot + 1) & (slots.size() - 1);
  return &values[slots[slot].row * width];
}

Lookups::Lookups(std::vector<LookupTable> tables, size_t column_count)
    : column_count_(column_count) {
  for (LookupTable& table : tables) {
    if (table.columns.empty() || table.columns.size() > 2) refuse();
    if (std::max(table.columns.front(), table.columns.back()) >= column_count) refuse();
    width_ += indexes_.emplace_back(std::move(table)).width;
  }
}

std::vector<std::vector<uint32_t>> Lookups::feature_sources() const {
  std::vector<std::vector<uint32_t>> sources;
  for (uint32_t column = 0; column < column_count_; ++column) sources.push_back({column});
  for (const Index& index : indexes_) sources.insert(sources.end(), index.width, index.columns);
  return sources;
}

void Lookups::complete(double* row) const {
  double* next = row + column_count_;
  for (const Index& index : indexes_) {
    uint64_t key = 0;
    for (const uint32_t column : index.columns) key = key << 32 | key_of(row[column]);
    next = std::copy_n(index.find(key), index.width, next);
  }
}

void Lookups::write(const Table& table, size_t begin, size_t end, float* out, size_t stride) const {
  for (const Index& index : indexes_) {
    for (size_t first = begin; first < end; first += kBlockRows) {
      const size_t count = std::min(kBlockRows, end - first);
      uint64_t keys[kBlockRows] = {};
      for (const uint32_t column : index.columns) {
        double codes[kBlockRows];
        table.columns[column].read(first, count, codes);
        for (size_t i = 0; i < count; ++i) keys[i] = keys[i] << 32 | key_of(codes[i]);
      }
      for (size_t i = 0; i < count; ++i)
        __builtin_prefetch(&index.slots[index.first_slot(keys[i])]);
      for (size_t i = 0; i < count; ++i) {
        const float* values = index.find(keys[i]);
        for (size_t k = 0; k < index.width; ++k) out[k * stride + first - begin + i] = values[k];
      }
    }
    out += index.width * stride;
  }
}

CompletedRows::CompletedRows(const Lookups& lookups, const Table& table, size_t most_rows)
    : lookups_(lookups), source_(table), most_rows_(std::min(most_rows, table.rows)) {
  if (lookups.width() == 0) return;
  values_ = Buffer<float>(lookups.width() * most_rows_);
  completed_ = table;
  for (size_t k = 0; k < lookups.width(); ++k) {
    const auto* data = reinterpret_cast<const char*>(&values_[k * most_rows_]);
    completed_.columns.push_back({data, sizeof(float), NumberType::kFloat32});
  }
}

const Table& CompletedRows::view(size_t begin, size_t end) {
  if (lookups_.width() == 0) return source_;
  lookups_.write(source_, begin, end, values_.data(), most_rows_);
  for (size_t k = source_.columns.size(); k < completed_.columns.size(); ++k) {
    completed_.columns[k].first_row = begin;
  }
  return completed_;
}

}  // namespace hornbeam
