#include "bin/edges.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/bucketizer.hpp"
#include "support/radix_sort.hpp"

namespace hornbeam {
namespace {

// Returns an edge that is at least `low` and below `high`. Every finite value stays on the finite
// side of an infinity.
double edge_between(double low, double high) {
  if (high == kInfinity) return std::numeric_limits<double>::max();
  const double middle = low / 2 + high / 2;
  return middle >= low && middle < high ? middle : low;
}

// How a feature's bins are divided between its heavy values and the light ones.
struct BinBudget {
  double heavy_limit;  // a value of this weight or more gets a bin to itself
  double light_weight;
  size_t heavy_count;
};

BinBudget find_budget(const std::vector<double>& weights, size_t bins) {
  BinBudget budget{kInfinity, std::accumulate(weights.begin(), weights.end(), 0.0), 0};
  while (true) {
    BinBudget next{budget.light_weight / static_cast<double>(bins - budget.heavy_count), 0, 0};
    for (const double weight : weights) {
      next.heavy_count += weight >= next.heavy_limit;
      next.light_weight += weight >= next.heavy_limit ? 0 : weight;
    }
    if (next.heavy_count <= budget.heavy_count || next.heavy_count >= bins) return budget;
    budget = next;
  }
}

}  // namespace

void Distribution::add(double value, double weight) {
  const auto position = std::lower_bound(values.begin(), values.end(), value) - values.begin();
  if (values.begin() + position == values.end() || values.begin()[position] != value) {
    values.insert(values.begin() + position, value);
    weights.insert(weights.begin() + position, 0);
  }
  weights.begin()[position] += weight;
}

Distribution& DistributionFinder::find(const double* values, const double* weights, size_t count) {
  keys_.resize(count);
  size_t present = 0;
  for (size_t i = 0; i < count; ++i) {
    keys_[present] = ordered_key(values[i]);
    present += !std::isnan(values[i]);
  }
  keys_.resize(present);
  radix_sort(keys_, spare_);
  result_.values.clear();
  result_.weights.clear();
  for (size_t begin = 0, end = 0; begin < present; begin = end) {
    while (end < present && keys_[end] == keys_[begin]) ++end;
    result_.values.push_back(from_ordered_key(keys_[begin]));
    result_.weights.push_back(weights ? 0 : static_cast<double>(end - begin));
  }
  if (weights) add_weights(values, weights, count);
  return result_;
}

void DistributionFinder::add_weights(const double* values, const double* weights, size_t count) {
  std::vector<uint32_t> buckets(count);
  Bucketizer(result_.values).bucketize(values, count, buckets.data());
  for (size_t i = 0; i < count; ++i) {
    if (!std::isnan(values[i])) result_.weights[buckets[i]] += weights[i];
  }
}

std::vector<double> choose_edges(const Distribution& distribution, size_t max_bins) {
  const auto& [values, weights] = distribution;
  std::vector<double> edges;
  if (values.size() <= max_bins) {
    for (size_t i = 1; i < values.size(); ++i) {
      edges.push_back(edge_between(values[i - 1], values[i]));
    }
    return edges;
  }
  BinBudget left = find_budget(weights, max_bins);  // what is not yet in a closed bin
  double filled = 0;
  for (size_t i = 0; i + 1 < values.size() && edges.size() + 1 < max_bins; ++i) {
    const bool heavy = weights[i] >= left.heavy_limit;
    left.heavy_count -= heavy;
    filled += heavy ? 0 : weights[i];
    const double light_bins =
        static_cast<double>(max_bins - edges.size()) - static_cast<double>(left.heavy_count);
    const bool full = (filled + weights[i + 1] / 2) * light_bins > left.light_weight;
    const bool before_heavy = weights[i + 1] >= left.heavy_limit;
    if (!heavy && !((full || before_heavy) && light_bins >= 1)) continue;
    edges.push_back(edge_between(values[i], values[i + 1]));
    left.light_weight -= std::exchange(filled, 0);
  }
  return edges;
}

}  // namespace hornbeam
