// Exact path-dependent SHAP values, for a model's columns.
#pragma once

#include <memory>

#include "score/shap_plan.hpp"
#include "transform/pipeline.hpp"

namespace hornbeam {

class Explainer {
 public:
  // Both must outlive it. Features made from the same columns are one player.
  Explainer(const Forest& forest, const FeaturePipeline& pipeline);

  const std::vector<double>& expected_margins() const { return plan_->expected_margins; }

  // Writes a value for each row, column and output. A pair of columns shares its player's evenly.
  void explain(const Table& table, size_t threads, double* values) const;

 private:
  const FeaturePipeline& pipeline_;
  std::vector<std::vector<uint32_t>> columns_of_player_;
  std::unique_ptr<ShapPlan> plan_;
};

}  // namespace hornbeam
