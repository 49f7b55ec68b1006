// The search for one threshold that serves all the nodes of a level.
#include <algorithm>

#include "grow/split_finder.hpp"

namespace hornbeam {
namespace {

// What one cut gains with missing values on their better side, and whether that is the left.
std::pair<double, bool> rise_of_cut(const SplitQuery& query, CellSpan cells, size_t index) {
  const Objective& objective = query.objective;
  const auto rise_with = [&](Sums left) {
    const Sums right = cells[cells.size - 1].sums - left;
    if (!objective.allows_leaf(left) || !objective.allows_leaf(right)) return 0.0;
    return query.rise_to(query.score_of_cut(left, right, index + 1 == cells.size));
  };
  const double with_missing = rise_with(cells[index].sums);
  if (cells[0].bin != 0) return {with_missing, false};
  const double without = rise_with(cells[index].sums - cells[0].sums);
  return {std::max(with_missing, without), with_missing > without};
}

}  // namespace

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
  if (rise > 0) found = query.threshold_candidate(cells, count - 1, missing_left, last_left_bin);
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

}  // namespace hornbeam
