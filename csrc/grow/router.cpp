#include "grow/router.hpp"

#include "support/thread_pool.hpp"

namespace hornbeam {

void Router::add_leaves(const GrownTree& grown, RowSample sample, double* margins) {
  // The children of split i are the row sets 2i + 1 and 2i + 2.
  const Tree& tree = grown.tree;
  std::vector<size_t> row_set_of_split(tree.splits.size()), row_set_of_leaf(tree.leaf_count());
  size_t next_row_set = 1;
  for (const Split& split : tree.splits) {
    for (const Child child : {split.left, split.right}) {
      (is_leaf(child) ? row_set_of_leaf[leaf_number(child)] : row_set_of_split.begin()[child]) =
          next_row_set++;
    }
  }
  partitioner_.reserve_row_sets(next_row_set);
  parallel_for(partitioner_.block_count(), threads_, [&](size_t block, size_t thread) {
    partitioner_.start(block, sample);
    for (size_t split = 0; split < tree.splits.size(); ++split) {
      partitioner_.split(block, row_set_of_split[split], 2 * split + 1, grown.tests[split], thread);
    }
    for (size_t k = 0; k < tree.width; ++k) {
      double* own = margins + (tree.output + k) * rows();
      for (size_t leaf = 0; leaf < tree.leaf_count(); ++leaf) {
        const double value = tree.leaf_values[k * tree.leaf_count() + leaf];
        for (const uint32_t row : partitioner_.rows(block, row_set_of_leaf[leaf]))
          own[row] += value;
      }
    }
  });
}

}  // namespace hornbeam
