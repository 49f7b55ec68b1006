#include "grow/grower.hpp"

#include <stdexcept>

#include "support/thread_pool.hpp"

namespace hornbeam {
namespace {

enum RandomPurpose : uint64_t { kRows, kColumns };

// Returns whether each thread should grow whole trees. Whole trees make better tasks than small
// nodes do, but each needs its own working memory. Workers must send their messages in one order.
bool grows_a_tree_per_thread(const RowShard& shard, size_t outputs, size_t threads) {
  constexpr size_t kMaxRows = 1 << 18;
  return outputs >= threads && shard.local_rows < kMaxRows && !shard.is_distributed();
}

}  // namespace

Grower::Grower(const BinnedTable& table, RowShard shard, const double* weights,
               const GrowthSettings& settings, size_t outputs, size_t threads)
    : table_(table),
      settings_(settings),
      weights_(weights, std::move(shard), threads),
      outputs_(outputs),
      threads_per_tree_(grows_a_tree_per_thread(weights_.shard, outputs, threads) ? 1 : threads),
      workspaces_(threads / threads_per_tree_),
      leaf_of_row_(outputs * table.rows()) {
  if (table.purpose() != BinnedTable::Purpose::kGrowing || !table.is_full()) {
    throw std::invalid_argument("trees cannot grow on this table");
  }
  for (Workspace& workspace : workspaces_) {
    workspace.builder =
        std::make_unique<TreeBuilder>(table, weights_, settings_, threads_per_tree_);
    if (settings.subsample < 1)
      workspace.router = std::make_unique<Router>(table, threads_per_tree_);
  }
}

RowSample Grower::sample_for(uint32_t round) const {
  return {RandomKey(settings_.seed).branch(kRows).branch(round), settings_.subsample, false,
          &weights_.shard};
}

std::vector<GrownTree> Grower::grow(Gradients gradients, uint32_t round) {
  std::vector<GrownTree> trees(outputs_);
  const RandomKey column_key = RandomKey(settings_.seed).branch(kColumns).branch(round);
  parallel_for(outputs_, workspaces_.size(), [&](size_t output, size_t thread) {
    const size_t start = output * rows();
    const Gradients own{gradients.gradients + start,
                        gradients.hessians ? gradients.hessians + start : nullptr};
    TreeBuilder& builder = *workspaces_[thread].builder;
    std::vector<Node>& nodes = builder.build(own, sample_for(round), column_key.branch(output));
    trees[output] = finish_tree(nodes, builder, {own, weights_, settings_, table_.binning()},
                                &leaf_of_row_[start]);
    trees[output].tree.output = static_cast<uint32_t>(output);
    trees[output].tree.round = round;
  });
  return trees;
}

void Grower::add_leaves(const std::vector<const GrownTree*>& trees, double* margins) {
  constexpr size_t kTaskRows = 1 << 14;
  parallel_for(trees.size(), workspaces_.size(), [&](size_t index, size_t thread) {
    const Tree& tree = trees[index]->tree;
    const int32_t* leaves = leaf_of_row(tree.output);
    double* own = margins + tree.output * rows();
    std::vector<double> values{0};  // for leaf -1
    values.insert(values.end(), tree.leaf_values.begin(), tree.leaf_values.end());
    parallel_ranges(rows(), kTaskRows, threads_per_tree_, [&](size_t begin, size_t end, size_t) {
      const double* value_of = values.data() + 1;
      for (size_t row = begin; row < end; ++row) own[row] += value_of[leaves[row]];
    });
    if (Router* router = workspaces_[thread].router.get()) {
      router->add_leaves(*trees[index], sample_for(tree.round).complement(), own);
    }
  });
}

std::vector<std::vector<GrownTree>> grow_in_parallel(const std::vector<Grower*>& growers,
                                                     const std::vector<Gradients>& gradients,
                                                     uint32_t round, size_t threads) {
  std::vector<std::vector<GrownTree>> rounds(growers.size());
  parallel_for(growers.size(), threads, [&](size_t index, size_t) {
    rounds[index] = growers[index]->grow(gradients[index], round);
  });
  return rounds;
}

}  // namespace hornbeam
