// Monotone and interaction constraints, as they apply to one node.
#pragma once

#include <algorithm>
#include <vector>

#include "grow/settings.hpp"
#include "support/numbers.hpp"

namespace hornbeam {

// The range of values that the leaves below a node may take.
struct LeafBounds {
  double lowest = -kInfinity, highest = kInfinity;

  bool are_infinite() const { return lowest == -kInfinity && highest == kInfinity; }
  double clamp(double value) const { return std::clamp(value, lowest, highest); }

  // Returns the bounds of the left and the right child, which meet midway between their values if
  // the direction is 1 (rising) or -1 (falling).
  std::pair<LeafBounds, LeafBounds> divide(int direction, double left_value,
                                           double right_value) const;
};

// Tells which features a node may split on. It keeps the interaction groups that hold every feature
// on the path to a node.
class InteractionConstraints {
 public:
  InteractionConstraints() = default;
  explicit InteractionConstraints(const GrowthSettings& settings);

  InteractionConstraints after_split_on(uint32_t feature) const;
  bool allow(uint32_t feature) const {
    return groups_.empty() || !after_split_on(feature).groups_.empty();
  }
  // Sets `allowed` to 1 for each feature that the node may test, and to 0 for the rest.
  void mark_features(std::vector<uint8_t>& allowed) const;

 private:
  std::vector<const FeatureGroup*> groups_;  // empty for no constraint
};

}  // namespace hornbeam
