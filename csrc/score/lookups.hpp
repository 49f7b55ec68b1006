// Features that come from a table, by the codes of one category or of a pair.
#pragma once

#include <vector>

#include "support/buffer.hpp"
#include "support/random.hpp"
#include "support/table.hpp"

namespace hornbeam {

// A key is a code plus 1, or 0 for a missing value. A pair has its first key in the high half.
struct LookupTable {
  std::vector<uint32_t> columns;  // one or two
  std::vector<uint64_t> keys;     // rising
  std::vector<float> values;      // a row for every other key, and then one for each of `keys`
};

// A forest's features are a model's columns, and then the values of each table in turn.
class Lookups {
 public:
  // Throws std::invalid_argument unless the tables are sound.
  Lookups(std::vector<LookupTable> tables, size_t column_count);

  size_t column_count() const { return column_count_; }
  size_t width() const { return width_; }
  // The columns that each feature is made from.
  std::vector<std::vector<uint32_t>> feature_sources() const;

  // Fills in the features that follow the columns of one row.
  void complete(double* row) const;
  // Writes feature k of rows `begin` up to `end` from out[k * stride] on.
  void write(const Table& table, size_t begin, size_t end, float* out, size_t stride) const;

 private:
  struct Slot {
    uint64_t key;
    size_t row;  // 0 in an empty slot
  };

  // Open addressing, at most half full.
  struct Index {
    explicit Index(LookupTable source);
    size_t first_slot(uint64_t key) const { return RandomKey(key).bits() >> shift; }
    const float* find(uint64_t key) const;

    std::vector<uint32_t> columns;
    std::vector<float> values;
    std::vector<Slot> slots;
    size_t width;
    int shift;
  };

  std::vector<Index> indexes_;
  size_t column_count_, width_ = 0;
};

// One thread's view of a table with its look-up features, for one range of rows at a time.
class CompletedRows {
 public:
  CompletedRows(const Lookups& lookups, const Table& table, size_t most_rows);

  // Only rows `begin` up to `end` of the result may be read.
  const Table& view(size_t begin, size_t end);

 private:
  const Lookups& lookups_;
  const Table& source_;
  size_t most_rows_;
  Buffer<float> values_;
  Table completed_;
};

}  // namespace hornbeam
