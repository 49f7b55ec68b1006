// The names of columns, categories and classes.
#pragma once

#include <optional>

#include "support/named_arrays.hpp"

namespace hornbeam {

struct Label {
  // The file stores these numbers.
  enum Type : uint8_t { kText, kInteger, kFloat, kBoolean };

  std::string text;  // as Python prints it
  Type type;
  std::optional<double> number;  // if it is one, and a double can hold it
};

// Reads the list whose three arrays start with `prefix`.
std::vector<Label> read_labels(ArrayReader& reader, const std::string& prefix);

// One column's labels. A label's code is its position, and NaN stands for any other.
class Categories {
 public:
  explicit Categories(std::vector<Label> labels);

  const std::vector<Label>& labels() const { return labels_; }
  bool has_duplicates() const { return has_duplicates_; }
  double code_of(std::string_view text) const;
  double code_of(double number) const;

 private:
  std::vector<Label> labels_;
  // Codes in the order of their keys: unlike a hash table, no file can make a search slow.
  std::vector<uint32_t> by_text_, by_number_;
  bool has_duplicates_ = false;
};

}  // namespace hornbeam
