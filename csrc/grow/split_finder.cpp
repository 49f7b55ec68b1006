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
  Cut best;
  for (size_t index = begin; index < end; ++index) {
    const Sums left = cells[index].sums - moved, right = cells[cells.size - 1].sums - left;
    const double score = query.score_of_cut(left, right, index + 1 == cells.size);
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
    best = query.threshold_candidate(cells, cut.index, missing_left,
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
    const int64_t reach = std::min<int64_t>(last - cell->bin + 1, end - cell);
    for (size_t span = static_cast<size_t>(reach); span > 1;) {
      const size_t half = span / 2;
      cell += cell[half].bin <= last ? half : 0;
      span -= half;
    }
    *merged++ = {cell++->sums, last};
  }
  return {ordered_.data(), static_cast<size_t>(merged - ordered_.data())};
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
