// The bins' sums for some nodes, added up over a team of workers in one message.
#pragma once

#include <memory>

#include "bin/binning.hpp"
#include "grow/histogram.hpp"
#include "support/row_shard.hpp"

namespace hornbeam {

// One node's part of a message. It has the bins of its parent's histogram, or all if that is null.
// A feature's gradients, hessians and counts each lie together, as numbers of a size pack better.
class SharedSums {
 public:
  using Message = std::vector<int64_t>;

  SharedSums() = default;
  // Makes room at the end of the message.
  SharedSums(const Binning& binning, const Histogram* parent, std::shared_ptr<Message> message);

  bool exist() const { return message_ != nullptr; }

  // Moves a feature's sums out of a dense array, and back. Different features may move at once.
  void take(uint32_t feature, const Histogram* parent, HistogramBin* dense);
  void give(uint32_t feature, const Histogram* parent, HistogramBin* dense) const;

 private:
  template <class Visitor>
  void for_each_bin(uint32_t feature, const Histogram* parent, const Visitor& visit) const;

  std::shared_ptr<Message> message_;
  std::vector<size_t> starts_;
};

}  // namespace hornbeam
