// Scores a forest with whichever engine is quickest for the batch. Safe to share between threads.
#pragma once

#include <memory>
#include <optional>

#include "score/block_plan.hpp"
#include "score/explainer.hpp"
#include "score/link.hpp"
#include "score/row_engine.hpp"
#include "support/lazy.hpp"
#include "support/table.hpp"
#include "transform/pipeline.hpp"

namespace hornbeam {

enum class Engine { kAutomatic, kWalk, kRow, kBlock };

class Scorer {
 public:
  // Prepares both engines, so that no request waits for that and forked processes share them.
  // The forest's last features are those of the transforms, and the others are the columns. Each
  // table or row that it scores holds the pipeline's inputs.
  explicit Scorer(std::shared_ptr<const Forest> forest, const TransformList& transforms = {});

  const Forest& forest() const { return *forest_; }
  const FeaturePipeline& pipeline() const { return pipeline_; }

  // Writes link.width(outputs) predictions for each row. `offsets` has a column for each output,
  // which is added to the finished margin.
  void predict(const Table& table, const Link& link, size_t threads, Engine engine,
               double* predictions, const Table* offsets = nullptr) const;

  // Scores one row of double or of float. It allocates nothing, except on a thread's first row that
  // is too wide for the stack.
  template <class Number>
  void predict_row(const Number* row, const Link& link, double* predictions,
                   const double* offsets = nullptr) const;

  // Its plan is made on first use, and kept.
  const Explainer& explainer() const {
    return explainer_.get(*forest_, row_engine_.keys(), pipeline_);
  }

  // Writes a leaf id for each row and tree.
  void find_leaves(const Table& table, size_t threads, int32_t* leaf_ids) const;

 private:
  // Rough costs in processor cycles, which only steer the choice of engine and threads.
  double row_engine_cost(size_t rows) const;
  double block_engine_cost(size_t rows) const;

  template <class Task>
  void for_each_task(const Table& columns, size_t threads, const Task& task) const;
  template <class Consumer>
  void with_keys(const Table& table, size_t begin, size_t end, const Consumer& consume) const;

  std::shared_ptr<const Forest> forest_;
  FeaturePipeline pipeline_;
  double row_cost_;
  SetTables sets_;
  RowEngine row_engine_;
  std::optional<BlockPlan> block_plan_;  // if the forest is within its limits
  Lazy<Explainer> explainer_;
};

}  // namespace hornbeam
