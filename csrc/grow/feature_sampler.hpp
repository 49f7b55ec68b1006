// Samples the features and thresholds that the search for a split may use.
#pragma once

#include "grow/split_evaluator.hpp"
#include "support/random.hpp"

namespace hornbeam {

// Makes one tree's random draws. They are keyed by the node, or by the level of a symmetric tree.
class FeatureSampler {
 public:
  FeatureSampler(const GrowthSettings& settings, const Binning& binning, RandomKey key);

  // Returns the key of a node's draws, from its parent's key or else from its own number.
  size_t key_of_child(size_t parent_key, size_t side, size_t number) const {
    return settings_.draws_by_path ? RandomKey(parent_key).draw(side) >> 32 : number;
  }
  // Returns whether a node's draws depend on how many nodes were made before it.
  bool depends_on_order() const {
    return !settings_.draws_by_path &&
           (settings_.colsample < 1 || settings_.threshold_stride > 1 || settings_.split_noise > 0);
  }

  // Applies colsample to `usable`, which has a 1 for each feature that the constraints allow.
  void sample_features(size_t node_or_level, std::vector<uint8_t>& usable) const;
  // Draws the thresholds that the feature may split at.
  AllowedThresholds thresholds(size_t node_or_level, uint32_t feature) const;
  // Draws the factor that multiplies the feature's gain when it is compared with the others'.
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
