// From a model's columns to its forest's features: the columns, and then each transform's in turn.
#pragma once

#include "support/buffer.hpp"
#include "transform/transform.hpp"

namespace hornbeam {

class FeaturePipeline {
 public:
  // Throws std::invalid_argument unless the transforms suit a model of so many columns.
  FeaturePipeline(TransformList transforms, size_t column_count);

  size_t column_count() const { return column_count_; }
  size_t derived_count() const { return derived_count_; }
  // The columns that each feature is made from.
  std::vector<std::vector<uint32_t>> feature_sources() const;

  // Fills in the derived features, which follow the columns of one row.
  void complete_row(double* row) const;
  // Writes derived feature k of rows `begin` up to `end` from out[k * stride] on.
  void derive(const Table& table, size_t begin, size_t end, double* out, size_t stride) const;

 private:
  TransformList transforms_;
  size_t column_count_, derived_count_ = 0;
};

// One thread's view of a table with its derived features, for one range of rows at a time.
class CompletedRows {
 public:
  CompletedRows(const FeaturePipeline& pipeline, const Table& table, size_t most_rows);

  // Computes rows `begin` up to `end`. Only those of the result may be read.
  const Table& view(size_t begin, size_t end);

 private:
  const FeaturePipeline& pipeline_;
  const Table& source_;
  size_t most_rows_;
  Buffer<double> values_;
  Table completed_;
};

}  // namespace hornbeam
