// Exact path-dependent SHAP values, for a model's columns.
#pragma once

#include <memory>

#include "score/shap_plan.hpp"
#include "transform/pipeline.hpp"

namespace hornbeam {

struct ShapMemory;

class Explainer {
 public:
  // All must outlive it. Features made from the same columns are one player, but each sum of terms
  // is a player by itself.
  Explainer(const Forest& forest, const RowKeys& keys, const FeaturePipeline& pipeline);

  const std::vector<double>& expected_margins() const { return plan_->expected_margins; }

  // Writes a value for each row, column and output. Columns share their player's value evenly, or
  // by their terms. Any `interactions` get one for each row, two columns and output.
  void explain(const Table& table, size_t threads, double* values,
               double* interactions = nullptr) const;

 private:
  struct Block;

  // These add the players' credits for one output to their columns'.
  void share_out(const Block& block, ShapMemory& memory) const;
  void share_out_pairs(const Block& block, ShapMemory& memory) const;

  const RowKeys& keys_;
  const FeaturePipeline& pipeline_;
  std::vector<FeatureSource> players_;
  std::unique_ptr<ShapPlan> plan_;
};

}  // namespace hornbeam
