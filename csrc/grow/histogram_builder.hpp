// Builds a node's sums from its rows. Threads share a large node by rows, a small one by features.
#pragma once

#include "grow/accumulator.hpp"
#include "grow/sparse_accumulator.hpp"
#include "support/thread_pool.hpp"

namespace hornbeam {

// Sums this worker's rows of one node into dense bins. The stages are begin(), add_block() for each
// block, and visit_features(). The rows are added in add_block() if threads share the node by rows,
// and otherwise in visit_features(). Either way, the inner loop is in accumulator_kernel.inc.
class HistogramBuilder {
 public:
  HistogramBuilder(const BinnedTable& table, const FixedGradients& gradients,
                   const RowPartitioner& partitioner, size_t threads);

  // Starts on a row set of about `rows` rows. `parent` is the histogram that it will be taken from.
  void begin(size_t row_set, size_t rows, const Histogram* parent = nullptr);
  // Takes in one of the partitioner's blocks. Different blocks may be added at once.
  void add_block(size_t block, size_t thread);

  // Returns how many threads are worth calling add_block() on.
  size_t most_threads() const { return std::min(most_threads_, buffers_.size()); }
  // Returns whether add_block() has anything to do.
  bool takes_blocks() const { return by_rows_ || !sparse_.groups().empty(); }

  // Finishes the sums, and calls visit(feature, dense bins, thread) for each feature, on up to
  // `threads` threads. `visit` must leave the bins zeroed.
  template <class Visitor>
  void visit_features(size_t threads, const Visitor& visit) {
    parallel_for(groups_.size(), threads, [&](size_t index, size_t thread) {
      HistogramBin* dense = sum_group(groups_[index], buffers_[thread]);
      for (const Member member : groups_[index].members) {
        visit(member.feature, dense + member.first_bin, thread);
      }
    });
  }

  // Calls `visit` in the same way, but with the sums that fill(feature, zeroed dense bins) gives.
  template <class Fill, class Visitor>
  void visit_given_features(size_t threads, const Fill& fill, const Visitor& visit) {
    parallel_for(groups_.size(), threads, [&](size_t index, size_t thread) {
      HistogramBin* dense = zeroed_bins(groups_[index], buffers_[thread]);
      for (const Member member : groups_[index].members) {
        fill(member.feature, dense);
        visit(member.feature, dense, thread);
      }
    });
  }

 private:
  // A feature, and where its bins start in its group's dense array.
  struct Member {
    uint32_t feature;
    size_t first_bin;
  };

  // Features of one kind of storage that one task sums together.
  struct Group {
    Storage storage;
    size_t position;  // of the first byte feature, or among the sparse groups
    size_t bin_count;
    std::vector<Member> members;
  };

  // One thread's dense sums.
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
  size_t row_set_ = 0, most_threads_ = 1;
  bool by_rows_ = false;  // whether threads share this node by rows, and not by features
};

}  // namespace hornbeam
