#include "grow/grower.hpp"

#include <stdexcept>

#include "collective/message_sharing.hpp"
#include "support/thread_pool.hpp"

namespace hornbeam {
namespace {

enum RandomPurpose : uint64_t { kRows, kColumns, kSketch };

// Returns how many of a round's trees grow side by side between workers, to share their messages.
// Each needs its own working memory, and every worker must come to the same number.
size_t trees_sharing_messages(const RowShard& shard, size_t trees) {
  constexpr int64_t kMostRowsInAll = 1 << 25, kMostTrees = 16;
  if (trees == 1) return 1;
  const int64_t rows = shard.maximum(static_cast<int64_t>(shard.local_rows));
  return std::min(
      trees, static_cast<size_t>(std::clamp<int64_t>(kMostRowsInAll / (rows + 1), 1, kMostTrees)));
}

}  // namespace

Grower::Grower(const BinnedTable& table, RowShard shard, const double* weights,
               const GrowthSettings& settings, size_t outputs, size_t threads, size_t trees_at_once)
    : table_(table),
      settings_(settings),
      weights_(weights, std::move(shard), threads),
      outputs_(outputs),
      trees_a_round_(settings.vector_leaves ? 1 : outputs),
      threads_(threads),
      trees_at_once_(std::clamp<size_t>(trees_at_once, 1, threads)),
      workspaces_(weights_.shard.is_distributed()
                      ? trees_sharing_messages(weights_.shard, trees_a_round_)
                      : std::min(trees_a_round_, trees_at_once_)),
      leaf_of_row_(trees_a_round_ * table.rows()) {
  if (table.purpose() != BinnedTable::Purpose::kGrowing || !table.is_full()) {
    throw std::invalid_argument("trees cannot grow on this table");
  }
  const size_t threads_a_tree = threads / trees_at_once_;
  if (trees_a_round_ < outputs) sketch_.emplace(weights_, settings_, outputs, threads_a_tree);
  for (Workspace& workspace : workspaces_) {
    workspace.builder = std::make_unique<TreeBuilder>(table, weights_, settings_, threads_a_tree);
    if (settings.subsample < 1)
      workspace.router = std::make_unique<Router>(table, threads_a_workspace());
  }
}

size_t Grower::threads_a_workspace() const {
  return weights_.shard.is_distributed() || workspaces_.size() == 1 ? threads_ : 1;
}

GrownTree Grower::grow_tree(Gradients gradients, uint32_t round, size_t output, size_t workspace) {
  const size_t start = output * rows();
  const Gradients own{gradients.gradients + start,
                      gradients.hessians ? gradients.hessians + start : nullptr};
  const auto key_for = [&](RandomPurpose purpose) {
    return RandomKey(settings_.seed).branch(purpose).branch(round);
  };
  TreeBuilder& builder = *workspaces_[workspace].builder;
  const Gradients searched = sketch_ ? sketch_->project(own, key_for(kSketch)) : own;
  const RowSample sample{key_for(kRows), settings_.subsample, &weights_.shard};
  std::vector<Node>& nodes = builder.build(searched, sample, key_for(kColumns).branch(output));
  const LeafInputs inputs{
      own, sketch_ ? sketch_->largest() : std::vector{builder.fixed_gradients().largest()},
      weights_, settings_, table_.binning()};
  GrownTree grown = finish_tree(nodes, builder, inputs, &leaf_of_row_[start]);
  grown.tree.output = static_cast<uint32_t>(output);
  return grown;
}

void Grower::add_leaves(const std::vector<const GrownTree*>& trees, double* margins) {
  constexpr size_t kTaskValues = 1 << 14;
  const size_t trees_at_once = weights_.shard.is_distributed() ? 1 : workspaces_.size();
  parallel_for(trees.size(), trees_at_once, [&](size_t index, size_t thread) {
    const Tree& tree = trees[index]->tree;
    const int32_t* leaves = leaf_of_row(tree.output);
    const size_t count = tree.leaf_count();
    // Each output's values start with a 0, for leaf -1.
    std::vector<double> values(tree.width * (count + 1));
    for (size_t k = 0; k < tree.width; ++k)
      std::copy_n(&tree.leaf_values[k * count], count, &values[k * (count + 1) + 1]);
    const size_t grain = std::max<size_t>(kTaskValues / tree.width, 1024);
    parallel_ranges(rows(), grain, threads_a_workspace(), [&](size_t begin, size_t end, size_t) {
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

Rounds Grower::grow_between_workers(const std::vector<Grower*>& growers,
                                    const std::vector<Gradients>& gradients, uint32_t round) {
  Rounds rounds(growers.size());
  std::vector<std::pair<size_t, size_t>> jobs;  // a grower, and one of its workspaces
  for (size_t index = 0; index < growers.size(); ++index) {
    rounds[index].resize(growers[index]->trees_a_round_);
    for (size_t at = 0; at < growers[index]->workspaces_.size(); ++at) jobs.emplace_back(index, at);
  }
  run_sharing_messages(jobs.size(), growers[0]->weights_.shard, [&](size_t job) {
    const auto [index, workspace] = jobs[job];
    Grower& grower = *growers[index];
    for (size_t k = workspace; k < grower.trees_a_round_; k += grower.workspaces_.size()) {
      rounds[index][k] = grower.grow_tree(gradients[index], round, k, workspace);
    }
  });
  return rounds;
}

Rounds Grower::grow_in_parallel(const std::vector<Grower*>& growers,
                                const std::vector<Gradients>& gradients, uint32_t round) {
  if (!growers.empty() && growers[0]->weights_.shard.is_distributed()) {
    return grow_between_workers(growers, gradients, round);
  }
  Rounds rounds(growers.size());
  std::vector<std::pair<size_t, size_t>> jobs;  // a grower, and one of its outputs
  size_t trees_at_once = SIZE_MAX;
  for (size_t index = 0; index < growers.size(); ++index) {
    rounds[index].resize(growers[index]->trees_a_round_);
    for (size_t k = 0; k < rounds[index].size(); ++k) jobs.emplace_back(index, k);
    trees_at_once = std::min(trees_at_once, growers[index]->trees_at_once_);
  }
  parallel_for(jobs.size(), trees_at_once, [&](size_t job, size_t thread) {
    const auto [index, k] = jobs[job];
    Grower& grower = *growers[index];
    // A grower has a workspace for each of its trees, or else for each thread.
    const size_t workspace = grower.workspaces_.size() == grower.trees_a_round_ ? k : thread;
    rounds[index][k] = grower.grow_tree(gradients[index], round, k, workspace);
  });
  return rounds;
}

}  // namespace hornbeam
