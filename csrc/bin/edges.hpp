// Chooses the edges between the bins of a numeric feature.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace hornbeam {

// A feature's distinct values in rising order, with the weight of each.
struct Distribution {
  std::vector<double> values, weights;

  // Adds weight to a value, which need not be present yet.
  void add(double value, double weight);
};

// Finds features' distributions, and keeps its memory from one feature to the next.
class DistributionFinder {
 public:
  // Returns the distribution of the values that are not NaN. Without `weights`, each value weighs
  // 1.
  Distribution& find(const double* values, const double* weights, size_t count);

 private:
  void add_weights(const double* values, const double* weights, size_t count);

  std::vector<uint64_t> keys_, spare_;
  Distribution result_;
};

// Returns edges for at most `max_bins` bins of about equal weight; a value never spans two.
std::vector<double> choose_edges(const Distribution& distribution, size_t max_bins);

}  // namespace hornbeam
