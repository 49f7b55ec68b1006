// The look-up transform: features that come from a table, by the codes of one category or a pair.
#pragma once

#include "transform/key_index.hpp"
#include "transform/transform.hpp"

namespace hornbeam {

// A key is a code plus 1, or 0 for a missing value. A pair has its first key in the high half.
class Lookup : public ColumnTransform {
 public:
  explicit Lookup(TransformReader& reader);

  void compute_row(const double* row, double* out) const override;
  void compute_rows(const Table& table, size_t begin, size_t count, double* out,
                    size_t stride) const override;

 private:
  const float* values_;  // a row for any key that is not listed, and then one for each that is
  KeyIndex index_;
};

}  // namespace hornbeam
