// Lays out the histogram sums of several nodes in one message between workers.
#pragma once

#include <memory>
#include <vector>

#include "bin/binning.hpp"
#include "grow/histogram.hpp"

namespace hornbeam {

// The integers that one allreduce adds up.
using Message = std::vector<int64_t>;

// One node's part of a message, which it keeps alive. It has only the bins of the parent's
// histogram, on which all workers agree, or every bin if `parent` is null. A feature's gradients,
// hessians and counts each lie together, as numbers of a size pack better.
class MessageSlice {
 public:
  // Reserves the slice at the end of the message.
  MessageSlice(const Binning& binning, const Histogram* parent, std::shared_ptr<Message> message);

  // Moves a feature's sums from a dense array into the message, and leaves zeros there. Different
  // features may be written at once.
  void write(uint32_t feature, const Histogram* parent, HistogramBin* dense);
  // Copies a feature's sums from the message into a zeroed dense array.
  void read(uint32_t feature, const Histogram* parent, HistogramBin* dense) const;

 private:
  template <class Visitor>
  void for_each_bin(uint32_t feature, const Histogram* parent, const Visitor& visit) const;

  std::shared_ptr<Message> message_;
  std::vector<size_t> starts_;  // of each feature, and then the slice's end
};

}  // namespace hornbeam
