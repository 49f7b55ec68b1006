// A model as the C library holds it: all that its file says about scoring.
#pragma once

#include "runtime/labels.hpp"
#include "score/scorer.hpp"

namespace hornbeam {

struct ModelColumn {
  std::string name;
  uint8_t kind;  // a hornbeam_kind
  Categories categories;
};

class Model {
 public:
  // Throws std::invalid_argument unless `content` is a sound model file.
  explicit Model(std::string_view content);

  size_t margin_count() const { return scorer_->forest().output_count(); }

  // For rows of double or of float. Throws std::invalid_argument for a bad code or offset.
  template <class Number>
  void score(const Number* rows, const double* offsets, size_t row_count, const Link& applied,
             double* out) const;

  std::vector<ModelColumn> columns;
  std::vector<Label> classes;
  Link link;
  double decision_threshold;
  bool needs_offset;
  std::vector<Label> offset_columns;  // at most one

 private:
  template <class Number>
  void check_codes(const Number* rows, size_t row_count) const;
  void check_offsets(const double* offsets, size_t row_count) const;

  std::vector<size_t> checked_columns_;  // those that take only the codes of their labels
  std::optional<Scorer> scorer_;
};

}  // namespace hornbeam
