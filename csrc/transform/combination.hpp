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

  void compute_row(const double* row, double* out) const override;
  void compute_rows(const Table& table, size_t begin, size_t count, double* out,
                    size_t stride) const override;

 private:
  // The file stores these numbers.
  enum Item : uint8_t { kHash, kAbove, kAboveOrMissing, kEqual };

  // Extends each key by the item that its value gives.
  void extend(size_t item, const double* values, size_t count, uint64_t* keys) const;

  const uint8_t* items_;
  const double* operands_;
  const uint8_t* levels_;  // a row for any key that is not listed, and then one for each that is
  KeyIndex<uint64_t> index_;
};

}  // namespace hornbeam
