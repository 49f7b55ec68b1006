// Rows from a row builder, collected to be scored together.
#pragma once

#include "runtime/row_builder.hpp"

namespace hornbeam {

// Its methods throw std::invalid_argument, and then leave it as it was.
class RowBatch {
 public:
  // The model must outlive it.
  explicit RowBatch(const Model& model);

  const Model& model() const { return model_; }
  size_t rows() const { return rows_; }
  // Says why a value may not mean what its sender thinks. It is empty if there is no doubt.
  const std::string& warning() const { return warning_; }

  // One offset serves every margin.
  void add(const RowBuilder& row, const double* offsets, size_t offset_count);

  void score(const Link& applied, double* out) const;
  // Writes the position of each row's likeliest class.
  void classify(int32_t* classes) const;
  // As Model::explain.
  const std::vector<double>& explain(double* values) const;

 private:
  // Refuses a column that no row has given, since a misspelt name would pass for missing values.
  void require_columns() const;
  Table inputs() const;

  const Model& model_;
  size_t rows_ = 0;
  std::vector<double> inputs_, offsets_;
  std::vector<uint8_t> is_given_;
  std::string warning_;
};

}  // namespace hornbeam
