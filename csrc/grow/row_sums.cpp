#include "grow/row_sums.hpp"

#include <algorithm>
#include <numeric>

#include "grow/magnitude.hpp"
#include "support/buffer.hpp"
#include "support/fixed_point.hpp"
#include "support/thread_pool.hpp"

namespace hornbeam {
namespace {

constexpr size_t kTaskRows = 1 << 14;

struct Item {
  double value;
  int64_t weight;
};

bool by_value(const Item& a, const Item& b) { return a.value < b.value; }

int64_t weight_of(const Item* begin, const Item* end) {
  int64_t total = 0;
  for (; begin < end; ++begin) total += begin->weight;
  return total;
}

// Halves the range until one item is left: the first whose cumulative weight reaches the level.
double select_quantile(Item* begin, Item* const last, double level) {
  if (begin == last) return 0;
  double wanted = level * static_cast<double>(weight_of(begin, last));
  for (Item* end = last; end - begin > 1;) {
    Item* middle = begin + (end - begin) / 2;
    std::nth_element(begin, middle, end, by_value);
    const auto below = static_cast<double>(weight_of(begin, middle));
    if (below >= wanted) {
      end = middle;
    } else {
      wanted -= below;
      begin = middle;
    }
  }
  if (static_cast<double>(begin->weight) > wanted || begin + 1 == last) return begin->value;
  return begin->value / 2 + std::min_element(begin + 1, last, by_value)->value / 2;
}

}  // namespace

std::vector<double> grouped_sums(const GroupedValues& input, size_t threads) {
  const double largest = measure({input.values, input.weights}, input.rows, threads).largest;
  std::vector<double> result(input.group_count, kNan);
  if (!std::isfinite(largest)) return result;
  const double scale = fixed_point_scale(largest, WideSum::kTermBits);
  const auto term = [&](size_t row) {
    return (input.weights ? input.values[row] * input.weights[row] : input.values[row]) * scale;
  };
  std::vector<std::vector<WideSum>> sums(threads, std::vector<WideSum>(input.group_count));
  parallel_ranges(input.rows, kTaskRows, threads, [&](size_t begin, size_t end, size_t worker) {
    if (!input.groups) {
      WideSum sum;
      for (size_t row = begin; row < end; ++row) sum.add(term(row));
      sums[worker][0] += sum;
      return;
    }
    for (size_t row = begin; row < end; ++row) {
      if (input.groups[row] >= 0) sums[worker].begin()[input.groups[row]].add(term(row));
    }
  });
  for (size_t group = 0; group < input.group_count; ++group) {
    for (size_t worker = 1; worker < threads; ++worker) sums[0][group] += sums[worker][group];
    result[group] = sums[0][group].value() / scale;
  }
  return result;
}

std::vector<double> grouped_quantiles(const GroupedValues& input, double level, size_t threads) {
  const auto group_of = [&](size_t row) { return input.groups ? input.groups[row] : 0; };
  // The total stays exact as a double.
  const double scale = fixed_point_scale(measure({input.weights}, input.rows, threads).largest,
                                         52 - bit_width(input.rows));
  std::vector<size_t> starts(input.group_count + 1);
  for (size_t row = 0; row < input.rows; ++row) {
    if (group_of(row) >= 0) ++starts.begin()[group_of(row) + 1];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Buffer<Item> items(starts.back());
  std::vector<size_t> next = starts;
  for (size_t row = 0; row < input.rows; ++row) {
    if (group_of(row) < 0) continue;
    const int64_t weight = input.weights ? static_cast<int64_t>(input.weights[row] * scale) : 1;
    items[next.begin()[group_of(row)]++] = {input.values[row], std::max<int64_t>(weight, 1)};
  }
  std::vector<double> result(input.group_count);
  parallel_for(input.group_count, threads, [&](size_t group, size_t) {
    result[group] =
        select_quantile(items.data() + starts[group], items.data() + starts[group + 1], level);
  });
  return result;
}

}  // namespace hornbeam
