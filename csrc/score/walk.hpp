// The plain tree walk. It defines a forest's meaning: every engine must give its bits.
#pragma once

#include "score/forest.hpp"

namespace hornbeam {

inline bool goes_left(const Tree& tree, const Split& split, double value, double missing_value) {
  value = seen_value(value, split.flags, missing_value);
  if (std::isnan(value)) return split.has(kMissingLeft);
  if (split.has(kCategorical)) return tree.set_contains(split, category_code(value, split.flags));
  return value <= split.threshold;
}

size_t walk_to_leaf(const Forest& forest, const Tree& tree, const double* row);

// Writes the initial margins plus the leaves, added in tree order.
void walk_margins(const Forest& forest, const double* row, double* margins);

}  // namespace hornbeam
