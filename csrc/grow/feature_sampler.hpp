// The random choices that narrow the search for a split.
#pragma once

#include "grow/split_evaluator.hpp"
#include "support/random.hpp"

namespace hornbeam {

// The random choices of one tree. A place is a node, or a level of a symmetric tree.
class FeatureSampler {
 public:
  FeatureSampler(const GrowthSettings& settings, const Binning& binning, RandomKey key);

  // Narrows `usable`, which has a 1 for each feature that the constraints allow at the place.
  void sample_features(size_t node_or_level, std::vector<uint8_t>& usable) const;
  AllowedThresholds thresholds(size_t node_or_level, uint32_t feature) const;
  // What the feature's gain counts for when it is compared with the others'.
  double noise_factor(size_t node_or_level, uint32_t feature) const;

 private:
  uint64_t draw(RandomKey key, size_t node_or_level, uint32_t feature) const {
    return key.draw(node_or_level << 32 | feature);
  }

  const GrowthSettings& settings_;
  const Binning& binning_;
  RandomKey key_, threshold_key_, noise_key_;
};

}  // namespace hornbeam
