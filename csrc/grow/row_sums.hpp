// Weighted sums and quantiles of rows, the same on any number of threads and workers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "support/row_shard.hpp"

namespace hornbeam {

// A value, a weight and a group for each of this worker's rows.
struct GroupedValues {
  const double* values;
  const double* weights;  // null for equal weights
  const int32_t* groups;  // null for one group; a row with a negative group is left out
  const RowShard& shard;
  size_t group_count;
};

// Returns each group's sum of value times weight. All are NaN if any term is not finite.
std::vector<double> grouped_sums(const GroupedValues& input, size_t threads);

// Returns each group's weighted quantile, midway between two values where the weight divides
// exactly. An empty group gives 0.
std::vector<double> grouped_quantiles(const GroupedValues& input, double level, size_t threads);

}  // namespace hornbeam
