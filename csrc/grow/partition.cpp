#include "grow/partition.hpp"

#include <algorithm>
#include <numeric>

#include "support/isa.hpp"

namespace hornbeam {
namespace {
#define HORNBEAM_KERNEL_FILE "grow/partition_kernel.inc"
#include "support/each_isa.inc"

size_t choose_shard_count(size_t rows, size_t threads) {
  // A shard's gradients should fit a core's own cache, and be worth handing to a thread.
  constexpr size_t kLargeShard = 1 << 16, kSmallShard = 1 << 12, kShardsPerThread = 32;
  const size_t wanted = round_up(divide_up(rows, kLargeShard), threads);
  return std::max<size_t>(1, std::min({wanted, rows / kSmallShard, threads * kShardsPerThread}));
}

}  // namespace

Partition::Partition(const BinnedTable& table, size_t threads)
    : table_(table),
      shard_count_(choose_shard_count(table.rows(), threads)),
      order_(table.rows()),
      ranges_(shard_count_) {
  for (size_t worker = 0; worker < std::min(threads, shard_count_); ++worker) {
    spares_.emplace_back(divide_up(table.rows(), shard_count_) + 1);
  }
  reserve_nodes(1);
}

void Partition::reserve_nodes(size_t count) {
  if (count <= ranges_[0].size()) return;
  for (std::vector<Range>& ranges : ranges_) ranges.resize(2 * count);
}

void Partition::start(size_t shard, RowSample sample) {
  const auto begin = static_cast<uint32_t>(shard_begin(shard));
  const auto end = static_cast<uint32_t>(shard_begin(shard + 1));
  uint32_t* order = order_.data();
  uint32_t next = begin;
  if (sample.takes_all()) {
    std::iota(order + begin, order + end, begin);
    next = end;
  } else {
    const auto limit = static_cast<uint64_t>(sample.share * 0x1p63);
    sample.rows->for_each(begin, end, [&](size_t row, size_t position) {
      order[next] = static_cast<uint32_t>(row);
      next += (sample.key.draw(position) >> 1 < limit) != sample.inverted;
    });
  }
  ranges_[shard][0] = {begin, next};
}

void Partition::split(size_t shard, size_t node, size_t left, const BinTest& test, size_t worker) {
  const Range range = ranges_[shard][node];
  const size_t left_rows = HORNBEAM_KERNEL(split_rows)(
      table_, test, order_.data() + range.begin, range.end - range.begin, spares_[worker].data());
  const uint32_t middle = range.begin + static_cast<uint32_t>(left_rows);
  ranges_[shard][left] = {range.begin, middle};
  ranges_[shard][left + 1] = {middle, range.end};
}

}  // namespace hornbeam
