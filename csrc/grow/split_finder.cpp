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

// The score of both sides together, if their leaf values may be what they would be. Missing values
// have no place in the order, so a cut that parts only them is free of it.
double score_of_cut(const SplitQuery& query, Sums left, Sums right, bool parts_only_missing) {
  const Objective& objective = query.objective;
  if (query.direction != 0 || !query.bounds.are_open()) {
    const double step =
        query.bounds.clamp(objective.step(right)) - query.bounds.clamp(objective.step(left));
    if (step == 0 || (step * query.direction < 0 && !parts_only_missing)) return -kInfinity;
  }
  return objective.score(left, query.bounds) + objective.score(right, query.bounds);
}

// Like scan_cuts, for leaf values that are bounded or must be in order.
Cut scan_constrained_cuts(const SplitQuery& query, CellSpan cells, size_t begin, size_t end,
                          Sums moved) {
  Cut best;
  for (size_t index = begin; index < end; ++index) {
    const Sums left = cells[index].sums - moved, right = cells[cells.size - 1].sums - left;
    const double score = score_of_cut(query, left, right, index + 1 == cells.size);
    if (score > best.score) best = {score, index};
  }
  return best;
}

// What one cut gains with missing values on their better side, and whether that is the left.
std::pair<double, bool> rise_of_cut(const SplitQuery& query, CellSpan cells, size_t index) {
  const Objective& objective = query.objective;
  const auto rise_with = [&](Sums left) {
    const Sums right = cells[cells.size - 1].sums - left;
    if (!objective.allows_leaf(left) || !objective.allows_leaf(right)) return 0.0;
    return query.rise_to(score_of_cut(query, left, right, index + 1 == cells.size));
  };
  const double with_missing = rise_with(cells[index].sums);
  if (cells[0].bin != 0) return {with_missing, false};
  const double without = rise_with(cells[index].sums - cells[0].sums);
  return {std::max(with_missing, without), with_missing > without};
}

