// Sums a node's sparse features at a cost that follows its entries, not its rows times features.
#pragma once

#include "grow/fixed_gradients.hpp"
#include "grow/histogram.hpp"
#include "grow/row_partitioner.hpp"

namespace hornbeam {

// Sums sparse entries in two passes. They are first scattered to groups of features, so that each
// group is summed within the cache.
class SparseAccumulator {
 public:
  // A range of positions among the table's sparse features.
  struct Group {
    size_t begin, end, bin_count;
  };

  SparseAccumulator(const BinnedTable& table, const FixedGradients& gradients, size_t threads);

  const std::vector<Group>& groups() const { return groups_; }
  // Returns where a feature's bins start among those of its group.
  size_t first_bin(size_t position) const { return places_[position].first_bin; }

  // Starts on a node. It will skip the features that the parent, if one is given, has retired.
  void begin(const Histogram* parent);
  // Lists the rows' entries by group, in the thread's buffer.
  void scatter(RowSpan rows, size_t thread);
  // Adds what all threads scattered to one group into its zeroed bins.
  void sum_group(size_t group, HistogramBin* dense) const;

 private:
  // Where a feature's bins lie: its group, and two positions among that group's bins.
  struct Place {
    uint32_t group, first_bin, zero_bin;
  };

  // One entry of a row, with the two bins of its group that it changes.
  struct Item {
    uint32_t row, bin, zero_bin;
  };

  // The entries that one thread has scattered, and the sums of their rows.
  struct alignas(64) ThreadBuffer {
    std::vector<std::vector<Item>> items;  // for each group
    GradientSums total;
  };

  const BinnedTable& table_;
  const FixedGradients& gradients_;
  std::vector<Group> groups_;
  std::vector<Place> places_;
  std::vector<uint8_t> is_wanted_;  // by position
  std::vector<ThreadBuffer> buffers_;
};

}  // namespace hornbeam
