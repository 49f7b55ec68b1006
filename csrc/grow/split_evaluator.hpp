// Computes the gain of a split, and tells which splits of a node are allowed.
#pragma once

#include <cmath>
#include <utility>

#include "bin/binning.hpp"
#include "grow/bin_test.hpp"
#include "grow/constraints.hpp"
#include "grow/histogram.hpp"
#include "grow/score_bound.hpp"
#include "grow/settings.hpp"

namespace hornbeam {

// Scores leaves under the regularisation and the size limits. It works in the integer units of this
// tree's gradients and hessians.
struct SplitEvaluator {
  SplitEvaluator(const GrowthSettings& settings, double gradient_scale, double hessian_scale);

  // Returns the Newton step for these rows, -G / (H + lambda), with G shrunk by alpha.
  double leaf_value(GradientSums sums) const;
  // Returns twice the loss that the best leaf value within the bounds removes.
  double score(GradientSums sums, LeafBounds bounds) const;
  // Converts a gain in score to the loss's own units.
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

// The best split found so far for a node.
struct SplitCandidate {
  double gain = 0;        // the children's score less the node's
  double noisy_gain = 0;  // times the feature's noise factor; splits are compared by this
  GradientSums left;
  BinTest test;

  bool exists() const { return left.count > 0; }
  // Returns whether the other split is better. Ties go to the lowest feature.
  bool loses_to(double other_noisy_gain, size_t feature) const {
    return other_noisy_gain > noisy_gain ||
           (other_noisy_gain == noisy_gain && exists() && feature < test.feature);
  }
};

// The bins that may be the last on the left: one in every `stride`, which is a power of two.
struct AllowedThresholds {
  int64_t stride = 1, phase = 0;

  // Returns the first allowed bin from this one up.
  int64_t from(int64_t bin) const { return ((bin + phase) | (stride - 1)) - phase; }
  // Returns the number of that bin among the allowed ones.
  size_t number(int64_t bin) const {
    return static_cast<size_t>(bin + phase) >> __builtin_ctzll(static_cast<uint64_t>(stride));
  }
};

// The input of a search for a split: one feature of one node, with its constraints.
struct SplitQuery {
  const SplitEvaluator& evaluator;
  uint32_t feature;
  const FeatureBins& bins;
  HistogramSpan histogram;
  double own_score;
  const ScoreBound& bound;
  LeafBounds bounds;
  int direction;
  AllowedThresholds thresholds;

  // Returns the gain of children with this score: 0 unless they beat the node by more than a
  // rounding error.
  double gain_of(double score) const {
    return score > own_score + std::abs(own_score) * 0x1p-48 ? score - own_score : 0;
  }
  // Returns the score of both children together, or -infinity if the constraints rule out their
  // values. Missing values have no place in the monotone order, so a split that isolates them is
  // free of it.
  double children_score(GradientSums left, GradientSums right, bool isolates_missing) const;
  // Returns the same, but for its rounding: without constraints it takes one division, and is
  // symmetric in the two sides, so that mirrored splits tie exactly.
  double point_score(GradientSums left, GradientSums right, bool isolates_missing) const;
  // Makes the split after bin `index` of `merged`, a histogram coarsened to the allowed thresholds.
  SplitCandidate threshold_candidate(HistogramSpan merged, size_t index, bool missing_left,
                                     int64_t last_left_bin) const;
};

}  // namespace hornbeam
