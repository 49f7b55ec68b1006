#include "grow/row_sums.hpp"

#include "grow/magnitude.hpp"
#include "support/fixed_point.hpp"
#include "support/thread_pool.hpp"

namespace hornbeam {
namespace {

constexpr size_t kTaskRows = 1 << 14;

}  // namespace

std::vector<double> grouped_sums(const GroupedValues& input, size_t threads) {
  const double largest = measure({input.values, input.weights}, input.shard, threads).largest;
  std::vector<double> result(input.group_count, kNan);
  if (!std::isfinite(largest)) return result;
  const double scale = WideSum::scale_for(largest, input.shard.global_rows);
  const auto term = [&](size_t row) {
    return (input.weights ? input.values[row] * input.weights[row] : input.values[row]) * scale;
  };
  // Each thread's sums must be cleared and merged, which pays only if it has more rows than those.
  threads =
      std::clamp<size_t>(input.shard.local_rows / (input.group_count + kTaskRows), 1, threads);
  std::vector<std::vector<WideSum>> sums(threads, std::vector<WideSum>(input.group_count));
  parallel_ranges(input.shard.local_rows, kTaskRows, threads,
                  [&](size_t begin, size_t end, size_t thread) {
                    if (!input.groups) {
                      WideSum sum;
                      for (size_t row = begin; row < end; ++row) sum.add(term(row));
                      sums[thread][0] += sum;
                      return;
                    }
                    const size_t group_count = input.group_count;
                    for (size_t row = begin; row < end; ++row) {
                      const size_t group = input.group_of(row);
                      if (group < group_count) sums[thread][group].add(term(row));
                    }
                  });
  std::vector<WideSum>& totals = sums[0];
  for (size_t thread = 1; thread < threads; ++thread) {
    for (size_t group = 0; group < totals.size(); ++group) totals[group] += sums[thread][group];
  }
  allreduce_sums(totals, input.shard);
  for (size_t group = 0; group < totals.size(); ++group) {
    result[group] = totals[group].value() / scale;
  }
  return result;
}

}  // namespace hornbeam
