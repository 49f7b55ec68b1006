#include "grow/split_finder.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "support/isa.hpp"
#include "support/radix_sort.hpp"
#include "support/shuffles.hpp"

namespace hornbeam {
namespace {

constexpr size_t kBoundLanes = 8;

#define HORNBEAM_KERNEL_FILE "grow/split_finder_kernel.inc"
#include "support/each_isa.inc"

uint32_t ordered_float_key(double value) {
  const auto bits = bit_cast<uint32_t>(static_cast<float>(value));
  return bits >> 31 ? 0 - bits : bits | uint32_t{1} << 31;
}

}  // namespace

// Finds the best split point from `begin` on, unless its gain is less than `least_gain`. `moved`,
// the missing values if they go right, is taken out of every left side.
SplitFinder::SplitPoint SplitFinder::best_split_point(const SplitQuery& query,
                                                      HistogramSpan histogram, size_t begin,
                                                      GradientSums moved, double least_gain) {
  // Counts and hessians only rise along the bins, so the points that leave enough on both sides are
  // one range.
  const SplitEvaluator& evaluator = query.evaluator;
  const GradientSums total = histogram[histogram.size - 1].sums;
  size_t end = histogram.size;
  while (begin < end && !evaluator.allows_leaf(histogram[begin].sums - moved)) ++begin;
  while (begin < end && !evaluator.allows_leaf(total + moved - histogram[end - 1].sums)) --end;
  if (begin == end) return {};

  const size_t count = end - begin;
  if (excesses_.size() < count + kBoundLanes) excesses_.resize(count + kBoundLanes);
  float *excesses = excesses_.data(), lanes[kBoundLanes];
  const float most = HORNBEAM_KERNEL(bound_excesses)(query.bound, histogram.bins + begin, count,
                                                     moved, excesses, lanes);
  float least = query.bound.least_excess(query.own_score + least_gain);
  SplitPoint best;
  if (most < least) return best;
  const auto score_lane = [&](size_t lane, const float& limit) {
    for (size_t at = lane; at < count; at += kBoundLanes) {
      if (excesses[at] < limit) continue;
      const size_t index = begin + at;
      const GradientSums left = histogram[index].sums - moved;
      const double score = query.point_score(left, total - left, index + 1 == histogram.size);
      if (score > best.score || (score == best.score && index < best.index)) best = {score, index};
      least = std::max(least, query.bound.least_excess(best.score));
      excesses[at] = -1;
    }
  };
  // The point with the highest bound nearly always rules out the rest.
  score_lane(static_cast<size_t>(std::find(lanes, lanes + kBoundLanes, most) - lanes), most);
  for (size_t lane = 0; lane < kBoundLanes; ++lane) {
    if (lanes[lane] >= least) score_lane(lane, least);
  }
  return best;
}

void SplitFinder::improve_by_threshold(const SplitQuery& query, HistogramSpan histogram,
                                       double noise_factor, SplitCandidate& best) {
  const bool saw_missing = histogram[0].bin == 0;
  for (const bool missing_left : {false, true}) {
    if (missing_left && !saw_missing) break;
    const GradientSums moved = saw_missing && !missing_left ? histogram[0].sums : GradientSums{};
    const SplitPoint point =
        best_split_point(query, histogram, saw_missing, moved, best.noisy_gain / noise_factor);
    const double gain = query.gain_of(point.score);
    if (!best.loses_to(gain * noise_factor, query.feature)) continue;
    // The threshold goes midway across any bins that are empty in this node.
    const int64_t next =
        histogram[std::min(point.index + 1, histogram.size - 1)].bin - query.thresholds.stride;
    best = query.threshold_candidate(histogram, point.index, missing_left,
                                     (histogram[point.index].bin + next) / 2);
    best.gain = gain;
    best.noisy_gain = gain * noise_factor;
  }
}

void SplitFinder::improve(const SplitQuery& query, double noise_factor, SplitCandidate& best) {
  if (query.histogram.size < 2) return;
  if (query.bins.categorical) return improve_by_set(query, noise_factor, best);
  improve_by_threshold(query, coarsen(query), noise_factor, best);
}

// Merges the bins between the allowed thresholds. The sums are cumulative, so the last one serves.
HistogramSpan SplitFinder::coarsen(const SplitQuery& query) {
  const HistogramSpan histogram = query.histogram;
  const AllowedThresholds thresholds = query.thresholds;
  if (thresholds.stride == 1) return histogram;
  HistogramBin* merged = room_for(ordered_, histogram.size);
  const HistogramBin *source = histogram.bins, *const end = source + histogram.size;
  if (source->bin == 0) *merged++ = *source++;
  while (source < end) {
    // Bins rise by at least one, so the last of this stretch is no further than this.
    const int64_t last = thresholds.from(source->bin);
    const int64_t reach = std::min<int64_t>(last - source->bin + 1, end - source);
    for (size_t span = static_cast<size_t>(reach); span > 1;) {
      const size_t half = span / 2;
      source += source[half].bin <= last ? half : 0;
      span -= half;
    }
    *merged++ = {source++->sums, last};
  }
  return {ordered_.data(), static_cast<size_t>(merged - ordered_.data())};
}

// Sorts the categories into a cumulative histogram, `ordered_`. The best set is a prefix of the
// categories in the order of their mean gradient (Fisher, 1958). Categories with too few rows join
// the missing values, in bin 0.
HistogramSpan SplitFinder::order_categories(const SplitEvaluator& evaluator,
                                            HistogramSpan histogram) {
  groups_.resize(histogram.size + 1);
  GradientSums before, kept;
  size_t count = 0;
  for (size_t i = 0; i < histogram.size; ++i) {
    const GradientSums own = histogram[i].sums - std::exchange(before, histogram[i].sums);
    groups_[count] = {own, histogram[i].bin};
    count += own.count >= evaluator.min_category_count && histogram[i].bin != 0;
  }
  for (size_t i = 0; i < count; ++i) kept = kept + groups_[i].sums;
  groups_[count] = {before - kept, 0};
  count += before.count > kept.count;

  const auto mean = [](GradientSums sums) {
    return static_cast<double>(sums.gradient) / (static_cast<double>(sums.hessian) + 1);
  };
  const double centre = mean(before);
  keys_.resize(count);
  for (size_t i = 0; i < count; ++i) {
    keys_[i] = uint64_t{ordered_float_key(mean(groups_[i].sums) - centre)} << 32 | i;
  }
  radix_sort(keys_, spare_keys_, 32);
  room_for(ordered_, count);
  GradientSums running;
  for (size_t i = 0; i < count; ++i) {
    const HistogramBin& group = groups_[keys_[i] & UINT32_MAX];
    running = running + group.sums;
    ordered_[i] = {running, group.bin};
  }
  return {ordered_.data(), count};
}

void SplitFinder::improve_by_set(const SplitQuery& query, double noise_factor,
                                 SplitCandidate& best) {
  const HistogramSpan ordered = order_categories(query.evaluator, query.histogram);
  const SplitPoint point = best_split_point(query, ordered, 0, {}, best.noisy_gain / noise_factor);
  const double gain = query.gain_of(point.score);
  if (!best.loses_to(gain * noise_factor, query.feature)) return;
  const std::vector<uint32_t> no_bins(divide_up(query.bins.bin_count, 32));
  BinTest test{query.feature, false, false, 0, no_bins, no_bins};
  for (size_t i = 0; i < ordered.size; ++i) {
    const auto bin = static_cast<size_t>(ordered[i].bin);
    (i <= point.index ? test.left_bins : test.right_bins)[bin / 32] |= uint32_t{1} << bin % 32;
  }
  test.saw_missing = (test.left_bins[0] | test.right_bins[0]) & 1;
  test.missing_left = test.left_bins[0] & 1;
  best = {gain, gain * noise_factor, ordered[point.index].sums, std::move(test)};
}

}  // namespace hornbeam
