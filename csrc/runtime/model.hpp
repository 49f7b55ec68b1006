// A model as the C library holds it: ready to check and score rows.
#pragma once

#include "runtime/model_spec.hpp"
#include "score/scorer.hpp"

namespace hornbeam {

class Model : public ModelSpec {
 public:
  // Throws std::invalid_argument unless `content` is a sound model file.
  explicit Model(std::string_view content);

  size_t margin_count() const { return forest->output_count(); }

  // Scores rows of double or of float. Throws std::invalid_argument for a bad code or offset.
  template <class Number>
  void score(const Number* rows, const double* offsets, size_t row_count, const Link& applied,
             double* out) const;

 private:
  template <class Number>
  void check_codes(const Number* rows, size_t row_count) const;
  void check_offsets(const double* offsets, size_t row_count) const;

  std::vector<size_t> checked_columns_;  // those that take only the codes of their labels
  Scorer scorer_;
};

}  // namespace hornbeam
