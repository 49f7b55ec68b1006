// The arithmetic transform: the difference, sum, ratio or product of two columns.
#pragma once

#include "transform/transform.hpp"

namespace hornbeam {

// It follows IEEE 754, so that a gap, 0 / 0 and inf - inf give a missing value.
class Arithmetic : public ColumnTransform {
 public:
  explicit Arithmetic(TransformReader& reader);

  void compute_row(const double* row, double* out) const override;
  void compute_rows(const Table& table, size_t begin, size_t count, double* out,
                    size_t stride) const override;

 private:
  // The file stores these numbers.
  enum Operation : uint32_t { kDifference, kSum, kRatio, kProduct };

  double compute(double first, double second) const;

  uint32_t operation_;
};

}  // namespace hornbeam
