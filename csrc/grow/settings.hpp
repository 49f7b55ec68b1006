// The parameters that the grower reads; src/hornbeam/params.py defines and checks them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace hornbeam {

using FeatureGroup = std::vector<uint32_t>;  // in rising order

struct GrowthSettings {
  bool fit_least_squares = false;        // choose splits as if every hessian were 1
  size_t max_depth = 0, max_leaves = 0;  // 0 for no limit
  int64_t min_samples_leaf = 1, min_samples_category = 1;
  double min_child_weight = 0;
  double reg_lambda = 0, reg_alpha = 0, reg_gamma = 0;
  double subsample = 1, colsample = 1;
  double split_noise = 0;
  size_t threshold_stride = 1;
  bool symmetric = false;
  bool vector_leaves = false;     // one tree a round for all the outputs
  bool balances_outputs = false;  // whether their gradients may be on unlike scales
  uint64_t seed = 0;
  bool draws_by_path = false;  // whether a node's draws go by its path from the root, or its number
  // Beyond this, a waiting leaf gives up its histogram, and both its children are summed from rows.
  size_t histogram_bytes = size_t{1} << 30;
  std::vector<int8_t> monotone;            // 1, -1 or 0 for each feature; empty for all 0
  std::vector<FeatureGroup> interactions;  // a path keeps within one; empty for no constraint
};

}  // namespace hornbeam
