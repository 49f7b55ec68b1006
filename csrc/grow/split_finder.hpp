// Finds a node's best split in its histogram.
#pragma once

#include "grow/split_evaluator.hpp"

namespace hornbeam {

// What each allowed threshold of one feature gains over a level of a symmetric tree.
struct LevelGains {
  void reset(const FeatureBins& bins, AllowedThresholds allowed);
  // Returns the best gain, and its last left bin.
  std::pair<double, uint32_t> best() const;

  AllowedThresholds thresholds;
  std::vector<double> gains;
};

// Enumerates the splits of one feature at a time. Each thread has its own, for the working memory.
class alignas(64) SplitFinder {
 public:
  // Replaces `best` if this feature can split the node better.
  void improve(const SplitQuery& query, double noise_factor, SplitCandidate& best);

  // Returns the split at a given threshold, if it gains. A category has no threshold, and gets its
  // best.
  SplitCandidate split_at(const SplitQuery& query, uint32_t last_left_bin);

  // Adds what each threshold of a feature gains in one node to its gains in the level's others.
  void add_to_level(const SplitQuery& query, LevelGains& level);

 private:
  // A place to split a histogram, with the children's score. It puts the bins up to and including
  // `index` on the left.
  struct SplitPoint {
    double score = -kInfinity;
    size_t index = 0;
  };

  SplitPoint best_split_point(const SplitQuery& query, HistogramSpan histogram, size_t begin,
                              GradientSums moved, double least_gain);
  HistogramSpan coarsen(const SplitQuery& query);
  void improve_by_threshold(const SplitQuery& query, HistogramSpan histogram, double noise_factor,
                            SplitCandidate& best);
  void improve_by_set(const SplitQuery& query, double noise_factor, SplitCandidate& best);
  HistogramSpan order_categories(const SplitEvaluator& evaluator, HistogramSpan histogram);

  std::vector<HistogramBin> groups_, ordered_;
  std::vector<uint64_t> keys_, spare_keys_;
  std::vector<float> excesses_;
};

}  // namespace hornbeam
