// Sums a node's sparse features at a cost that follows its entries, not its rows times features.
#pragma once

#include "grow/fixed_gradients.hpp"
#include "grow/histogram.hpp"
#include "grow/row_partitioner.hpp"

namespace hornbeam {

// Entries are first dealt out to groups of features, so that each group is summed within the cache.
class SparseAccumulator {
 public:
  // Positions among the table's sparse features.
  struct Group {
    size_t begin, end, bin_count;
  };

  SparseAccumulator(const BinnedTable& table, const FixedGradients& gradients, size_t threads);

  const std::vector<Group>& groups() const { return groups_; }
  // Where a feature's bins start among the cells of its group.
  size_t first_bin(size_t position) const { return places_[position].first_bin; }

  void clear();
  void scatter(RowSpan rows, size_t thread);
  // Adds what all workers dealt to one group into its zeroed cells.
  void sum_group(size_t group, HistogramBin* dense) const;

 private:
  struct Place {
    uint32_t group, first_bin, zero_bin;
  };

  struct Item {
    uint32_t row, bin, zero_bin;
  };

  struct alignas(64) ThreadBuffer {
    std::vector<std::vector<Item>> items;  // for each group
    GradientSums total;
  };

  const BinnedTable& table_;
  const FixedGradients& gradients_;
  std::vector<Group> groups_;
  std::vector<Place> places_;
  std::vector<ThreadBuffer> buffers_;
};

}  // namespace hornbeam
