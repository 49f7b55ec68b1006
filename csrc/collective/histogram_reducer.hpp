// Adds up a node's histogram over all workers.
#pragma once

#include <unordered_map>

#include "collective/message_slice.hpp"
#include "grow/histogram_builder.hpp"
#include "support/row_shard.hpp"

namespace hornbeam {

// Turns the local sums of a HistogramBuilder into sums over every worker's rows. With one worker
// it hands them straight on. Every worker must make the same calls in the same order.
//
// A message costs far more than its size suggests. So the sums of several nodes can be enqueued
// before they are needed, and flushed in one allreduce.
//
// A node is known by its row set in the partitioner. `parent` is its parent's histogram, which
// tells the bins that can hold rows, or null for all bins.
class HistogramReducer {
 public:
  HistogramReducer(const RowShard& shard, const Binning& binning, HistogramBuilder& builder,
                   size_t threads);

  bool is_distributed() const { return shard_.is_distributed(); }

  // Calls visit(feature, dense bins, thread) with the node's sums over all workers, on up to
  // `threads` threads. `visit` must leave the bins zeroed. Unless it was enqueued and flushed, the
  // node must be the one that the builder holds.
  template <class Visitor>
  void reduce(size_t row_set, const Histogram* parent, size_t threads, const Visitor& visit) {
    if (!is_distributed()) return builder_.visit_features(threads, visit);
    const MessageSlice sums = take_reduced(row_set, parent);
    builder_.visit_given_features(
        threads, [&](uint32_t feature, HistogramBin* dense) { sums.read(feature, parent, dense); },
        visit);
  }

  // Moves the sums of the node that the builder holds into the next message.
  void enqueue(size_t row_set, const Histogram* parent);
  // Returns whether the next message should take more nodes.
  bool has_room() const;
  // Allreduces the enqueued sums, and keeps them for reduce().
  void flush();

  // Drops the sums that were never asked for. Call it between trees.
  void clear();

 private:
  MessageSlice take_reduced(size_t row_set, const Histogram* parent);
  std::shared_ptr<Message> empty_message();

  const RowShard& shard_;
  const Binning& binning_;
  HistogramBuilder& builder_;
  size_t threads_;
  std::unordered_map<size_t, MessageSlice> slices_;  // by row set
  std::shared_ptr<Message> next_message_;            // null while nothing is enqueued
  std::vector<std::shared_ptr<Message>> message_pool_;
};

}  // namespace hornbeam
