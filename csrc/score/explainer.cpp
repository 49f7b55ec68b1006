#include "score/explainer.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "support/isa.hpp"
#include "support/thread_pool.hpp"

namespace hornbeam {
namespace {

// Enough rows to pay for each step's divisions, and few enough for a path to stay in the cache.
constexpr size_t kShapRows = 128;
static_assert(kShapRows <= RowKeys::kMaxBatchRows);

// Up to this many rows go one at a time, unless a tree would take too much memory for that. More
// are padded to the widest vector.
constexpr size_t kFewRows = 7, kMostForkPoints = size_t{1} << 20, kWidestVector = 8;

// One thread's working memory.
struct ShapMemory {
  static constexpr size_t kNumbersPerForkPoint = 6;

  ShapMemory(const ShapPlan& plan, size_t key_count, size_t row_count)
      : rows(row_count),
        keys(Buffer<uint8_t>::zeroed(checked_product(key_count, rows))),
        keys_by_key(rows > 1 ? keys.size() : 0),
        products(rows > 1 ? 2 * plan.most_level_points * rows
                          : kNumbersPerForkPoint * plan.most_fork_points),
        credits(uint64_t{plan.players.size()} * ShapPlan::kPointsTogether * rows),
        taken(rows > 1 ? 2 * plan.most_levels * rows : plan.most_fork_points) {}

  double* credits_of(size_t player, size_t point) {
    return &credits[(player * ShapPlan::kPointsTogether + point % ShapPlan::kPointsTogether) *
                    rows];
  }

  size_t rows;
  Buffer<uint8_t> keys, keys_by_key;  // the second is the first, transposed
  Buffer<double> products, credits;   // the credits are those of one output
  Buffer<uint64_t> taken;
};

#define HORNBEAM_KERNEL_FILE "score/shap_kernel.inc"
#include "support/each_isa.inc"

void read_keys(const RowKeys& keys, const Table& features, size_t first, size_t rows,
               ShapMemory& memory) {
  keys.write(features, first, rows, memory.keys.data());
  for (size_t key = 0; memory.rows > 1 && key < keys.count(); ++key) {
    for (size_t row = 0; row < memory.rows; ++row) {
      memory.keys_by_key[key * memory.rows + row] = memory.keys[row * keys.count() + key];
    }
  }
}

void credit_players(const ShapPlan& plan, size_t output, size_t rows, ShapMemory& memory) {
  const auto credit = memory.rows > 1 ? HORNBEAM_KERNEL(credit_block) : HORNBEAM_KERNEL(credit_row);
  std::fill_n(memory.credits.data(), memory.credits.size(), 0);
  size_t work = 0;
  for (const auto [number, leaf_output] : plan.passes_by_output[output]) {
    const ShapPlan::TreePlan& tree = plan.trees[number];
    credit(tree, &tree.values[2 * tree.forks.size() * leaf_output], memory, rows);
    // Reading the clock would cost a small tree a good part of its time.
    if ((work += tree.forks.size()) > 4096) work = 0, poll_for_interrupt();
  }
}

// Adds up a player's credits for each row, in the place of the first.
const double* total_credits(ShapMemory& memory, size_t player) {
  double* totals = memory.credits_of(player, 0);
  for (size_t point = 1; point < ShapPlan::kPointsTogether; ++point) {
    const double* credits = memory.credits_of(player, point);
    for (size_t row = 0; row < memory.rows; ++row) totals[row] += credits[row];
  }
  return totals;
}

// Calls visit(input, row, term) for the terms of a sum.
template <class Visitor>
void for_each_term(const FeatureSource& source, const Table& table, size_t begin, size_t rows,
                   const Visitor& visit) {
  for (size_t input = 0; input < source.columns.size(); ++input) {
    double values[kShapRows];
    table.columns[source.columns[input]].read(begin, rows, values);
    for (size_t row = 0; row < rows; ++row) {
      visit(input, row, source.sum->term(source.number, input, values[row]));
    }
  }
}

// A term's share is term / sum, which has no bound where the terms cancel. There it moves towards
// |term| / size, where size is the sum of their sizes. The shares always add up to 1.
double share_of_term(double term, double sum, double size) {
  constexpr double kDamping = 0.01;
  const double part = term / size, whole = sum / size;
  return (part * whole + kDamping * std::abs(part)) / (whole * whole + kDamping);
}

}  // namespace

Explainer::Explainer(const Forest& forest, const RowKeys& keys, const FeaturePipeline& pipeline)
    : keys_(keys), pipeline_(pipeline) {
  std::map<std::vector<uint32_t>, uint32_t> players;
  std::vector<uint32_t> player_of_feature;
  for (FeatureSource& source : pipeline.feature_sources()) {
    const auto next = static_cast<uint32_t>(players_.size());
    const uint32_t player =
        source.sum ? next : players.try_emplace(source.columns, next).first->second;
    if (player == next) players_.push_back(std::move(source));
    player_of_feature.push_back(player);
  }
  plan_ = std::make_unique<ShapPlan>(forest, keys, player_of_feature);
}

void Explainer::explain(const Table& table, size_t threads, double* values) const {
  pipeline_.require_inputs(table);
  const size_t outputs = plan_->expected_margins.size(), width = pipeline_.column_count() * outputs;
  const bool one_at_a_time = table.rows <= kFewRows && plan_->most_fork_points <= kMostForkPoints;
  const size_t block = one_at_a_time ? 1 : std::min(round_up(table.rows, kWidestVector), kShapRows);
  std::vector<std::optional<ShapMemory>> memories(threads);
  parallel_ranges(table.rows, std::max<size_t>(block, 1), threads,
                  [&](size_t begin, size_t end, size_t thread) {
                    if (!memories[thread]) memories[thread].emplace(*plan_, keys_.count(), block);
                    ShapMemory& memory = *memories[thread];
                    read_keys(keys_, CompletedRows(pipeline_, table, block).view(begin, end), begin,
                              end - begin, memory);
                    std::fill(values + begin * width, values + end * width, 0);
                    for (size_t output = 0; output < outputs; ++output) {
                      poll_for_interrupt();
                      credit_players(*plan_, output, end - begin, memory);
                      for (size_t player = 0; player < plan_->players.size(); ++player) {
                        share_out(players_[plan_->players[player]], total_credits(memory, player),
                                  table, begin, end - begin, values + begin * width + output);
                      }
                    }
                  });
}

void Explainer::share_out(const FeatureSource& player, const double* credits, const Table& table,
                          size_t begin, size_t rows, double* values) const {
  const size_t outputs = plan_->expected_margins.size(), width = pipeline_.column_count() * outputs;
  const double even_share = 1 / static_cast<double>(player.columns.size());
  const auto credit = [&](size_t input, size_t row, double share) {
    values[row * width + player.columns[input] * outputs] += share * credits[row];
  };
  if (!player.sum) {
    for (size_t input = 0; input < player.columns.size(); ++input) {
      for (size_t row = 0; row < rows; ++row) credit(input, row, even_share);
    }
    return;
  }
  double sums[kShapRows] = {}, sizes[kShapRows] = {};
  for_each_term(player, table, begin, rows, [&](size_t, size_t row, double term) {
    sums[row] += term, sizes[row] += std::abs(term);
  });
  for_each_term(player, table, begin, rows, [&](size_t input, size_t row, double term) {
    credit(input, row, sizes[row] > 0 ? share_of_term(term, sums[row], sizes[row]) : even_share);
  });
}

}  // namespace hornbeam
