// The linear transform: weighted sums of standardised columns.
#pragma once

#include "transform/transform.hpp"

namespace hornbeam {

class Linear : public ColumnTransform {
 public:
  explicit Linear(TransformReader& reader);

  void compute_row(const double* row, double* out) const override;
  void compute_rows(const Table& table, size_t begin, size_t count, double* out,
                    size_t stride) const override;

  bool has_terms() const override { return true; }
  double term(size_t feature, size_t input, double value) const override;

 private:
  // Clips a value to the range of training, and standardises it. A missing value becomes 0.
  double standardised(size_t input, double value) const;

  const double* scaling_;  // for each input: its lowest and highest value, a factor and a centre
  const double* weights_;  // for each input, and then each feature
};

}  // namespace hornbeam
