// The combination transform: features from a table, by a key that is made as CatBoost makes its
// own.
#pragma once

#include "transform/key_index.hpp"
#include "transform/transform.hpp"

namespace hornbeam {

// Each of its columns gives the key one item: a label's hash, or the answer to a test. A feature is
// a level: how many of the trees' thresholds a target statistic is above.
class Combination : public ColumnTransform {
 public:
  explicit Combination(TransformReader& reader);

  void start_row(const double* row, double* out) const override;
  void compute_row(const double* row, double* out) const override;
  void compute_rows(const Table& table, size_t begin, size_t count, double* out,
                    size_t stride) const override {
    look_up(table, begin, count, out, stride);
  }
  bool has_bytes() const override { return true; }
  void compute_bytes(const Table& table, size_t begin, size_t count, uint8_t* out,
                     size_t stride) const override {
    look_up(table, begin, count, out, stride);
  }

  // A key is the sum of its items, each times a factor.
  struct Item {
    // The file stores these numbers.
    enum Kind : uint8_t { kHash, kAbove, kAboveOrMissing, kEqual } kind;
    double operand;
    uint64_t factor;

    // Adds to each key the item that its value gives.
    void extend(const double* values, size_t count, uint64_t* keys) const;
  };

 private:
  template <class Number>
  void look_up(const Table& table, size_t begin, size_t count, Number* out, size_t stride) const;

  std::vector<Item> items_;
  const uint8_t* levels_;  // a row for any key that is not listed, and then one for each that is
  KeyIndex index_;
};

}  // namespace hornbeam
