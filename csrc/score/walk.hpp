// The plain tree walk. It defines a forest's meaning: every engine must give its bits.
#pragma once

#include "score/forest.hpp"

namespace hornbeam {

size_t walk_to_leaf(const Forest& forest, const Tree& tree, const double* row);

// The initial margins plus the leaves, added in tree order.
void walk_margins(const Forest& forest, const double* row, double* margins);

}  // namespace hornbeam
