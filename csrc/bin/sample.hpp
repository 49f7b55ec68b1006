// The rows from which bin edges are chosen: all of them, or on large data a share keyed by
// position.
#pragma once

#include <cstdint>
#include <vector>

#include "bin/edges.hpp"

namespace hornbeam {

class Sample {
 public:
  Sample(size_t row_count, const double* row_weights, size_t max_bins);

  // Whole numbers, so that their sums are exact in any order; 0 outside the sample.
  double weight_of(size_t row) const;

  // How many bins the sample can place for this feature.
  size_t bins_for(const Distribution& distribution) const;

  std::vector<uint32_t> rows;
  std::vector<double> weights;  // of `rows`; empty if they are all 1
  double total_weight = 0;

 private:
  const double* row_weights_;
  size_t max_bins_;
  uint64_t draw_limit_;
  double weight_scale_ = 1;
};

}  // namespace hornbeam
