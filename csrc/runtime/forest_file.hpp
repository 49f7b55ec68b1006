// A forest's arrays in the model file; docs/model-file.md describes each.
#pragma once

#include <functional>

#include "score/forest.hpp"
#include "support/named_arrays.hpp"

namespace hornbeam {

// Reads packed arrays, or the plain ones of version 1 and of Python. Throws std::invalid_argument
// unless they make a sound forest.
Forest read_forest(ArrayReader& reader);

// Passes each packed array to `write`. Its bytes last only for that call.
void write_forest(const Forest& forest, const std::function<void(const NamedArray&)>& write);

}  // namespace hornbeam
