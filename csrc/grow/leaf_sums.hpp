// Sums the full-precision gradients, hessians and weights of each leaf's rows.
#pragma once

#include "grow/fixed_gradients.hpp"
#include "grow/row_partitioner.hpp"

namespace hornbeam {

struct LeafRows {
  size_t row_set;
  int64_t count;  // over all workers
};

// The sums over all workers. The gradients and hessians are of one output after another.
struct LeafTotals {
  std::vector<double> gradients, hessians, weights;
};

// `largest` has an item for each output. It also writes each row's leaf, or -1 outside the sample.
LeafTotals sum_leaves(const RowPartitioner& partitioner, const std::vector<LeafRows>& leaves,
                      Gradients gradients, const std::vector<DerivativeBounds>& largest,
                      const RowWeights& weights, size_t threads, int32_t* leaf_of_row);

}  // namespace hornbeam
