#include "grow/constraints.hpp"

namespace hornbeam {

std::pair<LeafBounds, LeafBounds> LeafBounds::divide(int direction, double left_value,
                                                     double right_value) const {
  if (direction == 0) return {*this, *this};
  const double middle = clamp(clamp(left_value) / 2 + clamp(right_value) / 2);
  const LeafBounds lower{lowest, middle}, upper{middle, highest};
  return direction > 0 ? std::pair{lower, upper} : std::pair{upper, lower};
}

InteractionConstraints::InteractionConstraints(const GrowthSettings& settings) {
  for (const FeatureGroup& group : settings.interactions) groups_.push_back(&group);
}

InteractionConstraints InteractionConstraints::after_split_on(uint32_t feature) const {
  InteractionConstraints rest;
  for (const FeatureGroup* group : groups_) {
    if (std::binary_search(group->begin(), group->end(), feature)) rest.groups_.push_back(group);
  }
  return rest;
}

void InteractionConstraints::mark_features(std::vector<uint8_t>& allowed) const {
  std::fill(allowed.begin(), allowed.end(), groups_.empty());
  for (const FeatureGroup* group : groups_) {
    for (const uint32_t feature : *group) allowed[feature] = 1;
  }
}

}  // namespace hornbeam
