// Which rows are in which node.
#pragma once

#include <vector>

#include "bin/binned_table.hpp"
#include "grow/bin_test.hpp"
#include "support/random.hpp"
#include "support/rows.hpp"

namespace hornbeam {

struct RowSpan {
  const uint32_t* rows;
  size_t count;

  const uint32_t* begin() const { return rows; }
  const uint32_t* end() const { return rows + count; }
};

// Chooses a share of the rows by their positions.
struct RowSample {
  RandomKey key{0};
  double share = 1;
  bool inverted = false;
  const Rows* rows = nullptr;  // needed unless it takes all

  bool takes_all() const { return share >= 1 && !inverted; }
  RowSample complement() const { return {key, share, !inverted, rows}; }
};

// The rows are cut once into shards of neighbours, and each shard is partitioned on its own. So
// threads never exchange rows, and as all sums are integers, the cuts cannot change the model.
class Partition {
 public:
  Partition(const BinnedTable& table, size_t threads);

  size_t shard_count() const { return shard_count_; }
  size_t shard_begin(size_t shard) const { return table_.rows() * shard / shard_count_; }

  // Makes room for nodes 0 up to `count`. The other methods are safe on different shards at once.
  void reserve_nodes(size_t count);

  // Puts the shard's sampled rows into node 0.
  void start(size_t shard, RowSample sample);

  // Divides a node between nodes `left` and `left + 1`. Rows stay in rising order within each.
  void split(size_t shard, size_t node, size_t left, const BinTest& test, size_t worker);

  RowSpan rows(size_t shard, size_t node) const {
    const Range range = ranges_[shard][node];
    return {order_.data() + range.begin, range.end - range.begin};
  }

 private:
  struct Range {
    uint32_t begin, end;
  };

  const BinnedTable& table_;
  size_t shard_count_;
  Buffer<uint32_t> order_;
  std::vector<Buffer<uint32_t>> spares_;
  std::vector<std::vector<Range>> ranges_;
};

}  // namespace hornbeam
