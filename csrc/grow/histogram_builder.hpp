// Shares the building of a node's sums between threads: by rows if it is large, else by features.
#pragma once

#include "grow/accumulator.hpp"
#include "grow/shared_sums.hpp"
#include "grow/sparse_accumulator.hpp"

namespace hornbeam {

class HistogramBuilder {
 public:
  HistogramBuilder(const BinnedTable& table, const FixedGradients& gradients,
                   const RowPartitioner& partitioner, size_t threads);

  // A node is built in three stages: begin(), add_block() for each block, and then
  // visit_group() for each group of features. The last two may each run on many threads.
  void begin(size_t row_set, size_t rows);
  void add_block(size_t block, size_t thread);
  size_t group_count() const { return groups_.size(); }

  // Calls visit(feature, dense cells), which must leave the cells zeroed.
  template <class Visitor>
  void visit_group(size_t index, size_t thread, const Visitor& visit) {
    const Group& group = groups_[index];
    HistogramBin* dense = sum_group(group, buffers_[thread]);
    for (const Member member : group.members) visit(member.feature, dense + member.first_bin);
  }

  // The same for a team's sums, if they exist, in place of this worker's own.
  template <class Visitor>
  void visit_group(size_t index, size_t thread, const SharedSums& sums, const Histogram* parent,
                   const Visitor& visit) {
    if (!sums.exist()) return visit_group(index, thread, visit);
    HistogramBin* dense = zeroed_bins(groups_[index], buffers_[thread]);
    for (const Member member : groups_[index].members) {
      sums.give(member.feature, parent, dense);
      visit(member.feature, dense);
    }
  }

 private:
  struct Member {
    uint32_t feature;
    size_t first_bin;
  };

  struct Group {
    Storage storage;
    size_t position;  // of the first byte feature, or among the sparse groups
    size_t bin_count;
    std::vector<Member> members;
  };

  struct ThreadBuffer {
    Accumulator all_features, one_group;
    Buffer<HistogramBin> dense;
  };

  void group_byte_features(size_t threads);
  void group_sparse_features();
  static HistogramBin* zeroed_bins(const Group& group, ThreadBuffer& buffer);
  HistogramBin* sum_group(const Group& group, ThreadBuffer& buffer);
  HistogramBin* sum_byte_features(const Group& group, Accumulator& sums);

  const BinnedTable& table_;
  const FixedGradients& gradients_;
  const RowPartitioner& partitioner_;
  SparseAccumulator sparse_;
  std::vector<Group> groups_;
  std::vector<ThreadBuffer> buffers_;
  size_t row_set_ = 0;
  bool by_rows_ = false;
};

}  // namespace hornbeam
