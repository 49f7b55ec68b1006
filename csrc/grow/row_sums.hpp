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
  const int32_t* groups;  // null for one group
  const RowShard& shard;
  size_t group_count;

  // Returns a row's group. Unless that is below `group_count`, as -1 is not, the row is left out.
  size_t group_of(size_t row) const { return groups ? static_cast<size_t>(groups[row]) : 0; }
};

// Returns each group's sum of value times weight. All are NaN if any term is not finite.
std::vector<double> grouped_sums(const GroupedValues& input, size_t threads);

// Returns each group's weighted quantile, midway between two values where the weight divides
// exactly. An empty group gives 0.
std::vector<double> grouped_quantiles(const GroupedValues& input, double level, size_t threads);

}  // namespace hornbeam
