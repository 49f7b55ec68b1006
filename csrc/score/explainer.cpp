#include "score/explainer.hpp"

#include <algorithm>
#include <optional>
#include <stdexcept>

#include "score/walk.hpp"
#include "support/isa.hpp"
#include "support/thread_pool.hpp"

namespace hornbeam {
namespace {

// Enough rows to pay for each step's divisions, and few enough for a path to stay in the cache.
constexpr size_t kShapRows = 128;

// Up to this many rows go one at a time. More are padded to the widest vector.
constexpr size_t kFewRows = 3, kWidestVector = 8;

// One thread's working memory. Each entry has a number for each of `rows`.
struct ShapMemory {
  // The step that leads to a level of the path. Before a player's first, its share is 1.
  struct Level {
    const ShapPlan::Edge* edge = nullptr;
    double share = 1;
    double is_taken = 1;  // for a single row: 1 if it takes all the player's steps, and otherwise 0
  };

  ShapMemory(const ShapPlan& plan, size_t row_count)
      : rows(row_count),
        products(plan.most_level_points * std::max(rows, ShapPlan::Rule::kPadding)),
        sums(Buffer<double>::zeroed(products.size())),
        credits(uint64_t{plan.forest.output_count()} * plan.players.size() * rows),
        lefts(plan.most_levels * rows),
        taken(plan.most_levels * rows),
        path(plan.most_levels) {}

  size_t rows;
  Buffer<double> products, sums;  // by level and point
  Buffer<double> credits;         // by output and player
  Buffer<uint64_t> lefts, taken;  // by level
  std::vector<Level> path;
};

#define HORNBEAM_KERNEL_FILE "score/shap_kernel.inc"
#include "support/each_isa.inc"

void credit(const ShapPlan& plan, ShapMemory& memory, const Table& features, size_t begin,
            size_t end) {
  std::fill_n(memory.credits.data(), memory.credits.size(), 0);
  if (memory.rows > 1) {
    return HORNBEAM_KERNEL(credit_players)(plan, memory, features, begin, end - begin);
  }
  std::vector<double> row(features.columns.size());
  for (size_t index = 0; index < row.size(); ++index) {
    features.columns[index].read(begin, 1, &row[index]);
  }
  HORNBEAM_KERNEL(credit_players_of_row)(plan, memory, row.data());
}

}  // namespace

Explainer::Explainer(const Forest& forest, const FeaturePipeline& pipeline) : pipeline_(pipeline) {
  std::map<std::vector<uint32_t>, uint32_t> players;
  std::vector<uint32_t> player_of_feature;
  for (const std::vector<uint32_t>& columns : pipeline.feature_sources()) {
    const auto [entry, is_new] = players.try_emplace(columns, players.size());
    if (is_new) columns_of_player_.push_back(columns);
    player_of_feature.push_back(entry->second);
  }
  plan_ = std::make_unique<ShapPlan>(forest, player_of_feature);
}

void Explainer::explain(const Table& table, size_t threads, double* values) const {
  if (table.columns.size() != pipeline_.column_count()) {
    throw std::invalid_argument("the table does not have the model's columns");
  }
  const size_t outputs = plan_->forest.output_count(), width = table.columns.size() * outputs;
  const size_t block =
      table.rows <= kFewRows ? 1 : std::min(round_up(table.rows, kWidestVector), kShapRows);
  std::vector<std::optional<ShapMemory>> memories(threads);
  parallel_ranges(table.rows, block, threads, [&](size_t begin, size_t end, size_t thread) {
    ShapMemory& memory =
        memories[thread] ? *memories[thread] : memories[thread].emplace(*plan_, block);
    credit(*plan_, memory, CompletedRows(pipeline_, table, block).view(begin, end), begin, end);

    std::fill(values + begin * width, values + end * width, 0);
    const double* credits = memory.credits.data();
    for (size_t output = 0; output < outputs; ++output) {
      for (const uint32_t player : plan_->players) {
        const std::vector<uint32_t>& columns = columns_of_player_[player];
        const double part = 1 / static_cast<double>(columns.size());
        for (const uint32_t column : columns) {
          double* own = values + begin * width + column * outputs + output;
          for (size_t row = 0; row < end - begin; ++row) own[row * width] += part * credits[row];
        }
        credits += block;
      }
    }
  });
}

}  // namespace hornbeam
