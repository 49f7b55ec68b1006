// One thread's working memory for SHAP values.
#pragma once

#include <algorithm>

#include "score/shap_plan.hpp"
#include "support/buffer.hpp"

namespace hornbeam {

struct ShapMemory {
  static constexpr size_t kNumbersPerForkPoint = 6;

  ShapMemory(const ShapPlan& plan, size_t key_count, size_t row_count, bool with_pairs)
      : rows(row_count),
        has_pairs(with_pairs),
        keys(Buffer<uint8_t>::zeroed(checked_product(key_count, rows))),
        keys_by_key(rows > 1 ? keys.size() : 0),
        products(rows > 1 ? 2 * plan.most_level_points * rows
                          : kNumbersPerForkPoint * plan.most_fork_points),
        credits(uint64_t{plan.players.size()} * ShapPlan::kPointsTogether * rows),
        taken(rows > 1 ? 2 * plan.most_levels * rows : plan.most_fork_points) {
    if (!has_pairs) return;
    pair_credits = Buffer<double>(pair_count(plan) * rows);
    owed = Buffer<double>(uint64_t{plan.rules.empty() ? 0 : plan.rules.rbegin()->first} * rows);
    rates.resize(2 * plan.most_level_points), last_visits.resize(plan.players.size());
  }

  static uint64_t pair_count(const ShapPlan& plan) {
    return uint64_t{plan.players.size()} * (plan.players.size() - 1) / 2;
  }

  double* credits_of_pair(size_t first, size_t second) {
    const size_t high = std::max(first, second);
    return &pair_credits[(high * (high - 1) / 2 + std::min(first, second)) * rows];
  }

  double* credits_of(size_t player, size_t point) {
    return &credits[(player * ShapPlan::kPointsTogether + point % ShapPlan::kPointsTogether) *
                    rows];
  }

  size_t rows;
  bool has_pairs;
  Buffer<uint8_t> keys, keys_by_key;  // the second is the first, transposed
  Buffer<double> products, credits;   // the credits are those of one output
  Buffer<uint64_t> taken;

  // The rest is only for pairs. `owed` has the latest fork's credit at each point, and `rates`
  // those of the path's edges. A player's last visit tells whether a walk up the path has met it.
  Buffer<double> pair_credits, owed;
  std::vector<double> rates;
  std::vector<uint64_t> last_visits;
  uint64_t visits = 0;
};

}  // namespace hornbeam
