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

// One thread's working memory. Each entry has a number for every row of a block.
struct ShapMemory {
  explicit ShapMemory(const ShapPlan& plan)
      : products(plan.most_level_points * kShapRows),
        sums(Buffer<double>::zeroed(plan.most_level_points * kShapRows)),
        credits(uint64_t{plan.forest.output_count()} * plan.player_count * kShapRows),
        lefts(plan.most_levels * kShapRows),
        taken(plan.most_levels * kShapRows),
        path(plan.most_levels) {}

  Buffer<double> products, sums;  // by level and point
  Buffer<double> credits;         // by output and player
  Buffer<uint64_t> lefts, taken;  // by level
  std::vector<const ShapPlan::Edge*> path;
};

#define HORNBEAM_KERNEL_FILE "score/shap_kernel.inc"
#include "support/each_isa.inc"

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
  std::vector<std::optional<ShapMemory>> memories(threads);
  parallel_ranges(table.rows, kShapRows, threads, [&](size_t begin, size_t end, size_t thread) {
    ShapMemory& memory = memories[thread] ? *memories[thread] : memories[thread].emplace(*plan_);
    std::fill_n(memory.credits.data(), memory.credits.size(), 0);
    CompletedRows rows(pipeline_, table, kShapRows);
    HORNBEAM_KERNEL(credit_players)(*plan_, memory, rows.view(begin, end), begin, end - begin);

    std::fill(values + begin * width, values + end * width, 0);
    const double* credits = memory.credits.data();
    for (size_t output = 0; output < outputs; ++output) {
      for (const std::vector<uint32_t>& columns : columns_of_player_) {
        const double part = 1 / static_cast<double>(columns.size());
        for (const uint32_t column : columns) {
          double* own = values + begin * width + column * outputs + output;
          for (size_t row = 0; row < end - begin; ++row) own[row * width] += part * credits[row];
        }
        credits += kShapRows;
      }
    }
  });
}

}  // namespace hornbeam
