#include "grow/router.hpp"

#include "support/thread_pool.hpp"

namespace hornbeam {

void Router::add_leaves(const GrownTree& grown, RowSample sample, double* margins) {
  // The children of split i are the partition's nodes 2i + 1 and 2i + 2.
  const Tree& tree = grown.tree;
  std::vector<size_t> node_of_split(tree.splits.size()), node_of_leaf(tree.leaf_count());
  size_t next_node = 1;
  for (const Split& split : tree.splits) {
    for (const Child child : {split.left, split.right}) {
      (is_leaf(child) ? node_of_leaf[leaf_number(child)] : node_of_split.begin()[child]) =
          next_node++;
    }
  }
  partition_.reserve_nodes(next_node);
  parallel_for(partition_.shard_count(), threads_, [&](size_t shard, size_t worker) {
    partition_.start(shard, sample);
    for (size_t split = 0; split < tree.splits.size(); ++split) {
      partition_.split(shard, node_of_split[split], 2 * split + 1, grown.tests[split], worker);
    }
    for (size_t leaf = 0; leaf < tree.leaf_count(); ++leaf) {
      const double value = tree.leaf_values[leaf];
      for (const uint32_t row : partition_.rows(shard, node_of_leaf[leaf])) margins[row] += value;
    }
  });
}

}  // namespace hornbeam
