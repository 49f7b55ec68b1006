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

Tally tally_rows(Terms terms, size_t rows, size_t threads) {
  std::vector<Tally> tallies(threads);
  parallel_ranges(rows, kTaskRows, threads, [&](size_t begin, size_t end, size_t thread) {
    HORNBEAM_KERNEL(tally_terms)(terms, begin, end, tallies[thread]);
  });
  Tally all;
  for (const Tally& tally : tallies) {
    all.largest_bits = std::max(all.largest_bits, tally.largest_bits);
    all.exponent_sum += tally.exponent_sum;
  }
  return all;
}

}  // namespace

std::vector<Magnitude> measure_each(const std::vector<Terms>& series, const RowShard& shard,
                                    size_t threads) {
  const size_t count = series.size();
  const auto is_all_ones = [](Terms terms) { return !terms.values && !terms.weights; };
  std::vector<Magnitude> magnitudes(count, {1, 1});
  if (shard.global_rows == 0 || std::all_of(series.begin(), series.end(), is_all_ones)) {
    return magnitudes;
  }
  std::vector<int64_t> message(2 * count);
  for (size_t at = 0; at < count; ++at) {
    if (is_all_ones(series[at])) continue;
    const Tally tally = tally_rows(series[at], shard.local_rows, threads);
    message[at] = tally.largest_bits, message[count + at] = tally.exponent_sum;
  }
  shard.allreduce(message.data(), message.size(), count);
  for (size_t at = 0; at < count; ++at) {
    if (is_all_ones(series[at])) continue;
    const int64_t mean_exponent = message[count + at] / static_cast<int64_t>(shard.global_rows);
    magnitudes[at] = {bit_cast<double>(message[at]), 2 * bit_cast<double>(mean_exponent << 52)};
  }
  return magnitudes;
}

size_t count_small(Terms terms, double limit, const RowShard& shard, size_t threads) {
  std::atomic<size_t> count{0};
  parallel_ranges(shard.local_rows, kTaskRows, threads, [&](size_t begin, size_t end, size_t) {
    count += HORNBEAM_KERNEL(count_small_terms)(terms, limit, begin, end);
  });
  return static_cast<size_t>(shard.sum(static_cast<int64_t>(count.load())));
}

}  // namespace hornbeam
