#include "score/scorer.hpp"

#include <algorithm>
#include <optional>
#include <stdexcept>

#include "score/block_engine.hpp"
#include "score/walk.hpp"
#include "support/thread_pool.hpp"

namespace hornbeam {
namespace {

constexpr size_t kTaskRows = BlockEngine::kMaxBlockRows;
static_assert(kTaskRows <= RowKeys::kMaxBatchRows);
constexpr size_t kKeysPerBatch = 1 << 18;

// Scratch memory for one row: on the stack if it fits, and otherwise kept by the thread. A thread
// may have one at a time for each T.
template <class T>
class RowScratch {
 public:
  explicit RowScratch(size_t size) : data_(size <= kOnStack ? stack_ : kept_memory(size)) {}
  T* data() { return data_; }

 private:
  static constexpr size_t kOnStack = 16'000 / sizeof(T);

  static T* kept_memory(size_t size) {
    thread_local std::vector<T> kept;
    if (kept.size() < size) kept.resize(size);
    return kept.data();
  }

  T stack_[kOnStack];
  T* data_;
};

// A thread pays once its share of the work outweighs waking it.
size_t useful_threads(size_t threads, double cycles) {
  constexpr double kCyclesPerThread = 300'000;
  return static_cast<size_t>(
      std::clamp(cycles / kCyclesPerThread, 1.0, static_cast<double>(threads)));
}

void add_offsets(const Table& offsets, size_t begin, size_t rows, double* margins) {
  const size_t outputs = offsets.columns.size();
  for (size_t k = 0; k < outputs; ++k) {
    double values[kTaskRows];
    offsets.columns[k].read(begin, rows, values);
    for (size_t row = 0; row < rows; ++row) margins[row * outputs + k] += values[row];
  }
}

size_t count_columns(const Forest& forest, const TransformList& transforms) {
  size_t count = forest.feature_count;
  for (const auto& transform : transforms) {
    if (transform->width >= count) refuse_model("its columns do not match its features");
    count -= transform->width;
  }
  return count;
}

}  // namespace

Scorer::Scorer(std::shared_ptr<const Forest> forest, const TransformList& transforms)
    : forest_(std::move(forest)),
      pipeline_(transforms, count_columns(*forest_, transforms)),
      sets_(forest_->tests),
      row_engine_(*forest_, sets_) {
  if (BlockPlan::can_hold(*forest_)) block_plan_.emplace(*forest_, sets_);
  row_cost_ = row_engine_.cycles_a_row();
}

double Scorer::row_engine_cost(size_t rows) const { return static_cast<double>(rows) * row_cost_; }

double Scorer::block_engine_cost(size_t rows) const {
  return block_plan_ ? BlockEngine::cycles(*block_plan_, rows) : kInfinity;
}

// Calls task(features, begin, end, thread) for ranges of rows.
template <class Task>
void Scorer::for_each_task(const Table& columns, size_t threads, const Task& task) const {
  pipeline_.require_inputs(columns);
  std::vector<std::optional<CompletedRows>> rows(threads);
  parallel_ranges(columns.rows, kTaskRows, threads, [&](size_t begin, size_t end, size_t thread) {
    if (!rows[thread]) rows[thread].emplace(pipeline_, columns, kTaskRows);
    task(rows[thread]->view(begin, end), begin, end, thread);
  });
}

// Calls consume(keys, first row, row count) for batches small enough to stay in the cache.
template <class Consumer>
void Scorer::with_keys(const Table& table, size_t begin, size_t end,
                       const Consumer& consume) const {
  const RowEngine& engine = row_engine_;
  const size_t batch = std::min(divide_up(kKeysPerBatch, engine.keys().count() + 1), end - begin);
  Buffer<uint8_t> keys(batch * engine.keys().count());
  for (size_t first = begin; first < end; first += batch) {
    const size_t rows = std::min(batch, end - first);
    engine.keys().write(table, first, rows, keys.data());
    consume(engine, keys.data(), first, rows);
  }
}

void Scorer::predict(const Table& table, const Link& link, size_t threads, Engine engine,
                     double* predictions, const Table* offsets) const {
  if (offsets &&
      (offsets->rows != table.rows || offsets->columns.size() != forest_->output_count())) {
    throw std::invalid_argument("there must be an offset for each row and output");
  }
  const double row_cost = row_engine_cost(table.rows), block_cost = block_engine_cost(table.rows);
  if (engine == Engine::kAutomatic) engine = block_cost < row_cost ? Engine::kBlock : Engine::kRow;
  if (engine == Engine::kBlock && std::isinf(block_cost)) {
    throw std::invalid_argument(
        "the block engine takes at most 8,191 leaves a tree, and 65,534 features");
  }
  threads = useful_threads(threads, std::min(row_cost, block_cost));
  const BlockPlan* plan = engine == Engine::kBlock ? &*block_plan_ : nullptr;
  std::vector<std::optional<BlockEngine>> block_engines(threads);
  const size_t outputs = forest_->output_count(), width = link.width(outputs);

  for_each_task(
      table, threads, [&](const Table& features, size_t begin, size_t end, size_t thread) {
        // A link that narrows the rows needs room for the margins elsewhere.
        std::vector<double> room(width < outputs ? (end - begin) * outputs : 0);
        double* margins = room.empty() ? predictions + begin * width : room.data();
        if (plan) {
          if (!block_engines[thread]) block_engines[thread].emplace(*plan);
          block_engines[thread]->score(features, begin, end, margins);
        } else if (engine == Engine::kRow) {
          with_keys(features, begin, end, [&](auto& walker, auto* keys, size_t first, size_t rows) {
            walker.score(keys, rows, margins + (first - begin) * outputs);
          });
        } else {
          walk_margins(*forest_, features, begin, end, margins);
        }
        if (offsets) add_offsets(*offsets, begin, end - begin, margins);
        link.apply(margins, end - begin, outputs);
        if (!room.empty()) std::copy_n(margins, (end - begin) * width, predictions + begin * width);
      });
}

template <class Number>
void Scorer::predict_row(const Number* row, const Link& link, double* predictions,
                         const double* offsets) const {
  const RowEngine& engine = row_engine_;
  const size_t outputs = forest_->output_count();
  RowScratch<double> numbers(forest_->feature_count + outputs);
  RowScratch<uint8_t> keys(engine.keys().count());
  double *features = numbers.data(), *margins = features + forest_->feature_count;
  std::copy_n(row, pipeline_.input_count(), features);
  pipeline_.complete_row(features);
  engine.keys().write(features, keys.data());
  engine.score(keys.data(), 1, margins);
  for (size_t k = 0; offsets && k < outputs; ++k) margins[k] += offsets[k];
  link.apply(margins, 1, outputs);
  std::copy_n(margins, link.width(outputs), predictions);
}

template void Scorer::predict_row(const double*, const Link&, double*, const double*) const;
template void Scorer::predict_row(const float*, const Link&, double*, const double*) const;

void Scorer::find_leaves(const Table& table, size_t threads, int32_t* leaf_ids) const {
  threads = useful_threads(threads, row_engine_cost(table.rows));
  for_each_task(table, threads, [&](const Table& features, size_t begin, size_t end, size_t) {
    with_keys(features, begin, end, [&](auto& walker, auto* keys, size_t first, size_t rows) {
      walker.find_leaves(keys, rows, leaf_ids + first * forest_->trees.size());
    });
  });
}

}  // namespace hornbeam