Candidate threshold_candidate(const SplitQuery& query, CellSpan cells, size_t index,
                              bool missing_left, int64_t last_left_bin) {
  const bool saw_missing = cells[0].bin == 0, parts_only_missing = index + 1 == cells.size;
  const auto last_left =
      static_cast<uint32_t>(parts_only_missing ? query.bins.bin_count - 1 : last_left_bin);
  const Sums left = cells[index].sums - (saw_missing && !missing_left ? cells[0].sums : Sums{});
  const int direction = parts_only_missing ? 0 : query.direction;
  return {0, 0, left, {query.feature, saw_missing, missing_left, last_left, {}, {}, direction}};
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

void improve_by_threshold(const SplitQuery& query, CellSpan cells, double handicap,
                          Candidate& best) {
  const bool saw_missing = cells[0].bin == 0;
  for (const bool missing_left : {false, true}) {
    if (missing_left && !saw_missing) break;
    const Sums moved = saw_missing && !missing_left ? cells[0].sums : Sums{};
    const Cut cut = best_cut(query, cells, saw_missing, moved);
    const double rise = query.rise_to(cut.score);
    if (!best.loses_to(rise * handicap, query.feature)) continue;
    // The threshold goes midway across any bins that are empty in this node.
    const int64_t next =
        cells[std::min(cut.index + 1, cells.size - 1)].bin - query.thresholds.stride;
    best = threshold_candidate(query, cells, cut.index, missing_left,
                               (cells[cut.index].bin + next) / 2);
    best.rise = rise;
    best.merit = rise * handicap;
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

void SplitFinder::improve(const SplitQuery& query, double handicap, Candidate& best) {
  if (query.cells.size < 2) return;
  if (query.bins.categorical) return improve_by_set(query, handicap, best);
  improve_by_threshold(query, coarsen(query), handicap, best);
}

// Merges the bins between the allowed thresholds. The sums are cumulative, so the last one serves.
CellSpan SplitFinder::coarsen(const SplitQuery& query) {
  const CellSpan cells = query.cells;
  const Thresholds thresholds = query.thresholds;
  if (thresholds.stride == 1) return cells;
  if (ordered_.size() < cells.size) ordered_.resize(cells.size);
  Cell* merged = ordered_.data();
  const Cell *cell = cells.cells, *const end = cell + cells.size;
  if (cell->bin == 0) *merged++ = *cell++;
  while (cell < end) {
    // Bins rise by at least one, so the last of this stretch is no further than this.
    const int64_t last = thresholds.from(cell->bin);
    for (size_t span = static_cast<size_t>(std::min(last - cell->bin + 1, end - cell)); span > 1;) {
      const size_t half = span / 2;
      cell += cell[half].bin <= last ? half : 0;
      span -= half;
    }
    *merged++ = {cell++->sums, last};
  }
  return {ordered_.data(), static_cast<size_t>(merged - ordered_.data())};
}

Candidate SplitFinder::split_at(const SplitQuery& query, uint32_t last_left_bin) {
  const CellSpan cells = query.cells;
  Candidate found;
  if (query.bins.categorical) {
    improve(query, 1, found);
    return found;
  }
  size_t count = 0;
  while (count < cells.size && cells[count].bin <= last_left_bin) ++count;
  if (count == 0 || cells[count - 1].bin == 0) return found;
  const auto [rise, missing_left] = rise_of_cut(query, cells, count - 1);
  if (rise > 0) found = threshold_candidate(query, cells, count - 1, missing_left, last_left_bin);
  found.rise = rise;
  return found;
}

void SplitFinder::begin_level(const FeatureBins& bins, Thresholds thresholds) {
  level_rises_.assign(bins.categorical ? 1 : thresholds.number(bins.bin_count - 1) + 1, 0);
}

void SplitFinder::add_to_level(const SplitQuery& query) {
  if (query.cells.size < 2) return;
  if (query.bins.categorical) {
    level_rises_[0] += split_at(query, 0).rise;
    return;
  }
  const CellSpan cells = coarsen(query);
  for (size_t index = cells[0].bin == 0; index < cells.size; ++index) {
    const double rise = rise_of_cut(query, cells, index).first;
    if (rise == 0) continue;
    // Every threshold up to the next occupied bin makes the same cut.
    const size_t end = index + 1 < cells.size ? query.thresholds.number(cells[index + 1].bin)
                                              : level_rises_.size();
    for (size_t at = query.thresholds.number(cells[index].bin); at < end; ++at)
      level_rises_[at] += rise;
  }
}

std::pair<double, uint32_t> SplitFinder::best_of_level(Thresholds thresholds) const {
  const auto best = std::max_element(level_rises_.begin(), level_rises_.end());
  const int64_t last_left_bin =
      (best - level_rises_.begin() + 1) * thresholds.stride - 1 - thresholds.phase;
  return {*best, static_cast<uint32_t>(last_left_bin)};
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

void SplitFinder::improve_by_set(const SplitQuery& query, double handicap, Candidate& best) {
  order_categories(query.objective, query.cells);
  const Cut cut = best_cut(query, {ordered_.data(), ordered_.size()}, 0, {});
  const double rise = query.rise_to(cut.score);
  if (!best.loses_to(rise * handicap, query.feature)) return;
  const std::vector<uint32_t> no_bins(divide_up(query.bins.bin_count, 32));
  BinTest test{query.feature, false, false, 0, no_bins, no_bins};
  for (size_t i = 0; i < ordered_.size(); ++i) {
    const auto bin = static_cast<size_t>(ordered_[i].bin);
    (i <= cut.index ? test.left_bins : test.right_bins)[bin / 32] |= uint32_t{1} << bin % 32;
  }
  test.saw_missing = (test.left_bins[0] | test.right_bins[0]) & 1;
  test.missing_left = test.left_bins[0] & 1;
  best = {rise, rise * handicap, ordered_[cut.index].sums, std::move(test)};
}

}  // namespace hornbeam
