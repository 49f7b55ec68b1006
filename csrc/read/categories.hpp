// One column's labels, and the rules by which a value matches one. docs/data.md has them in words.
#pragma once

#include "read/label_index.hpp"
#include "read/labels.hpp"
#include "read/value.hpp"

namespace hornbeam {

// A label's code is its position. NaN stands for a label that is not there.
class Categories {
 public:
  // With `is_partial`, training saw other labels too, so text that nearly matches may be one.
  explicit Categories(std::vector<Label> labels, bool is_partial = false);
  // The indices point into the labels, which a move leaves where they are.
  Categories(Categories&&) = default;

  const std::vector<Label>& labels() const { return labels_; }
  bool is_partial() const { return is_partial_; }
  bool has_duplicates() const { return has_duplicates_; }
  bool has_only_text() const { return text_count_ == labels_.size(); }
  bool could_be_numbers() const { return !has_only_text() || !by_parsed_number_.is_empty(); }

  // These find a label exactly: by how Python prints it, or by its value as a number.
  double code_of(std::string_view text) const { return code_in(by_text_.find(text)); }
  double code_of(double number) const { return code_in(by_number_.find(number)); }

  // Finds the one label that is this text but for spaces around either.
  double code_of_trimmed(std::string_view text) const;

  // Finds the label that a value stands for, in whatever type it has come. Returns nothing if it
  // could stand for several, or is of a type that no label could have come in.
  std::optional<double> match(const Value& value) const;

 private:
  static double code_in(Found found) { return found.count ? found.code : kNan; }

  void index_labels();
  void find_booleans();
  std::optional<double> match_text(std::string_view text) const;
  double match_written_number(std::string_view text, double number) const;
  std::optional<double> match_number(const Value& value) const;

  std::vector<Label> labels_;
  bool is_partial_, has_duplicates_ = false;
  size_t text_count_ = 0;
  TextIndex by_text_;
  TextIndex by_trimmed_text_;  // only the labels that have spaces around them
  NumberIndex by_number_;
  // What a label becomes if it is taken for a number: the text "007", or a very long integer.
  NumberIndex by_parsed_number_;
  // The labels that mean false and true, and whether the column has no others.
  double boolean_codes_[2] = {kNan, kNan};
  bool is_boolean_ = false;
};

}  // namespace hornbeam
