#include "score/walk.hpp"

#include <algorithm>

namespace hornbeam {
namespace {

size_t walk_to_leaf(const SplitTests& tests, const Branches& branches, const Table& table,
                    size_t row) {
  Child node = root_of(branches);
  while (!is_leaf(node)) {
    const Branch& branch = branches[static_cast<size_t>(node)];
    double value;
    table.columns[tests.input(branch.test).feature].read(row, 1, &value);
    node = tests.goes_left(branch.test, branch.missing_left, value) ? branch.left : branch.right;
  }
  return leaf_number(node);
}

}  // namespace

void walk_margins(const Forest& forest, const Table& table, size_t begin, size_t end,
                  double* margins) {
  const size_t outputs = forest.output_count(), width = forest.leaf_width;
  for (size_t row = 0; row < end - begin; ++row) {
    std::copy_n(forest.initial_margins.data(), outputs, margins + row * outputs);
  }
  Branches branches;
  std::vector<double> values;
  for (const Forest::Tree& tree : forest.trees) {
    forest.read_branches(tree, branches);
    forest.read_leaf_values(tree, values);
    for (size_t row = 0; row < end - begin; ++row) {
      const double* leaf =
          &values[walk_to_leaf(forest.tests, branches, table, begin + row) * width];
      for (size_t k = 0; k < width; ++k) margins[row * outputs + tree.output + k] += leaf[k];
    }
  }
}

}  // namespace hornbeam
