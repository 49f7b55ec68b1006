// Finds a node's best split in its histogram.
#pragma once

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
  // The score that a split must beat to be better than none, rounding errors aside.
  double score_to_beat(Sums sums, Bounds bounds) const;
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
  double score = -kInfinity;  // of both children together
  Sums left;
  BinTest test;

  bool exists() const { return left.count > 0; }
  // Ties go to the lowest feature.
  bool loses_to(double other_score, size_t feature) const {
    return other_score > score || (other_score == score && exists() && feature < test.feature);
  }
};

// One feature of one node.
struct SplitQuery {
  const Objective& objective;
  uint32_t feature;
  const FeatureBins& bins;
  CellSpan cells;
  Bounds bounds;
  int direction;
};

// One thread's working memory.
class alignas(64) SplitFinder {
 public:
  // Replaces `best` if this feature can split the node better.
  void improve(const SplitQuery& query, Candidate& best);

 private:
  void improve_by_set(const SplitQuery& query, Candidate& best);
  void order_categories(const Objective& objective, CellSpan cells);

  std::vector<Cell> groups_, ordered_;
  std::vector<uint64_t> keys_, spare_keys_;
};

}  // namespace hornbeam
