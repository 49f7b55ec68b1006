#include "grow/grower.hpp"

#include <stdexcept>

#include "support/thread_pool.hpp"

namespace hornbeam {
namespace {

enum RandomPurpose : uint64_t { kRows, kColumns, kSketch };

// Returns whether each thread should grow whole trees. Whole trees make better tasks than small
// nodes do, but each needs its own working memory. Workers must send their messages in one order.
bool grows_a_tree_per_thread(const RowShard& shard, size_t trees, size_t threads) {
  constexpr size_t kMaxRows = 1 << 18;
  return trees >= threads && shard.local_rows < kMaxRows && !shard.is_distributed();
}

}  // namespace

Grower::Grower(const BinnedTable& table, RowShard shard, const double* weights,
               const GrowthSettings& settings, size_t outputs, size_t threads)
    : table_(table),
      settings_(settings),
      weights_(weights, std::move(shard), threads),
      outputs_(outputs),
      trees_a_round_(settings.vector_leaves ? 1 : outputs),
      threads_per_tree_(grows_a_tree_per_thread(weights_.shard, trees_a_round_, threads) ? 1
                                                                                         : threads),
      workspaces_(threads / threads_per_tree_),
      leaf_of_row_(trees_a_round_ * table.rows()) {
  if (table.purpose() != BinnedTable::Purpose::kGrowing || !table.is_full()) {
    throw std::invalid_argument("trees cannot grow on this table");
  }
  if (trees_a_round_ < outputs) sketch_.emplace(weights_, settings_, outputs, threads);
  for (Workspace& workspace : workspaces_) {
    workspace.builder =
        std::make_unique<TreeBuilder>(table, weights_, settings_, threads_per_tree_);
    if (settings.subsample < 1)
      workspace.router = std::make_unique<Router>(table, threads_per_tree_);
  }
}

RowSample Grower::sample_for(uint32_t round) const {
  return {RandomKey(settings_.seed).branch(kRows).branch(round), settings_.subsample,
          &weights_.shard};
}

std::vector<GrownTree> Grower::grow(Gradients gradients, uint32_t round) {
  std::vector<GrownTree> trees(trees_a_round_);
  const RandomKey column_key = RandomKey(settings_.seed).branch(kColumns).branch(round);
  parallel_for(trees_a_round_, workspaces_.size(), [&](size_t output, size_t thread) {
    const size_t start = output * rows();
    const Gradients own{gradients.gradients + start,
                        gradients.hessians ? gradients.hessians + start : nullptr};
    TreeBuilder& builder = *workspaces_[thread].builder;
    const Gradients searched =
        sketch_ ? sketch_->project(own, RandomKey(settings_.seed).branch(kSketch).branch(round))
                : own;
    std::vector<Node>& nodes =
        builder.build(searched, sample_for(round), column_key.branch(output));
    const LeafInputs inputs{
        own, sketch_ ? sketch_->largest() : std::vector{builder.fixed_gradients().largest()},
        weights_, settings_, table_.binning()};
    trees[output] = finish_tree(nodes, builder, inputs, &leaf_of_row_[start]);
    trees[output].tree.output = static_cast<uint32_t>(output);
  });
  return trees;
}

void Grower::add_leaves(const std::vector<const GrownTree*>& trees, double* margins) {
  constexpr size_t kTaskValues = 1 << 14;
  parallel_for(trees.size(), workspaces_.size(), [&](size_t index, size_t thread) {
    const Tree& tree = trees[index]->tree;
    const int32_t* leaves = leaf_of_row(tree.output);
    const size_t count = tree.leaf_count();
    std::vector<double> values(tree.width *
                               (count + 1));  // each output's start with a 0, for leaf -1
    for (size_t k = 0; k < tree.width; ++k)
      std::copy_n(&tree.leaf_values[k * count], count, &values[k * (count + 1) + 1]);
    const size_t grain = std::max<size_t>(kTaskValues / tree.width, 1024);
    parallel_ranges(rows(), grain, threads_per_tree_, [&](size_t begin, size_t end, size_t) {
      for (size_t k = 0; k < tree.width; ++k) {
        const double* __restrict value_of = &values[k * (count + 1) + 1];
        double* own = margins + (tree.output + k) * rows();
#pragma GCC unroll 4
        for (size_t row = begin; row < end; ++row) own[row] += value_of[leaves[row]];
      }
    });
    if (Router* router = workspaces_[thread].router.get()) {
      router->add_leaves(*trees[index], RowSample::left_out(leaves), margins);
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
