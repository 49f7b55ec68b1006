// Turns a row into keys of one byte, so that every split becomes the same small comparison.
#pragma once

#include "score/split_tests.hpp"
#include "support/table.hpp"

namespace hornbeam {

// A number's key is its rank among a run of up to 255 thresholds. A run has two, for the splits
// that send a missing value left and right. A category has a key for each set, which is 0 to go
// left. Key 0 is always 0.
class RowKeys {
 public:
  static constexpr size_t kMaxBatchRows = 512;

  // A row goes right when its key is above the rank.
  struct Comparison {
    uint32_t key;
    uint8_t rank;
  };

  explicit RowKeys(const SplitTests& tests);

  size_t count() const { return count_; }
  Comparison comparison_of(const Split& split, SplitTests::Place place) const;

  void write(const double* row, uint8_t* keys) const;
  // Writes the keys of one row after those of another.
  void write(const Table& table, size_t first, size_t rows, uint8_t* keys) const;

 private:
  void write_number(size_t input, double value, uint8_t* keys) const;
  void write_category(size_t input, double value, uint8_t* keys) const;

  const SplitTests& tests_;
  // Where the keys of each input begin, and then where they all end.
  std::vector<uint32_t> number_starts_, category_starts_;
  size_t count_;
};

}  // namespace hornbeam
