#include "grow/split_finder.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "support/isa.hpp"
#include "support/radix_sort.hpp"

namespace hornbeam {
namespace {

// The best cut puts the cells up to and including `index` on the left.
struct Cut {
  double score = -kInfinity;
  size_t index = 0;
};

#define HORNBEAM_KERNEL_FILE "grow/split_finder_kernel.inc"
#include "support/each_isa.inc"

// Like scan_cuts, for leaf values that are bounded or must be in order.
Cut scan_constrained_cuts(const SplitQuery& query, CellSpan cells, size_t begin, size_t end,
                          Sums moved) {
  const Objective& objective = query.objective;
  Cut best;
  for (size_t index = begin; index < end; ++index) {
    const Sums left = cells[index].sums - moved, right = cells[cells.size - 1].sums - left;
    const double rise =
        query.bounds.clamp(objective.step(right)) - query.bounds.clamp(objective.step(left));
    // The last cut has only missing values on its right, and they have no place in the order.
    if (rise == 0 || (rise * query.direction < 0 && index + 1 < cells.size)) continue;
    const double score = objective.score(left, query.bounds) + objective.score(right, query.bounds);
    if (score > best.score) best = {score, index};
  }
  return best;
}

// `moved` is taken out of every left side. Counts and hessians only rise along the cells, so the
// cuts that leave enough on both sides are one range.
Cut best_cut(const SplitQuery& query, CellSpan cells, size_t begin, Sums moved) {
  const Objective& objective = query.objective;
  const Sums total = cells[cells.size - 1].sums;
  size_t end = cells.size;
  while (begin < end && !objective.allows_leaf(cells[begin].sums - moved)) ++begin;
  while (begin < end && !objective.allows_leaf(total + moved - cells[end - 1].sums)) --end;
  if (begin == end) return {};
  if (query.direction != 0 || !query.bounds.are_open()) {
    return scan_constrained_cuts(query, cells, begin, end, moved);
  }
  return HORNBEAM_KERNEL(scan_cuts)(objective, cells.cells, begin, end, moved, total);
}

void improve_by_threshold(const SplitQuery& query, Candidate& best) {
  const CellSpan cells = query.cells;
  const bool saw_missing = cells[0].bin == 0;
  for (const bool missing_left : {false, true}) {
    if (missing_left && !saw_missing) break;
    const Sums moved = saw_missing && !missing_left ? cells[0].sums : Sums{};
    const Cut cut = best_cut(query, cells, saw_missing, moved);
    if (!best.loses_to(cut.score, query.feature)) continue;
    const bool parts_only_missing = cut.index + 1 == cells.size;
    // The threshold goes midway across any bins that are empty in this node.
    const auto last_left = static_cast<uint32_t>(
        parts_only_missing ? query.bins.bin_count - 1
                           : (cells[cut.index].bin + cells[cut.index + 1].bin - 1) / 2);
    const int direction = parts_only_missing ? 0 : query.direction;
    best = {cut.score,
            cells[cut.index].sums - moved,
            {query.feature, saw_missing, missing_left, last_left, {}, {}, direction}};
  }
}

uint32_t ordered_float_key(double value) {
  const auto bits = bit_cast<uint32_t>(static_cast<float>(value));
  return bits >> 31 ? 0 - bits : bits | uint32_t{1} << 31;
}

}  // namespace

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

double Objective::score_to_beat(Sums sums, Bounds bounds) const {
  const double own = score(sums, bounds);
  return own + std::abs(own) * 0x1p-48;
}

void SplitFinder::improve(const SplitQuery& query, Candidate& best) {
  if (query.cells.size < 2) return;
  query.bins.categorical ? improve_by_set(query, best) : improve_by_threshold(query, best);
}

// The best set is a prefix of the categories in the order of their mean gradient (Fisher, 1958).
// Categories with too few rows join the missing values, in bin 0.
void SplitFinder::order_categories(const Objective& objective, CellSpan cells) {
  groups_.resize(cells.size + 1);
  Sums before, kept;
  size_t count = 0;
  for (size_t i = 0; i < cells.size; ++i) {
    const Sums own = cells[i].sums - std::exchange(before, cells[i].sums);
    groups_[count] = {own, cells[i].bin};
    count += own.count >= objective.least_category_count && cells[i].bin != 0;
  }
  for (size_t i = 0; i < count; ++i) kept = kept + groups_[i].sums;
  groups_[count] = {before - kept, 0};
  count += before.count > kept.count;

  const auto mean = [](Sums sums) {
    return static_cast<double>(sums.gradient) / (static_cast<double>(sums.hessian) + 1);
  };
  const double centre = mean(before);
  keys_.resize(count);
  for (size_t i = 0; i < count; ++i) {
    keys_[i] = uint64_t{ordered_float_key(mean(groups_[i].sums) - centre)} << 32 | i;
  }
  radix_sort(keys_, spare_keys_, 32);
  ordered_.resize(count);
  Sums running;
  for (size_t i = 0; i < count; ++i) {
    const Cell& group = groups_[keys_[i] & UINT32_MAX];
    running = running + group.sums;
    ordered_[i] = {running, group.bin};
  }
}

void SplitFinder::improve_by_set(const SplitQuery& query, Candidate& best) {
  order_categories(query.objective, query.cells);
  const Cut cut = best_cut(query, {ordered_.data(), ordered_.size()}, 0, {});
  if (!best.loses_to(cut.score, query.feature)) return;
  const std::vector<uint32_t> no_bins(divide_up(query.bins.bin_count, 32));
  BinTest test{query.feature, false, false, 0, no_bins, no_bins};
  for (size_t i = 0; i < ordered_.size(); ++i) {
    const auto bin = static_cast<size_t>(ordered_[i].bin);
    (i <= cut.index ? test.left_bins : test.right_bins)[bin / 32] |= uint32_t{1} << bin % 32;
  }
  test.saw_missing = (test.left_bins[0] | test.right_bins[0]) & 1;
  test.missing_left = test.left_bins[0] & 1;
  best = {cut.score, ordered_[cut.index].sums, std::move(test)};
}

}  // namespace hornbeam
