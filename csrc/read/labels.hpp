// The names of columns, categories and classes, as the model file holds them.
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

// Writes a label for a message: text in quotes, and a number bare.
std::string describe(const Label& label);

}  // namespace hornbeam
