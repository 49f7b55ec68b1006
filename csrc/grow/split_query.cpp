#include "grow/split_query.hpp"

#include <algorithm>

namespace hornbeam {

Objective::Objective(const GrowthSettings& settings, double gradient_scale, double hessian_scale)
    : gradient_unit(gradient_scale),
      hessian_unit(hessian_scale),
      // Far above any sum, yet low enough that products stay finite.
      lambda(std::min(settings.reg_lambda * hessian_scale, 0x1p200)),
      alpha(std::min(settings.reg_alpha * gradient_scale, 0x1p200)),
      least_count(settings.min_samples_leaf),
      least_hessian(static_cast<int64_t>(std::clamp(
          std::ceil(settings.min_child_weight * hessian_scale), lambda >= 1 ? 0.0 : 1.0, 0x1p62))),
      least_category_count(settings.min_samples_category) {}

double Objective::step(Sums sums) const {
  const auto gradient = static_cast<double>(sums.gradient);
  const double shrunk = std::max(std::abs(gradient) - alpha, 0.0);
  return std::copysign(shrunk, -gradient) / (static_cast<double>(sums.hessian) + lambda);
}

double Objective::score(Sums sums, Bounds bounds) const {
  const auto gradient = static_cast<double>(sums.gradient);
  const double curvature = static_cast<double>(sums.hessian) + lambda;
  const double best = step(sums), value = bounds.clamp(best);
  if (value < best || value > best) {
    return -(2 * (gradient * value + alpha * std::abs(value)) + curvature * value * value);
  }
  const double shrunk = std::max(std::abs(gradient) - alpha, 0.0);
  return shrunk * shrunk / curvature;
}

double SplitQuery::score_of_cut(Sums left, Sums right, bool parts_only_missing) const {
  if (direction != 0 || !bounds.are_open()) {
    const double step = bounds.clamp(objective.step(right)) - bounds.clamp(objective.step(left));
    if (step == 0 || (step * direction < 0 && !parts_only_missing)) return -kInfinity;
  }
  return objective.score(left, bounds) + objective.score(right, bounds);
}

Candidate SplitQuery::threshold_candidate(CellSpan merged, size_t index, bool missing_left,
                                          int64_t last_left_bin) const {
  const bool saw_missing = merged[0].bin == 0, parts_only_missing = index + 1 == merged.size;
  const auto last_left =
      static_cast<uint32_t>(parts_only_missing ? bins.bin_count - 1 : last_left_bin);
  const Sums left = merged[index].sums - (saw_missing && !missing_left ? merged[0].sums : Sums{});
  const int order = parts_only_missing ? 0 : direction;
  return {0, 0, left, {feature, saw_missing, missing_left, last_left, {}, {}, order}};
}

}  // namespace hornbeam
