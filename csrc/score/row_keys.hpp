// Turns a row into keys of one byte, so that every split becomes the same small comparison.
#pragma once

#include "score/forest.hpp"
#include "score/set_tables.hpp"
#include "support/table.hpp"

namespace hornbeam {

// A number's key is its rank among a run of up to 255 thresholds. A run has two, for the splits
// that send a missing value left and right. After those come the categories' keys, each with the
// answers of eight sets.
class RowKeys {
 public:
  static constexpr size_t kMaxBatchRows = 512;

  // A threshold has a mask of all ones, and a set has the rank 0.
  struct Comparison {
    uint32_t key;
    uint8_t mask, rank;

    bool goes_right(const uint8_t* keys) const { return (keys[key] & mask) > rank; }
  };

  // Both must outlive it.
  RowKeys(const SplitTests& tests, const SetTables& sets);

  size_t count() const { return starts_.back(); }
  size_t number_key_count() const { return starts_[tests_.thresholds.size()]; }

  Comparison comparison_of(const Branch& branch) const {
    const uint32_t input = tests_.input_of_test[branch.test];
    const uint32_t index = branch.test - tests_.inputs[input].first_test;
    if (tests_.is_set(branch.test)) {
      return {starts_[input] + index / 8, static_cast<uint8_t>(1 << index % 8), 0};
    }
    return {starts_[input] + index / kRun * 2 + !branch.missing_left, UINT8_MAX,
            static_cast<uint8_t>(index % kRun)};
  }

  void write(const double* row, uint8_t* keys) const;
  // Writes the keys of one row after those of another.
  void write(const Table& table, size_t first, size_t rows, uint8_t* keys) const;

 private:
  static constexpr uint32_t kRun = 255;

  void write_number(size_t input, double seen, uint32_t bucket, uint8_t* keys) const;
  void write_category(size_t input, double seen, uint8_t* keys) const;

  const SplitTests& tests_;
  const SetTables& sets_;
  std::vector<uint32_t> starts_{0};  // where the keys of each input begin, and then where all end
};

}  // namespace hornbeam
