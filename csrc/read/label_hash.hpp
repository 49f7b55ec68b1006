// The hash by which CatBoost knows a label. Its files hold no labels, but only these.
#pragma once

#include <optional>

#include "read/value.hpp"

namespace hornbeam {

// Returns the low 32 bits, signed, of the label's CityHash64. A whole number counts as its digits,
// and a boolean as 0 or 1. No other number, and no time, is a label.
std::optional<double> label_hash(const Value& value);

}  // namespace hornbeam
