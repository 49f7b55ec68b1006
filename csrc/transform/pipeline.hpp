// From a model's columns to its forest's features: the columns, and then each transform's in turn.
//
// The *inputs* are the features that reading gives: the columns, and then the scores of any text.
#pragma once

#include <algorithm>

#include "support/buffer.hpp"
#include "transform/text.hpp"

namespace hornbeam {

// What a feature is made from.
struct FeatureSource {
  std::vector<uint32_t> columns;
  // If it is a sum of a term for each column: its transform, and its number there.
  const ColumnTransform* sum = nullptr;
  size_t number = 0;
};

class FeaturePipeline {
 public:
  // A text transform, and the position of its first score among the inputs.
  struct Text {
    const TextScore* score;
    size_t column, position;
  };

  // Throws std::invalid_argument unless the transforms suit a model of so many columns.
  FeaturePipeline(TransformList transforms, size_t column_count);

  size_t column_count() const { return column_count_; }
  size_t input_count() const { return input_count_; }
  size_t feature_count() const { return feature_count_; }
  const std::vector<Text>& texts() const { return texts_; }
  // Returns null unless the column is read as text.
  const Text* find_text(size_t column) const {
    const auto is_before = [&](const Text& text) { return text.column < column; };
    const auto found = std::partition_point(texts_.begin(), texts_.end(), is_before);
    return found != texts_.end() && found->column == column ? &*found : nullptr;
  }
  std::vector<FeatureSource> feature_sources() const;

  // Throws std::invalid_argument unless the table has a column for each input.
  void require_inputs(const Table& table) const;

  // Fills in the scores of a column's value among the inputs of one row, if it is read as text.
  void read_text(size_t column, const Value& value, double* row) const {
    if (const Text* text = find_text(column)) text->score->compute(value, row + text->position, 1);
  }
  // Fills in the features that follow the inputs of one row.
  void complete_row(double* row) const;
  // Writes the kth of those for rows `begin` up to `end` from out[k * stride] on. If there are
  // `bytes`, the features that fit one go there in the same way, and the others close ranks.
  void derive(const Table& table, size_t begin, size_t end, double* out, size_t stride,
              uint8_t* bytes = nullptr) const;
  const std::vector<const ColumnTransform*>& column_transforms() const { return others_; }

 private:
  TransformList transforms_;
  std::vector<Text> texts_;  // by rising column
  std::vector<const ColumnTransform*> others_;
  size_t column_count_, input_count_, feature_count_;
};

// One thread's view of a table of inputs with all its features, for one range of rows at a time.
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
  Buffer<uint8_t> bytes_;
  Table completed_;
};

}  // namespace hornbeam
