// What a split is worth, and which splits of a node are allowed.
#pragma once

#include <cmath>
#include <utility>

#include "bin/binning.hpp"
#include "grow/bin_test.hpp"
#include "grow/constraints.hpp"
#include "grow/histogram.hpp"
#include "grow/settings.hpp"

namespace hornbeam {

// The settings that judge a split, in the integer units of this tree's gradients and hessians.
struct Objective {
  Objective(const GrowthSettings& settings, double gradient_scale, double hessian_scale);

  // The best leaf value for these rows, and twice the loss that it removes.
  double step(Sums sums) const;
  double score(Sums sums, Bounds bounds) const;
  // A rise in score as a gain in the loss's own units.
  double gain(double rise) const { return rise / 2 / gradient_unit * hessian_unit / gradient_unit; }

  bool allows_leaf(Sums sums) const {
    return sums.count >= least_count && sums.hessian >= least_hessian;
  }
  bool allows_split(Sums sums) const {
    return sums.count / 2 >= least_count && sums.hessian / 2 >= least_hessian;
  }

  double gradient_unit, hessian_unit, lambda, alpha;
  int64_t least_count, least_hessian, least_category_count;
};

struct Candidate {
  double rise = 0;   // in score, from the node to its children
  double merit = 0;  // the rise, times the feature's handicap
  Sums left;
  BinTest test;

  bool exists() const { return left.count > 0; }
  // Ties go to the lowest feature.
  bool loses_to(double other_merit, size_t feature) const {
    return other_merit > merit || (other_merit == merit && exists() && feature < test.feature);
  }
};

// The bins that may be the last on the left: one in every `stride`, which is a power of two.
struct Thresholds {
  int64_t stride = 1, phase = 0;

  // The first of them from this bin up, and its number among them.
  int64_t from(int64_t bin) const { return ((bin + phase) | (stride - 1)) - phase; }
  size_t number(int64_t bin) const {
    return static_cast<size_t>(bin + phase) >> __builtin_ctzll(static_cast<uint64_t>(stride));
  }
};

// One feature of one node.
struct SplitQuery {
  const Objective& objective;
  uint32_t feature;
  const FeatureBins& bins;
  CellSpan cells;
  double own_score;
  Bounds bounds;
  int direction;
  Thresholds thresholds;

  // 0 unless the children beat the node by more than a rounding error.
  double rise_to(double score) const {
    return score > own_score + std::abs(own_score) * 0x1p-48 ? score - own_score : 0;
  }
  // The score of both sides together, if their leaf values may be what they would be. Missing
  // values have no place in the order, so a cut that parts only them is free of it.
  double score_of_cut(Sums left, Sums right, bool parts_only_missing) const;
  // The split after cell `index` of `merged`, which are the cells between the allowed thresholds.
  Candidate threshold_candidate(CellSpan merged, size_t index, bool missing_left,
                                int64_t last_left_bin) const;
};

}  // namespace hornbeam
