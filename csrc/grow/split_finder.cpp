#include "grow/split_finder.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "support/isa.hpp"
#include "support/radix_sort.hpp"

namespace hornbeam {
namespace {

// A place to split a histogram, with the children's score. It puts the bins up to and including
// `index` on the left.
struct SplitPoint {
  double score = -kInfinity;
  size_t index = 0;
};

#define HORNBEAM_KERNEL_FILE "grow/split_finder_kernel.inc"
#include "support/each_isa.inc"

// Finds the best split point as scan_split_points does, for leaf values that are bounded or must be
// in order.
SplitPoint scan_constrained_split_points(const SplitQuery& query, HistogramSpan histogram,
                                         size_t begin, size_t end, GradientSums moved) {
  SplitPoint best;
  for (size_t index = begin; index < end; ++index) {
    const GradientSums left = histogram[index].sums - moved,
                       right = histogram[histogram.size - 1].sums - left;
    const double score = query.children_score(left, right, index + 1 == histogram.size);
    if (score > best.score) best = {score, index};
  }
  return best;
}

// Finds the best split point from `begin` on. `moved`, the missing values if they go right, is
// taken out of every left side. Counts and hessians only rise along the bins, so the points that
// leave enough on both sides are one range.
SplitPoint best_split_point(const SplitQuery& query, HistogramSpan histogram, size_t begin,
                            GradientSums moved) {
  const SplitEvaluator& evaluator = query.evaluator;
  const GradientSums total = histogram[histogram.size - 1].sums;
  size_t end = histogram.size;
  while (begin < end && !evaluator.allows_leaf(histogram[begin].sums - moved)) ++begin;
  while (begin < end && !evaluator.allows_leaf(total + moved - histogram[end - 1].sums)) --end;
  if (begin == end) return {};
  if (query.direction != 0 || !query.bounds.are_infinite()) {
    return scan_constrained_split_points(query, histogram, begin, end, moved);
  }
  return HORNBEAM_KERNEL(scan_split_points)(evaluator, histogram.bins, begin, end, moved, total);
}

void improve_by_threshold(const SplitQuery& query, HistogramSpan histogram, double noise_factor,
                          SplitCandidate& best) {
  const bool saw_missing = histogram[0].bin == 0;
  for (const bool missing_left : {false, true}) {
    if (missing_left && !saw_missing) break;
    const GradientSums moved = saw_missing && !missing_left ? histogram[0].sums : GradientSums{};
    const SplitPoint point = best_split_point(query, histogram, saw_missing, moved);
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

uint32_t ordered_float_key(double value) {
  const auto bits = bit_cast<uint32_t>(static_cast<float>(value));
  return bits >> 31 ? 0 - bits : bits | uint32_t{1} << 31;
}

}  // namespace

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
  if (ordered_.size() < histogram.size) ordered_.resize(histogram.size);
  HistogramBin* merged = ordered_.data();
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
void SplitFinder::order_categories(const SplitEvaluator& evaluator, HistogramSpan histogram) {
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
  ordered_.resize(count);
  GradientSums running;
  for (size_t i = 0; i < count; ++i) {
    const HistogramBin& group = groups_[keys_[i] & UINT32_MAX];
    running = running + group.sums;
    ordered_[i] = {running, group.bin};
  }
}

void SplitFinder::improve_by_set(const SplitQuery& query, double noise_factor,
                                 SplitCandidate& best) {
  order_categories(query.evaluator, query.histogram);
  const SplitPoint point = best_split_point(query, {ordered_.data(), ordered_.size()}, 0, {});
  const double gain = query.gain_of(point.score);
  if (!best.loses_to(gain * noise_factor, query.feature)) return;
  const std::vector<uint32_t> no_bins(divide_up(query.bins.bin_count, 32));
  BinTest test{query.feature, false, false, 0, no_bins, no_bins};
  for (size_t i = 0; i < ordered_.size(); ++i) {
    const auto bin = static_cast<size_t>(ordered_[i].bin);
    (i <= point.index ? test.left_bins : test.right_bins)[bin / 32] |= uint32_t{1} << bin % 32;
  }
  test.saw_missing = (test.left_bins[0] | test.right_bins[0]) & 1;
  test.missing_left = test.left_bins[0] & 1;
  best = {gain, gain * noise_factor, ordered_[point.index].sums, std::move(test)};
}

}  // namespace hornbeam
