// The rows from which bin edges are chosen: all of them, or on large data a share keyed by
// position.
#pragma once

#include <cstdint>
#include <vector>

#include "bin/edges.hpp"
#include "support/row_shard.hpp"

namespace hornbeam {

constexpr size_t kExactBins = SIZE_MAX;

struct Sample {
  Sample(const RowShard& shard, const double* row_weights, size_t bin_limit);

  // Returns the sample of a table that holds just the sampled rows, of every batch and worker.
  Sample pooled(size_t count, std::vector<double> all_weights) const;

  double weight_at(size_t index) const { return weights.empty() ? 1 : weights[index]; }
  // Returns how many bins the sample can place for this feature.
  size_t bins_for(const Distribution& distribution) const;

  std::vector<uint32_t> rows;
  // The weights of `rows`, or empty if they are all 1. They are whole numbers, so that their sums
  // are exact in any order.
  std::vector<double> weights;
  double total_weight = 0;
  size_t max_bins;
  bool is_partial;
};

}  // namespace hornbeam
