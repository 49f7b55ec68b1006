// Shares the building of a node's sums between threads: by rows if it is large, else by features.
#pragma once

#include "grow/accumulator.hpp"
#include "grow/shared_sums.hpp"
#include "grow/sparse_accumulator.hpp"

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
    const Group& group = groups_[index];
    Cell* dense = sum_group(group, workers_[worker]);
    for (const Member member : group.members) visit(member.feature, dense + member.first_cell);
  }

  // The same for a team's sums, if they exist, in place of this worker's own.
  template <class Visitor>
  void visit_group(size_t index, size_t worker, const SharedSums& sums, const Histogram* parent,
                   const Visitor& visit) {
    if (!sums.exist()) return visit_group(index, worker, visit);
    Cell* dense = spare_cells(groups_[index], workers_[worker]);
    for (const Member member : groups_[index].members) {
      sums.give(member.feature, parent, dense);
      visit(member.feature, dense);
    }
  }

 private:
  struct Member {
    uint32_t feature;
    size_t first_cell;
  };

  struct Group {
    Storage storage;
    size_t position;  // of the first byte feature, or among the sparse groups
    size_t cell_count;
    std::vector<Member> members;
  };

  struct Worker {
    Accumulator all_features, one_group;
    Buffer<Cell> other_cells;
  };

  void group_byte_features(size_t threads);
  void group_sparse_features();
  static Cell* spare_cells(const Group& group, Worker& worker);
  Cell* sum_group(const Group& group, Worker& worker);
  Cell* sum_byte_features(const Group& group, Accumulator& sums);

  const BinnedTable& table_;
  const FixedGradients& gradients_;
  const Partition& partition_;
  SparseAccumulator sparse_;
  std::vector<Group> groups_;
  std::vector<Worker> workers_;
  size_t node_ = 0;
  bool by_rows_ = false;
};

}  // namespace hornbeam
