// The plain tree walk. It defines a forest's meaning: every engine must give its bits.
#pragma once

#include "score/forest.hpp"
#include "support/table.hpp"

namespace hornbeam {

// Writes the initial margins plus the leaves, added in tree order, for one row after another.
void walk_margins(const Forest& forest, const Table& table, size_t begin, size_t end,
                  double* margins);

}  // namespace hornbeam
