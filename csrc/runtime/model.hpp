// A model as the C library holds it: ready to check and score rows.
#pragma once

#include "runtime/model_spec.hpp"
#include "score/scorer.hpp"

namespace hornbeam {

// Views rows of double or of float that lie one after another.
template <class Number>
Table view_rows(const Number* rows, size_t row_count, size_t width);

// Its methods throw std::invalid_argument for a bad code or offset.
class Model : public ModelSpec {
 public:
  // Throws std::invalid_argument unless `content` is a sound model file.
  explicit Model(std::string_view content);

  size_t column_count() const { return schema->size(); }
  size_t margin_count() const { return forest->output_count(); }
  const FeaturePipeline& pipeline() const { return scorer_.pipeline(); }

  // Throws std::invalid_argument for a model that reads text, which no encoded row can hold.
  void require_encodable() const;

  // Scores encoded rows of double or of float.
  template <class Number>
  void score(const Number* rows, const double* offsets, size_t row_count, const Link& applied,
             double* out) const;
  // These score the pipeline's inputs, as the schema and the text transforms have read them.
  void score_inputs(const double* row, const double* offsets, const Link& applied,
                    double* out) const;
  void score_inputs(const Table& table, const double* offsets, const Link& applied,
                    double* out) const;

  // Writes the SHAP values of each row, by column and then by margin. Returns the expected margins.
  const std::vector<double>& explain(const double* rows, size_t row_count, double* values) const;
  const std::vector<double>& explain_inputs(const Table& table, double* values) const;

  void intervals(const double* rows, const double* offsets, size_t row_count, double coverage,
                 double* bounds) const;

  void check_offsets(const double* offsets, size_t row_count) const;

  const Link identity;  // for margins

 private:
  template <class Number>
  void check_codes(const Number* rows, size_t row_count) const;

  std::vector<size_t> checked_columns_;  // those that take only the codes of their labels
  Scorer scorer_;
};

}  // namespace hornbeam
