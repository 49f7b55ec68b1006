// The piecewise transform: a function of one column that is constant between its edges.
#pragma once

#include "transform/transform.hpp"

namespace hornbeam {

// It stands for the steps of an imported pipeline, where they cannot be folded into the splits.
class Piecewise : public ColumnTransform {
 public:
  explicit Piecewise(TransformReader& reader);

  void compute_row(const double* row, double* out) const override;
  void compute_rows(const Table& table, size_t begin, size_t count, double* out,
                    size_t stride) const override;

 private:
  double compute(double value) const;

  uint32_t edge_count_;
  const double* edges_;
  const double* values_;  // up to and at each edge; then above the last; then for a missing value
};

}  // namespace hornbeam
