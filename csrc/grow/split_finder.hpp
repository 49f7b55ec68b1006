// Finds a node's best split in its histogram.
#pragma once

#include "bin/binning.hpp"
#include "grow/bin_test.hpp"
#include "grow/histogram.hpp"
#include "grow/settings.hpp"

namespace hornbeam {

// The settings that judge a split, in the integer units of this tree's gradients and hessians.
struct Objective {
  Objective(const GrowthSettings& settings, double gradient_scale, double hessian_scale);

  // Twice the loss that the best leaf value removes from these rows.
  double score(Sums sums) const;
  // The score that a split must beat to be better than none, rounding errors aside.
  double score_to_beat(Sums sums) const;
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
  double score = 0;  // of both children together
  Sums left;
  BinTest test;

  bool exists() const { return left.count > 0; }
  // Ties go to the lowest feature.
  bool loses_to(double other_score, size_t feature) const {
    return other_score > score || (other_score == score && exists() && feature < test.feature);
  }
};

// One thread's working memory.
class alignas(64) SplitFinder {
 public:
  // Replaces `best` if this feature can split the node better.
  void improve(const Objective& objective, const FeatureBins& bins, uint32_t feature,
               CellSpan cells, Candidate& best);

 private:
  void improve_by_set(const Objective& objective, size_t bin_count, uint32_t feature,
                      CellSpan cells, Candidate& best);
  void order_categories(const Objective& objective, CellSpan cells);

  std::vector<Cell> groups_, ordered_;
  std::vector<uint64_t> keys_, spare_keys_;
};

}  // namespace hornbeam
