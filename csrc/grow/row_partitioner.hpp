// Keeps track of which rows are in which node.
#pragma once

#include <vector>

#include "bin/binned_table.hpp"
#include "grow/bin_test.hpp"
#include "support/random.hpp"
#include "support/row_shard.hpp"

namespace hornbeam {

// A view of some row numbers, in rising order.
struct RowSpan {
  const uint32_t* rows;
  size_t count;

  const uint32_t* begin() const { return rows; }
  const uint32_t* end() const { return rows + count; }
};

// Chooses a share of the rows by their positions, or else those that a tree's sample left out.
struct RowSample {
  RandomKey key{0};
  double share = 1;
  const RowShard* shard = nullptr;       // needed for a share below 1
  const int32_t* leaf_of_row = nullptr;  // of that tree

  static RowSample left_out(const int32_t* leaves) { return {RandomKey(0), 1, nullptr, leaves}; }
};

// Divides this worker's rows into numbered row sets, one for each node. The rows are cut once into
// blocks of neighbours, and each block is partitioned on its own. So threads never exchange rows,
// and as all sums are integers, the blocks cannot change the model.
class RowPartitioner {
 public:
  RowPartitioner(const BinnedTable& table, size_t threads);

  size_t block_count() const { return block_count_; }
  size_t block_begin(size_t block) const { return table_.rows() * block / block_count_; }

  // Makes room for row sets 0 up to `count`. The other methods are safe on different blocks at
  // once.
  void reserve_row_sets(size_t count);

  // Puts the block's sampled rows into row set 0.
  void start(size_t block, RowSample sample);

  // Divides a row set between sets `left` and `left + 1`. Rows stay in rising order within each.
  void split(size_t block, size_t row_set, size_t left, const BinTest& test, size_t thread);

  RowSpan rows(size_t block, size_t row_set) const {
    const Range range = ranges_[block][row_set];
    return {order_.data() + range.begin, range.end - range.begin};
  }

 private:
  struct Range {
    uint32_t begin, end;
  };

  const BinnedTable& table_;
  size_t block_count_;
  Buffer<uint32_t> order_;
  std::vector<Buffer<uint32_t>> spares_;
  std::vector<std::vector<Range>> ranges_;
};

}  // namespace hornbeam
