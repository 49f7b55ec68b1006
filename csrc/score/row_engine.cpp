#include "score/row_engine.hpp"

#include <numeric>
#include <utility>

namespace hornbeam {
namespace {

// Returns the depth that a training row could expect to reach; by halves where the covers do not
// say.
double usual_depth(const Tree& tree) {
  std::vector<double> shares(tree.splits.size(), 1);
  for (size_t index = 0; index < shares.size(); ++index) {
    const Split& parent = tree.splits[index];
    for (const Child child : {parent.left, parent.right}) {
      if (is_leaf(child)) continue;
      const double ratio = tree.splits.begin()[child].cover / parent.cover;
      shares.begin()[child] = shares[index] * (ratio >= 0 && ratio < 1 ? ratio : 0.5);
    }
  }
  return std::accumulate(shares.begin(), shares.end(), 0.0);
}

// Steps in lockstep cost half as much as the others, so they go on a little past the usual depth.
std::pair<uint32_t, bool> plan_lockstep(const Tree* trees, size_t count) {
  uint32_t deepest = 0;
  double usual = 0;
  for (const Tree* tree = trees; tree < trees + count; ++tree) {
    deepest = std::max(deepest, tree->depth());
    usual += usual_depth(*tree) / static_cast<double>(count);
  }
  const auto steps = static_cast<uint32_t>(usual + 1.5);
  return deepest <= steps + 2 ? std::pair(deepest, false) : std::pair(steps, true);
}

template <class AnyNode>
[[gnu::always_inline]] inline const AnyNode* step(const AnyNode* node, const uint8_t* keys) {
  return node + (size_t{node->left} + (keys[node->key] > node->rank));
}

}  // namespace

RowEngine::RowEngine(const SplitTests& tests) : forest_(tests.forest), keys_(tests) {
  const std::vector<Tree>& trees = forest_.trees;
  const auto is_small = [](const Tree& tree) { return tree.leaf_count() <= 256; };
  if (keys_.count() <= 65'536 && std::all_of(trees.begin(), trees.end(), is_small)) {
    lay_out(tests, small_nodes_);
  } else {
    lay_out(tests, large_nodes_);
  }
  for (size_t first = 0; first < trees.size(); first += kLanes) {
    lockstep_.push_back(plan_lockstep(&trees[first], std::min(kLanes, trees.size() - first)));
  }
}

// Node 0 is a leaf, at which the trees that pad the last lanes start.
template <class AnyNode>
void RowEngine::lay_out(const SplitTests& tests, Buffer<AnyNode>& nodes) {
  nodes = Buffer<AnyNode>::for_scattered_reads(2 * forest_.leaf_count() + 1);
  nodes[0] = {};
  const SplitTests::Place* places = tests.places.data();
  uint32_t root = 1;
  for (const Tree& tree : forest_.trees) {
    trees_.push_back({tree.leaf_values.data(), root, tree.output});
    add_tree(tree, places, &nodes[root]);
    places += tree.splits.size();
    root += static_cast<uint32_t>(2 * tree.splits.size() + 1);
  }
  trees_.resize(round_up(trees_.size(), kLanes));
}

// Breadth first, so that no child lies farther ahead than the tree has leaves, and the top levels
// share a cache line.
template <class AnyNode>
void RowEngine::add_tree(const Tree& tree, const SplitTests::Place* places, AnyNode* nodes) const {
  using Key = decltype(AnyNode::key);
  using Field = decltype(AnyNode::left);
  std::vector<Child> queue(2 * tree.splits.size() + 1, tree.root());
  for (size_t next = 0, end = 1; next < end; ++next) {
    const Child child = queue[next];
    if (is_leaf(child)) {
      nodes[next] = {0, static_cast<Field>(leaf_number(child)), 0};
      continue;
    }
    const Split& split = tree.splits.begin()[child];
    const auto [key, rank] = keys_.comparison_of(split, places[child]);
    nodes[next] = {static_cast<Key>(key), rank, static_cast<Field>(end - next)};
    queue[end++] = split.left;
    queue[end++] = split.right;
  }
}

// Walks one row through a group's trees, and writes each tree's leaf to `at`. They go in lockstep
// at first, and then only those go on that have not arrived.
template <class AnyNode>
void RowEngine::walk(const AnyNode* nodes, size_t first, size_t count, const uint8_t* keys,
                     const AnyNode** at) const {
  uint8_t unfinished[kGroupTrees];
  size_t waiting = 0;
  for (size_t tree = 0; tree < count; tree += kLanes) {
    const auto [steps, goes_deeper] = lockstep_[(first + tree) / kLanes];
    const AnyNode* lanes[kLanes];
#pragma GCC unroll 8
    for (size_t i = 0; i < kLanes; ++i) lanes[i] = nodes + trees_[first + tree + i].root;
    for (uint32_t left = steps; left > 0; --left) {
#pragma GCC unroll 8
      for (size_t i = 0; i < kLanes; ++i) lanes[i] = step(lanes[i], keys);
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < kLanes; ++i) at[tree + i] = lanes[i];
    if (!goes_deeper) continue;
#pragma GCC unroll 8
    for (size_t i = 0; i < kLanes; ++i) {
      unfinished[waiting] = static_cast<uint8_t>(tree + i);
      waiting += lanes[i]->left != 0;
    }
  }
  while (waiting > 0) {
    const size_t before = std::exchange(waiting, 0);
    for (size_t i = 0; i < before; ++i) {
      const uint8_t tree = unfinished[waiting] = unfinished[i];
      at[tree] = step(step(at[tree], keys), keys);
      waiting += at[tree]->left != 0;
    }
  }
}

// Calls visit(row, first tree, tree count, leaf nodes), for each row in tree order. All rows pass
// through a group while it is in the cache.
template <class Visitor>
void RowEngine::visit_leaves(const uint8_t* keys, size_t rows, const Visitor& visit) const {
  const auto visit_all = [&](const auto* nodes) {
    for (size_t first = 0; first < forest_.trees.size(); first += kGroupTrees) {
      const size_t count = std::min(kGroupTrees, forest_.trees.size() - first);
      for (size_t row = 0; row < rows; ++row) {
        decltype(nodes) leaves[kGroupTrees];
        walk(nodes, first, count, keys + row * keys_.count(), leaves);
        visit(row, first, count, leaves);
      }
    }
  };
  small_nodes_.size() ? visit_all(small_nodes_.data()) : visit_all(large_nodes_.data());
}

template <class AnyNode>
void RowEngine::add_leaves(size_t first, size_t count, const AnyNode* const* leaves,
                           double* sums) const {
  const TreeEntry* trees = &trees_[first];
  const size_t width = forest_.leaf_width;
  if (forest_.output_count() == 1) {  // the sum can then stay in a register
    double sum = *sums;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; ++i) sum += trees[i].leaf_values[leaves[i]->rank];
    *sums = sum;
  } else if (width == 1) {
    for (size_t i = 0; i < count; ++i)
      sums[trees[i].output] += trees[i].leaf_values[leaves[i]->rank];
  } else {
    for (size_t i = 0; i < count; ++i) {
      const double* values = trees[i].leaf_values + leaves[i]->rank * width;
      for (size_t k = 0; k < width; ++k) sums[trees[i].output + k] += values[k];
    }
  }
}

void RowEngine::score(const uint8_t* keys, size_t rows, double* margins) const {
  const size_t outputs = forest_.output_count();
  for (size_t row = 0; row < rows; ++row) {
    std::copy_n(forest_.initial_margins.data(), outputs, margins + row * outputs);
  }
  visit_leaves(keys, rows, [&](size_t row, size_t first, size_t count, const auto* leaves) {
    add_leaves(first, count, leaves, margins + row * outputs);
  });
}

void RowEngine::find_leaves(const uint8_t* keys, size_t rows, int32_t* leaf_ids) const {
  const std::vector<Tree>& trees = forest_.trees;
  visit_leaves(keys, rows, [&](size_t row, size_t first, size_t count, const auto* leaves) {
    for (size_t i = 0; i < count; ++i) {
      leaf_ids[row * trees.size() + first + i] =
          static_cast<int32_t>(trees[first + i].leaf_ids[leaves[i]->rank]);
    }
  });
}

}  // namespace hornbeam
