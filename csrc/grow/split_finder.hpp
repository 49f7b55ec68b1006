// Finds a node's best split in its histogram.
#pragma once

#include "grow/split_evaluator.hpp"

namespace hornbeam {

// Enumerates the splits of one feature at a time. Each thread has its own, for the working memory.
class alignas(64) SplitFinder {
 public:
  // Replaces `best` if this feature can split the node better.
  void improve(const SplitQuery& query, double noise_factor, SplitCandidate& best);

  // Returns the split at a given threshold, if it gains. A category has no threshold, and gets its
  // best.
  SplitCandidate split_at(const SplitQuery& query, uint32_t last_left_bin);

  // These three serve symmetric trees. They add up what each threshold of one feature gains over a
  // level's nodes, and return the best gain with its last left bin.
  void begin_level(const FeatureBins& bins, AllowedThresholds thresholds);
  void add_to_level(const SplitQuery& query);
  std::pair<double, uint32_t> best_of_level(AllowedThresholds thresholds) const;

 private:
  HistogramSpan coarsen(const SplitQuery& query);
  void improve_by_set(const SplitQuery& query, double noise_factor, SplitCandidate& best);
  void order_categories(const SplitEvaluator& evaluator, HistogramSpan histogram);

  std::vector<HistogramBin> groups_, ordered_;
  std::vector<uint64_t> keys_, spare_keys_;
  std::vector<double> level_gains_;
};

}  // namespace hornbeam
