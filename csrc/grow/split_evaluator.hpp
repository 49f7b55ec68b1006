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
struct SplitEvaluator {
  SplitEvaluator(const GrowthSettings& settings, double gradient_scale, double hessian_scale);

  // The best leaf value for these rows, and twice the loss that it removes.
  double leaf_value(GradientSums sums) const;
  double score(GradientSums sums, LeafBounds bounds) const;
  // A rise in score as a gain in the loss's own units.
  double to_loss_units(double gain) const {
    return gain / 2 / gradient_unit * hessian_unit / gradient_unit;
  }

  bool allows_leaf(GradientSums sums) const {
    return sums.count >= min_count && sums.hessian >= min_hessian;
  }
  bool allows_split(GradientSums sums) const {
    return sums.count / 2 >= min_count && sums.hessian / 2 >= min_hessian;
  }

  double gradient_unit, hessian_unit, lambda, alpha;
  int64_t min_count, min_hessian, min_category_count;
};

struct SplitCandidate {
  double gain = 0;        // in score, from the node to its children
  double noisy_gain = 0;  // the rise, times the feature's handicap
  GradientSums left;
  BinTest test;

  bool exists() const { return left.count > 0; }
  // Ties go to the lowest feature.
  bool loses_to(double other_noisy_gain, size_t feature) const {
    return other_noisy_gain > noisy_gain ||
           (other_noisy_gain == noisy_gain && exists() && feature < test.feature);
  }
};

// The bins that may be the last on the left: one in every `stride`, which is a power of two.
struct AllowedThresholds {
  int64_t stride = 1, phase = 0;

  // The first of them from this bin up, and its number among them.
  int64_t from(int64_t bin) const { return ((bin + phase) | (stride - 1)) - phase; }
  size_t number(int64_t bin) const {
    return static_cast<size_t>(bin + phase) >> __builtin_ctzll(static_cast<uint64_t>(stride));
  }
};

// One feature of one node.
struct SplitQuery {
  const SplitEvaluator& evaluator;
  uint32_t feature;
  const FeatureBins& bins;
  HistogramSpan histogram;
  double own_score;
  LeafBounds bounds;
  int direction;
  AllowedThresholds thresholds;

  // 0 unless the children beat the node by more than a rounding error.
  double gain_of(double score) const {
    return score > own_score + std::abs(own_score) * 0x1p-48 ? score - own_score : 0;
  }
  // The score of both sides together, if their leaf values may be what they would be. Missing
  // values have no place in the order, so a cut that parts only them is free of it.
  double children_score(GradientSums left, GradientSums right, bool isolates_missing) const;
  // The split after cell `index` of `merged`, which are the cells between the allowed thresholds.
  SplitCandidate threshold_candidate(HistogramSpan merged, size_t index, bool missing_left,
                                     int64_t last_left_bin) const;
};

}  // namespace hornbeam
