// Finds a node's best split in its histogram.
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
};

// One thread's working memory.
class alignas(64) SplitFinder {
 public:
  // Replaces `best` if this feature can split the node better.
  void improve(const SplitQuery& query, double handicap, Candidate& best);

  // The split at a given threshold, if it gains. A category has no threshold, and gets its best.
  Candidate split_at(const SplitQuery& query, uint32_t last_left_bin);

  // Adds up what each threshold of one feature gains over several nodes, and gives the best.
  void begin_level(const FeatureBins& bins, Thresholds thresholds);
  void add_to_level(const SplitQuery& query);
  std::pair<double, uint32_t> best_of_level(Thresholds thresholds) const;

 private:
  CellSpan coarsen(const SplitQuery& query);
  void improve_by_set(const SplitQuery& query, double handicap, Candidate& best);
  void order_categories(const Objective& objective, CellSpan cells);

  std::vector<Cell> groups_, ordered_;
  std::vector<uint64_t> keys_, spare_keys_;
  std::vector<double> level_rises_;
};

}  // namespace hornbeam
