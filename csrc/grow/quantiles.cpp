// Finds exact quantiles by counting: each pass fixes the next digit of every group's answer.
// Workers then exchange counts, and never rows.
#include <algorithm>
#include <numeric>

#include "grow/magnitude.hpp"
#include "grow/row_sums.hpp"
#include "support/buffer.hpp"
#include "support/fixed_point.hpp"
#include "support/numbers.hpp"

namespace hornbeam {
namespace {

// The search for the first value whose cumulative weight reaches the level.
struct Search {
  uint64_t key = 0;    // its digits so far
  double wanted = 0;   // the weight still to pass, among the values with those digits
  int64_t weight = 0;  // of those values
};

class QuantileFinder {
 public:
  QuantileFinder(const GroupedValues& input, size_t threads)
      : input_(input),
        searches_(input.group_count),
        candidates_(input.shard.local_rows),
        digit_bits_(input.group_count > 256 ? 4 : 8),
        // The total stays exact as a double.
        scale_(fixed_point_scale(measure({input.weights}, input.shard, threads).largest,
                                 52 - bit_width(input.shard.global_rows))) {
    for (uint32_t row = 0; row < input.shard.local_rows; ++row) {
      candidates_[candidate_count_] = row;
      candidate_count_ += input.group_of(row) < input.group_count;
    }
  }

  std::vector<double> find(double level) {
    for (int shift = 64 - digit_bits_; shift >= 0; shift -= digit_bits_) {
      const std::vector<int64_t> weights = weigh_digits(shift);
      for (size_t group = 0; group < searches_.size(); ++group) {
        choose_digit(&weights[group << digit_bits_], shift, level, searches_[group]);
      }
    }
    std::vector<double> quantiles;
    for (const Search& search : searches_) {
      quantiles.push_back(search.weight ? from_ordered_key(search.key) : 0);
    }
    if (std::any_of(searches_.begin(), searches_.end(), divides_exactly)) move_midway(quantiles);
    return quantiles;
  }

 private:
  static bool divides_exactly(const Search& search) {
    return search.weight && static_cast<double>(search.weight) == search.wanted;
  }

  // Sums the weight at each value of the next digit, over all workers. Also drops the candidates
  // that the last digit ruled out.
  std::vector<int64_t> weigh_digits(int shift) {
    const uint64_t digits = (uint64_t{1} << digit_bits_) - 1;
    std::vector<int64_t> weights(searches_.size() << digit_bits_);
    const size_t last_group = searches_.size() - 1;
    size_t kept = 0;
    for (size_t index = 0; index < candidate_count_; ++index) {
      const uint32_t row = candidates_[kept] = candidates_[index];
      // Another thread may have changed the group since the row became a candidate.
      const size_t group = std::min(input_.group_of(row), last_group);
      const uint64_t key = ordered_key(input_.values[row]);
      const bool matches = (key ^ searches_[group].key) >> shift <= digits;
      const auto weight = input_.weights ? static_cast<int64_t>(input_.weights[row] * scale_) : 1;
      weights[group << digit_bits_ | (key >> shift & digits)] +=
          std::max<int64_t>(weight, 1) * matches;
      kept += matches;
    }
    candidate_count_ = kept;
    input_.shard.allreduce(weights.data(), weights.size());
    return weights;
  }

  void choose_digit(const int64_t* weights, int shift, double level, Search& search) const {
    const int64_t* const end = weights + (size_t{1} << digit_bits_);
    if (shift + digit_bits_ == 64) {
      search.wanted = level * static_cast<double>(std::accumulate(weights, end, int64_t{0}));
    }
    const int64_t* digit = weights;
    for (; digit + 1 < end && (!*digit || static_cast<double>(*digit) < search.wanted); ++digit) {
      search.wanted -= static_cast<double>(*digit);
    }
    search.key |= static_cast<uint64_t>(digit - weights) << shift;
    search.weight = *digit;
  }

  void move_midway(std::vector<double>& quantiles) const {
    // The least key above each answer, in a form in which that is the largest.
    const auto reversed = [](uint64_t key) { return static_cast<int64_t>(~key ^ kSignBit); };
    std::vector<int64_t> next(searches_.size(), INT64_MIN);
    for (size_t row = 0; row < input_.shard.local_rows; ++row) {
      const size_t group = input_.group_of(row);
      if (group >= next.size()) continue;
      const uint64_t key = ordered_key(input_.values[row]);
      next[group] = std::max(next[group], key > searches_[group].key ? reversed(key) : INT64_MIN);
    }
    input_.shard.allreduce(next.data(), next.size(), next.size());
    for (size_t group = 0; group < next.size(); ++group) {
      if (!divides_exactly(searches_[group]) || next[group] == INT64_MIN) continue;
      const double above = from_ordered_key(~static_cast<uint64_t>(next[group]) ^ kSignBit);
      quantiles[group] = quantiles[group] / 2 + above / 2;
    }
  }

  const GroupedValues& input_;
  std::vector<Search> searches_;
  Buffer<uint32_t> candidates_;  // the rows that have their group's digits so far
  size_t candidate_count_ = 0;
  int digit_bits_;
  double scale_;
};

}  // namespace

std::vector<double> grouped_quantiles(const GroupedValues& input, double level, size_t threads) {
  return QuantileFinder(input, threads).find(level);
}

}  // namespace hornbeam
