// Adds rows into dense arrays of histogram bins: the hottest loop of training.
#pragma once

#include "grow/fixed_gradients.hpp"
#include "grow/histogram.hpp"
#include "grow/row_partitioner.hpp"

namespace hornbeam {

// Dense sums for neighbouring byte features: those whose bins are stored in one byte. It is all
// zeros between uses. For its packed and wide forms, see fixed_gradients.hpp.
class alignas(64) Accumulator {
 public:
  // A little over 256, so that the features' low bins fall into different cache sets.
  static constexpr size_t kFeatureStride = 264;

  explicit Accumulator(size_t capacity = 0);
  size_t capacity() const { return capacity_; }

  // Adds the rows to `count` byte features, starting from the table's `first`.
  void add(const BinnedTable& table, size_t first, size_t count, const FixedGradients& gradients,
           RowSpan rows);

  // Moves `count` features of `other`, from its `first`, here. Different features of it may move
  // at once; call its mark_empty() when all have gone.
  void take_from(Accumulator& other, size_t first, size_t count);
  void mark_empty();

  // Returns the sums of the first `count` features, which the caller must leave zeroed.
  HistogramBin* finish(size_t count);

 private:
  void unpack(size_t count);

  size_t capacity_;
  Buffer<int64_t> packed_;
  Buffer<HistogramBin> wide_;
  size_t packed_rows_ = 0;
  bool wide_in_use_ = false;
};

// Adds rows to the dense bins of one feature that is stored in 32-bit words.
void add_word_rows(const uint32_t* bins, const FixedGradients& gradients, RowSpan rows,
                   HistogramBin* dense);

}  // namespace hornbeam
