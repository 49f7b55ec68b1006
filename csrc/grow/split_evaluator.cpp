#include "grow/split_evaluator.hpp"

#include <algorithm>

namespace hornbeam {

SplitEvaluator::SplitEvaluator(const GrowthSettings& settings, double gradient_scale,
                               double hessian_scale)
    : gradient_unit(gradient_scale),
      hessian_unit(hessian_scale),
      // Far above any sum, yet low enough that products stay finite.
      lambda(std::min(settings.reg_lambda * hessian_scale, 0x1p200)),
      alpha(std::min(settings.reg_alpha * gradient_scale, 0x1p200)),
      min_count(settings.min_samples_leaf),
      min_hessian(static_cast<int64_t>(std::clamp(
          std::ceil(settings.min_child_weight * hessian_scale), lambda >= 1 ? 0.0 : 1.0, 0x1p62))),
      min_category_count(settings.min_samples_category) {}

double SplitEvaluator::leaf_value(GradientSums sums) const {
  const auto gradient = static_cast<double>(sums.gradient);
  const double shrunk = std::max(std::abs(gradient) - alpha, 0.0);
  return std::copysign(shrunk, -gradient) / (static_cast<double>(sums.hessian) + lambda);
}

double SplitEvaluator::score(GradientSums sums, LeafBounds bounds) const {
  const auto gradient = static_cast<double>(sums.gradient);
  const double curvature = static_cast<double>(sums.hessian) + lambda;
  const double best = leaf_value(sums), value = bounds.clamp(best);
  if (value < best || value > best) {
    return -(2 * (gradient * value + alpha * std::abs(value)) + curvature * value * value);
  }
  const double shrunk = std::max(std::abs(gradient) - alpha, 0.0);
  return shrunk * shrunk / curvature;
}

double SplitQuery::children_score(GradientSums left, GradientSums right,
                                  bool isolates_missing) const {
  if (direction != 0 || !bounds.are_infinite()) {
    const double step =
        bounds.clamp(evaluator.leaf_value(right)) - bounds.clamp(evaluator.leaf_value(left));
    if (step == 0 || (step * direction < 0 && !isolates_missing)) return -kInfinity;
  }
  return evaluator.score(left, bounds) + evaluator.score(right, bounds);
}

double SplitQuery::point_score(GradientSums left, GradientSums right, bool isolates_missing) const {
  if (direction != 0 || !bounds.are_infinite())
    return children_score(left, right, isolates_missing);
  const auto squared = [&](GradientSums sums) {
    const double shrunk =
        std::max(std::abs(static_cast<double>(sums.gradient)) - evaluator.alpha, 0.0);
    return shrunk * shrunk;
  };
  const double on_left = static_cast<double>(left.hessian) + evaluator.lambda;
  const double on_right = static_cast<double>(right.hessian) + evaluator.lambda;
  return (squared(left) * on_right + squared(right) * on_left) / (on_left * on_right);
}

SplitCandidate SplitQuery::threshold_candidate(HistogramSpan merged, size_t index,
                                               bool missing_left, int64_t last_left_bin) const {
  const bool saw_missing = merged[0].bin == 0, isolates_missing = index + 1 == merged.size;
  const auto last_left =
      static_cast<uint32_t>(isolates_missing ? bins.bin_count - 1 : last_left_bin);
  const GradientSums left =
      merged[index].sums - (saw_missing && !missing_left ? merged[0].sums : GradientSums{});
  const int order = isolates_missing ? 0 : direction;
  return {0, 0, left, {feature, saw_missing, missing_left, last_left, {}, {}, order}};
}

}  // namespace hornbeam
