// Shares the building of a node's sums between threads: by rows if it is large, else by features.
#pragma once

#include "grow/accumulator.hpp"

namespace hornbeam {

class HistogramBuilder {
 public:
  HistogramBuilder(const BinnedTable& table, const FixedGradients& gradients,
                   const Partition& partition, size_t threads);

  // A node is built in three stages: begin(), add_shard() for each shard, and then
  // visit_group() for each group of features. The last two may each run on many threads.
  void begin(size_t node, size_t rows);
  void add_shard(size_t shard, size_t worker);
  size_t group_count() const { return groups_.size(); }

  // Calls visit(feature, dense cells), which must leave the cells zeroed.
  template <class Visitor>
  void visit_group(size_t index, size_t worker, const Visitor& visit) {
    const Group group = groups_[index];
    if (group.count == 0) return visit(group.first, sum_word_feature(group.first, worker));
    Cell* dense = sum_byte_features(group, worker);
    for (size_t i = 0; i < group.count; ++i) {
      visit(table_.byte_features()[group.first + i], dense + i * Accumulator::kFeatureStride);
    }
  }

 private:
  // `count` byte features from position `first`, or with a count of 0, word feature `first`.
  struct Group {
    uint32_t first, count;
  };

  struct Worker {
    Accumulator all_features, one_group;
    Buffer<Cell> word_cells;
  };

  Cell* sum_byte_features(Group group, size_t worker);
  Cell* sum_word_feature(size_t feature, size_t worker);

  const BinnedTable& table_;
  const FixedGradients& gradients_;
  const Partition& partition_;
  std::vector<Group> groups_;
  std::vector<Worker> workers_;
  size_t node_ = 0;
  bool by_rows_ = false;
};

}  // namespace hornbeam
