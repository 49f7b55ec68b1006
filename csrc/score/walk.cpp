#include "score/walk.hpp"

#include <algorithm>

namespace hornbeam {

size_t walk_to_leaf(const Forest& forest, const Tree& tree, const double* row) {
  Child node = tree.root();
  while (!is_leaf(node)) {
    const Split& split = tree.splits[static_cast<size_t>(node)];
    node =
        goes_left(tree, split, row[split.feature], forest.missing_value) ? split.left : split.right;
  }
  return leaf_number(node);
}

void walk_margins(const Forest& forest, const double* row, double* margins) {
  std::copy(forest.initial_margins.begin(), forest.initial_margins.end(), margins);
  for (const Tree& tree : forest.trees) {
    const double* leaf = &tree.leaf_values[walk_to_leaf(forest, tree, row) * forest.leaf_width];
    for (size_t k = 0; k < forest.leaf_width; ++k) margins[tree.output + k] += leaf[k];
  }
}

}  // namespace hornbeam
