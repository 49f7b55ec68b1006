// Drives the thread pool, the grower and the scoring engines for ThreadSanitizer, and checks that
// any number of threads gives the results of one.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <stdexcept>
#include <thread>

#include "grow/grower.hpp"
#include "score/scorer.hpp"
#include "support/thread_pool.hpp"

namespace hornbeam {
namespace {

void check(bool condition, const char* claim) {
  if (condition) return;
  std::fprintf(stderr, "failed: %s\n", claim);
  std::_Exit(EXIT_FAILURE);
}

template <class Body>
void from_three_callers(const Body& body) {
  std::thread first(body), second(body);
  body();
  first.join();
  second.join();
}

void run_each_task_once(size_t tasks, size_t threads) {
  std::vector<size_t> by_task(tasks), by_thread(threads);
  parallel_for(tasks, threads, [&](size_t task, size_t thread) {
    ++by_thread.at(thread);  // a race, if two threads ever share a thread's number
    // The inner loop gets the pool if another caller held it when the outer one began.
    parallel_for(2, threads, [&](size_t inner, size_t) {
      if (inner == 1) ++by_task[task];
    });
  });
  check(by_task == std::vector<size_t>(tasks, 1), "each task runs once");
}

bool passes_on_an_exception(size_t threads) {
  try {
    parallel_for(9, threads, [](size_t task, size_t) {
      if (task % 4 == 3) throw std::domain_error("from a task");
    });
  } catch (const std::domain_error&) {
    return true;
  }
  return false;
}

void exercise_pool() {
  for (size_t loop = 0; loop < 5000; ++loop) {
    const size_t threads = 1 + loop % 5;
    run_each_task_once(2 + loop % 11, threads);
    if (loop % 97 == 0) check(passes_on_an_exception(threads), "an exception reaches the caller");
    // Long enough for the threads to fall asleep.
    if (loop % 250 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

// Columns of each kind of storage: numbers, a category too large for bytes, and a sparse one.
class Dataset {
 public:
  Dataset(size_t rows, size_t outputs) : targets(rows * outputs), values_(rows * kDense) {
    std::mt19937 random(1);
    for (double& value : values_) value = random() % 50 ? double(random() % kCategories) : kNan;
    for (double& target : targets) target = double(random() % 1000) / 500;
    for (size_t row = 0; row < rows; row += 50) stored_rows_.push_back(static_cast<int32_t>(row));
    table.rows = rows;
    for (size_t column = 0; column <= kDense; ++column) {
      const auto* data = reinterpret_cast<const char*>(&values_[column % kDense]);
      table.columns.push_back({data, kDense * sizeof(double), NumberType::kFloat64});
    }
    table.columns.back().stored_rows = stored_rows_.data();
    table.columns.back().stored_count = stored_rows_.size();
    category_counts.assign(kDense + 1, -1);
    category_counts[2] = kCategories;
  }

  size_t outputs() const { return targets.size() / table.rows; }

  std::vector<double> targets;  // one output after another
  std::vector<int64_t> category_counts;
  Table table;

 private:
  static constexpr size_t kDense = 12, kCategories = 1000;
  std::vector<double> values_;
  std::vector<int32_t> stored_rows_;
};

struct Fit {
  std::shared_ptr<Forest> forest = std::make_shared<Forest>();
  std::vector<double> margins;  // one output after another
};

void boost_once(const Dataset& data, uint32_t round, Grower& grower, Fit& fit) {
  std::vector<double> gradients(fit.margins), hessians(gradients.size(), 2);
  for (size_t index = 0; index < gradients.size(); ++index) gradients[index] -= data.targets[index];
  const std::vector<GrownTree> trees =
      Grower::grow_in_parallel({&grower}, {{gradients.data(), hessians.data()}}, round)[0];
  std::vector<const GrownTree*> pointers;
  for (const GrownTree& grown : trees) {
    check(grown.tree.leaf_count() > 1, "a tree has splits");
    pointers.push_back(&grown);
  }
  *fit.forest = extend_forest(*fit.forest, {pointers});
  grower.add_leaves(pointers, fit.margins.data());
}

Fit train(const Dataset& data, size_t threads, bool vector_leaves, bool as_worker = false) {
  RowShard shard(data.table.rows);
  if (as_worker) shard.communicator = [](int64_t*, size_t, size_t) {};  // the others have no rows
  const auto binning = std::make_shared<Binning>(
      fit_binning(data.table, data.category_counts, find_ranges(data.table, threads),
                  Sample(shard, nullptr, 255), 1, threads));
  BinnedTable bins(shard.local_rows, binning, BinnedTable::Purpose::kGrowing);
  bins.append(data.table, threads);
  GrowthSettings settings;
  settings.max_leaves = 20;
  settings.vector_leaves = vector_leaves;
  settings.subsample = settings.colsample = 0.8;
  const size_t trees_at_once = data.outputs() > 1 && !vector_leaves && !as_worker ? threads : 1;
  Grower grower(bins, shard, nullptr, settings, data.outputs(), threads, trees_at_once);
  Fit fit;
  fit.margins.resize(data.targets.size());
  *fit.forest = constant_forest(data.table.columns.size(), std::vector<double>(data.outputs()), 1);
  for (uint32_t round = 0; round < 3; ++round) boost_once(data, round, grower, fit);
  return fit;
}

void check_scores(const Scorer& scorer, const Dataset& data, const Fit& fit, size_t threads) {
  const size_t rows = data.table.rows, outputs = data.outputs();
  for (const Engine engine : {Engine::kBlock, Engine::kRow, Engine::kWalk}) {
    std::vector<double> scores(rows * outputs);
    scorer.predict(data.table, Link(), threads, engine, scores.data());
    for (size_t index = 0; index < scores.size(); ++index) {
      check(scores[index] == fit.margins[index % outputs * rows + index / outputs],
            "every engine gives the training margins");
    }
  }
}

std::vector<int32_t> leaves_of(const Scorer& scorer, const Table& table, size_t threads) {
  std::vector<int32_t> leaves(table.rows * scorer.forest().trees.size());
  scorer.find_leaves(table, threads, leaves.data());
  return leaves;
}

void exercise_model(size_t rows, size_t outputs, size_t threads, bool vector_leaves = false) {
  const Dataset data(rows, outputs);
  const Fit fit = train(data, 1, vector_leaves);
  const std::vector<int32_t> leaves = leaves_of(Scorer(fit.forest), data.table, 1);
  const auto train_and_score = [&](const Scorer& scorer) {
    check_scores(scorer, data, fit, threads);
    check(leaves_of(scorer, data.table, threads) == leaves, "threads find the same leaves");
    check(train(data, threads, vector_leaves).margins == fit.margins,
          "threads grow the same trees");
  };
  train_and_score(Scorer(fit.forest));
  check(train(data, threads, vector_leaves, true).margins == fit.margins,
        "trees that share their messages are the same");
  // These callers compete for the pool.
  const Scorer shared(fit.forest);
  from_three_callers([&] { train_and_score(shared); });
}

}  // namespace
}  // namespace hornbeam

int main() {
  using namespace hornbeam;
  exercise_pool();
  from_three_callers(exercise_pool);
  exercise_model(70'000, 1, 3);  // threads share each tree
  exercise_model(20'000, 4, 2);  // each thread has its own trees
  exercise_model(5'000, 2, 3);   // there are more threads than trees
  exercise_model(10'000, 3, 2, true);
  std::puts("the pool, the grower and the engines agree at every thread count");
}
