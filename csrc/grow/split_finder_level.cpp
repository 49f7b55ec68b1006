// The search for one threshold that serves all the nodes of a level.
#include <algorithm>

#include "grow/split_finder.hpp"

namespace hornbeam {
namespace {

// Returns a split point's gain with missing values on their better side, and whether that is the
// left.
std::pair<double, bool> gain_at(const SplitQuery& query, HistogramSpan histogram, size_t index) {
  const SplitEvaluator& evaluator = query.evaluator;
  const auto gain_with = [&](GradientSums left) {
    const GradientSums right = histogram[histogram.size - 1].sums - left;
    if (!evaluator.allows_leaf(left) || !evaluator.allows_leaf(right)) return 0.0;
    return query.gain_of(query.children_score(left, right, index + 1 == histogram.size));
  };
  const double with_missing = gain_with(histogram[index].sums);
  if (histogram[0].bin != 0) return {with_missing, false};
  const double without = gain_with(histogram[index].sums - histogram[0].sums);
  return {std::max(with_missing, without), with_missing > without};
}

}  // namespace

SplitCandidate SplitFinder::split_at(const SplitQuery& query, uint32_t last_left_bin) {
  const HistogramSpan histogram = query.histogram;
  SplitCandidate found;
  if (query.bins.categorical) {
    improve(query, 1, found);
    return found;
  }
  size_t count = 0;
  while (count < histogram.size && histogram[count].bin <= last_left_bin) ++count;
  if (count == 0 || histogram[count - 1].bin == 0) return found;
  const auto [gain, missing_left] = gain_at(query, histogram, count - 1);
  if (gain > 0)
    found = query.threshold_candidate(histogram, count - 1, missing_left, last_left_bin);
  found.gain = gain;
  return found;
}

void LevelGains::reset(const FeatureBins& bins, AllowedThresholds allowed) {
  thresholds = allowed;
  gains.assign(bins.categorical ? 1 : thresholds.number(bins.bin_count - 1) + 1, 0);
}

void SplitFinder::add_to_level(const SplitQuery& query, LevelGains& level) {
  if (query.histogram.size < 2) return;
  if (query.bins.categorical) {
    level.gains[0] += split_at(query, 0).gain;
    return;
  }
  const HistogramSpan histogram = coarsen(query);
  for (size_t index = histogram[0].bin == 0; index < histogram.size; ++index) {
    const double gain = gain_at(query, histogram, index).first;
    if (gain == 0) continue;
    // Every threshold up to the next occupied bin makes the same split.
    const size_t end = index + 1 < histogram.size
                           ? query.thresholds.number(histogram[index + 1].bin)
                           : level.gains.size();
    for (size_t at = query.thresholds.number(histogram[index].bin); at < end; ++at)
      level.gains[at] += gain;
  }
}

std::pair<double, uint32_t> LevelGains::best() const {
  const auto best = std::max_element(gains.begin(), gains.end());
  const int64_t last_left_bin =
      (best - gains.begin() + 1) * thresholds.stride - 1 - thresholds.phase;
  return {*best, static_cast<uint32_t>(last_left_bin)};
}

}  // namespace hornbeam
