// Finds the least and the greatest value of each column.
#pragma once

#include <vector>

#include "support/numbers.hpp"
#include "support/table.hpp"

namespace hornbeam {

struct Range {
  double lowest = kInfinity, highest = -kInfinity;
  bool has_missing = false;
};

std::vector<Range> find_ranges(const Table& table, size_t threads);

}  // namespace hornbeam
