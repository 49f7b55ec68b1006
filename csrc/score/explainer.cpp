#include "score/explainer.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "score/shap_memory.hpp"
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
  std::fill_n(memory.pair_credits.data(), memory.pair_credits.size(), 0);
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

// Calls visit(input, row, share) for each column's share of a player's credit.
template <class Visitor>
void for_each_share(const FeatureSource& player, const Table& table, size_t begin, size_t rows,
                    const Visitor& visit) {
  const double even_share = 1 / static_cast<double>(player.columns.size());
  if (!player.sum) {
    for (size_t input = 0; input < player.columns.size(); ++input) {
      for (size_t row = 0; row < rows; ++row) visit(input, row, even_share);
    }
    return;
  }
  double sums[kShapRows] = {}, sizes[kShapRows] = {};
  for_each_term(player, table, begin, rows, [&](size_t, size_t row, double term) {
    sums[row] += term, sizes[row] += std::abs(term);
  });
  for_each_term(player, table, begin, rows, [&](size_t input, size_t row, double term) {
    visit(input, row, sizes[row] > 0 ? share_of_term(term, sums[row], sizes[row]) : even_share);
  });
}

// Returns how many rows are explained together.
size_t block_rows(const ShapPlan& plan, size_t rows, bool with_pairs) {
  constexpr uint64_t kMostPairCredits = 1 << 16;
  if (!with_pairs && rows <= kFewRows && plan.most_fork_points <= kMostForkPoints) return 1;
  const uint64_t fitting =
      with_pairs ? kMostPairCredits / (ShapMemory::pair_count(plan) + 1) + 1 : kShapRows;
  return round_up(
      static_cast<size_t>(std::min<uint64_t>({std::max<size_t>(rows, 1), fitting, kShapRows})),
      kWidestVector);
}

}  // namespace

// Some rows of a table, and where one output's results for them begin.
struct Explainer::Block {
  const Table& table;
  size_t begin, rows;
  double *values, *interactions;
};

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

void Explainer::explain(const Table& table, size_t threads, double* values,
                        double* interactions) const {
  pipeline_.require_inputs(table);
  const size_t outputs = plan_->expected_margins.size(), columns = pipeline_.column_count();
  const size_t width = columns * outputs, block = block_rows(*plan_, table.rows, interactions);
  std::vector<std::optional<ShapMemory>> memories(threads);
  parallel_ranges(table.rows, block, threads, [&](size_t begin, size_t end, size_t thread) {
    if (!memories[thread]) memories[thread].emplace(*plan_, keys_.count(), block, interactions);
    ShapMemory& memory = *memories[thread];
    const size_t rows = end - begin;
    read_keys(keys_, CompletedRows(pipeline_, table, block).view(begin, end), begin, rows, memory);
    double* pairs = interactions ? interactions + begin * columns * width : nullptr;
    std::fill_n(values + begin * width, rows * width, 0);
    if (pairs) std::fill_n(pairs, rows * columns * width, 0);
    for (size_t output = 0; output < outputs; ++output) {
      poll_for_interrupt();
      credit_players(*plan_, output, rows, memory);
      const Block own{table, begin, rows, values + begin * width + output,
                      pairs ? pairs + output : nullptr};
      share_out(own, memory);
      if (pairs) share_out_pairs(own, memory);
    }
  });
}

void Explainer::share_out(const Block& block, ShapMemory& memory) const {
  const size_t outputs = plan_->expected_margins.size(), width = pipeline_.column_count() * outputs;
  for (size_t number = 0; number < plan_->players.size(); ++number) {
    const FeatureSource& player = players_[plan_->players[number]];
    const double* credits = total_credits(memory, number);
    for_each_share(
        player, block.table, block.begin, block.rows, [&](size_t input, size_t row, double share) {
          block.values[row * width + player.columns[input] * outputs] += share * credits[row];
        });
  }
}

void Explainer::share_out_pairs(const Block& block, ShapMemory& memory) const {
  const size_t outputs = plan_->expected_margins.size(), columns = pipeline_.column_count();
  const size_t count = plan_->players.size(), rows = block.rows;
  const auto columns_of = [&](size_t player) -> auto& {
    return players_[plan_->players[player]].columns;
  };
  const auto at = [&](size_t row, size_t first, size_t second) -> double& {
    return block.interactions[((row * columns + first) * columns + second) * outputs];
  };
  std::vector<std::vector<double>> shares(count);
  for (size_t player = 0; player < count; ++player) {
    shares[player].resize(columns_of(player).size() * rows);
    for_each_share(players_[plan_->players[player]], block.table, block.begin, rows,
                   [&](size_t input, size_t row, double share) {
                     shares[player][input * rows + row] = share;
                   });
  }
  // Gives each two columns half of their share of a credit, in either order.
  const auto share = [&](size_t p, size_t q, const double* credits) {
    for (size_t i = 0; i < columns_of(p).size(); ++i) {
      for (size_t j = 0; j < columns_of(q).size(); ++j) {
        for (size_t row = 0; row < rows; ++row) {
          const double half =
              shares[p][i * rows + row] * shares[q][j * rows + row] * credits[row] / 2;
          at(row, columns_of(p)[i], columns_of(q)[j]) += half;
          at(row, columns_of(q)[j], columns_of(p)[i]) += half;
        }
      }
    }
  };
  for (size_t p = 0; p < count; ++p) {
    double* main_effects = memory.credits_of(p, 0);  // so far, the player's whole values
    for (size_t q = 0; q < count; ++q) {
      if (q == p) continue;
      const double* credits = memory.credits_of_pair(p, q);
      for (size_t row = 0; row < rows; ++row) main_effects[row] -= credits[row] / 2;
      if (q < p) share(p, q, credits);
    }
    share(p, p, main_effects);
  }
}

}  // namespace hornbeam
