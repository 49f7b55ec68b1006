// An Arrow record batch, as a model reads it from C.
#pragma once

#include "read/arrow.hpp"
#include "read/drift.hpp"
#include "runtime/model.hpp"

namespace hornbeam {

// Each method throws std::invalid_argument for a batch that the model cannot read.
class RecordBatch {
 public:
  // Finds the model's columns by name. All three must outlive it.
  RecordBatch(const Model& model, const ArrowSchema& type, const ArrowArray& batch);

  size_t rows() const { return rows_; }

  // Writes one row of features after another.
  void encode(double* out) const;
  // Without `offsets`, a model that needs them takes them from the column that training named.
  void score(const double* offsets, const Link& applied, double* out) const;
  std::vector<Finding> check() const;

 private:
  VectorPointer view(size_t position) const;
  void read(size_t column, Stretch rows) const;
  std::vector<double> read_offsets() const;

  const Model& model_;
  const ArrowSchema& type_;
  const ArrowArray& batch_;
  size_t rows_;
  std::vector<ColumnName> names_;
  std::vector<VectorPointer> columns_;  // in the model's order
};

}  // namespace hornbeam
