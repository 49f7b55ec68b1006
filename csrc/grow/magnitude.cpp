#include "grow/magnitude.hpp"

#include <atomic>
#include <cmath>

#include "support/isa.hpp"
#include "support/thread_pool.hpp"

namespace hornbeam {
namespace {

// One thread's running measure. The bits of non-negative doubles order as their values do, with NaN
// above all.
struct alignas(64) Tally {
  int64_t largest_bits = 0, exponent_sum = 0;
};

#define HORNBEAM_KERNEL_FILE "grow/magnitude_kernel.inc"
#include "support/each_isa.inc"

constexpr size_t kTaskRows = 1 << 14;

}  // namespace

Magnitude measure(Terms terms, const RowShard& shard, size_t threads) {
  if (shard.global_rows == 0 || (!terms.values && !terms.weights)) return {1, 1};
  std::vector<Tally> tallies(threads);
  parallel_ranges(shard.local_rows, kTaskRows, threads,
                  [&](size_t begin, size_t end, size_t thread) {
                    HORNBEAM_KERNEL(tally_terms)(terms, begin, end, tallies[thread]);
                  });
  int64_t all[2] = {};
  auto& [largest_bits, exponent_sum] = all;
  for (const Tally& tally : tallies) {
    largest_bits = std::max(largest_bits, tally.largest_bits);
    exponent_sum += tally.exponent_sum;
  }
  shard.allreduce(all, 2, 1);
  const int64_t mean_exponent = exponent_sum / static_cast<int64_t>(shard.global_rows);
  return {bit_cast<double>(largest_bits), 2 * bit_cast<double>(mean_exponent << 52)};
}

size_t count_small(Terms terms, double limit, const RowShard& shard, size_t threads) {
  std::atomic<size_t> count{0};
  parallel_ranges(shard.local_rows, kTaskRows, threads, [&](size_t begin, size_t end, size_t) {
    count += HORNBEAM_KERNEL(count_small_terms)(terms, limit, begin, end);
  });
  return static_cast<size_t>(shard.sum(static_cast<int64_t>(count.load())));
}

}  // namespace hornbeam
