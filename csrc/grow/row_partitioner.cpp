#include "grow/row_partitioner.hpp"

#include <algorithm>
#include <numeric>

#include "support/isa.hpp"

namespace hornbeam {
namespace {
#define HORNBEAM_KERNEL_FILE "grow/row_partitioner_kernel.inc"
#include "support/each_isa.inc"

size_t choose_block_count(const BinnedTable& table, size_t threads) {
  // A block's gradients should fit a core's own cache, and be worth handing to a thread.
  constexpr size_t kLargeBlock = 1 << 16, kSmallBlock = 1 << 12, kBlocksPerThread = 32;
  const size_t rows = table.rows(), wanted = round_up(divide_up(rows, kLargeBlock), threads);
  const size_t work = std::max(rows, table.sparse_rows().size() / 16);
  return std::max<size_t>(1,
                          std::min({wanted, work / kSmallBlock, rows, threads * kBlocksPerThread}));
}

}  // namespace

RowPartitioner::RowPartitioner(const BinnedTable& table, size_t threads)
    : table_(table),
      block_count_(choose_block_count(table, threads)),
      order_(table.rows()),
      ranges_(block_count_) {
  for (size_t thread = 0; thread < std::min(threads, block_count_); ++thread) {
    spares_.emplace_back(divide_up(table.rows(), block_count_) + 1);
  }
  reserve_row_sets(1);
}

void RowPartitioner::reserve_row_sets(size_t count) {
  if (count <= ranges_[0].size()) return;
  for (std::vector<Range>& ranges : ranges_) ranges.resize(2 * count);
}

void RowPartitioner::start(size_t block, RowSample sample) {
  const auto begin = static_cast<uint32_t>(block_begin(block));
  const auto end = static_cast<uint32_t>(block_begin(block + 1));
  uint32_t* order = order_.data();
  uint32_t next = begin;
  if (sample.leaf_of_row) {
    for (uint32_t row = begin; row < end; ++row)
      order[next] = row, next += sample.leaf_of_row[row] < 0;
  } else if (sample.share >= 1) {
    std::iota(order + begin, order + end, begin);
    next = end;
  } else {
    const auto limit = static_cast<uint64_t>(sample.share * 0x1p63);
    sample.shard->for_each(begin, end, [&](size_t row, size_t position) {
      order[next] = static_cast<uint32_t>(row);
      next += sample.key.draw(position) >> 1 < limit;
    });
  }
  ranges_[block][0] = {begin, next};
}

void RowPartitioner::split(size_t block, size_t row_set, size_t left, const BinTest& test,
                           size_t thread) {
  const Range range = ranges_[block][row_set];
  const size_t left_rows = HORNBEAM_KERNEL(split_rows)(
      table_, test, order_.data() + range.begin, range.end - range.begin, spares_[thread].data());
  const uint32_t middle = range.begin + static_cast<uint32_t>(left_rows);
  ranges_[block][left] = {range.begin, middle};
  ranges_[block][left + 1] = {middle, range.end};
}

}  // namespace hornbeam
