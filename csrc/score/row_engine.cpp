#include "score/row_engine.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace hornbeam {
namespace {

// Returns the share of the training rows that reached each split; by halves where the covers do not
// say.
std::vector<float> shares_of_rows(const Tree& tree) {
  std::vector<float> shares(tree.splits.size(), 1);
  for (size_t index = 0; index < shares.size(); ++index) {
    const Split& parent = tree.splits[index];
    for (const Child child : {parent.left, parent.right}) {
      if (is_leaf(child)) continue;
      const double ratio = tree.splits.begin()[child].cover / parent.cover;
      shares.begin()[child] =
          shares[index] * static_cast<float>(ratio >= 0 && ratio < 1 ? ratio : 0.5);
    }
  }
  return shares;
}

}  // namespace

RowEngine::RowEngine(const Forest& forest) : forest_(forest) {
  const SplitInputs inputs(forest, kAllSplitFlags);
  inputs_ = inputs.all();
  const size_t node_count = 2 * forest.leaf_count();
  nodes_ = Buffer<Node>::for_scattered_reads(node_count);
  leaf_numbers_.reserve(node_count);
  for (size_t first = 0; first < forest.trees.size(); first += kInterleavedTrees) {
    Group group{first, std::min(kInterleavedTrees, forest.trees.size() - first), 0, 0, false};
    double depths = 0;
    for (size_t lane = 0; lane < group.tree_count; ++lane) {
      depths += add_tree(forest.trees[first + lane], inputs, group);
    }
    group.usual_depth =
        std::min(group.most_depth,
                 static_cast<size_t>(std::ceil(depths / static_cast<double>(group.tree_count))));
    groups_.push_back(group);
  }
}

// Lays out a tree's nodes. The children of the busiest splits come first, so that the nodes which
// most rows visit share cache lines. Returns the depth that a row can expect to reach.
double RowEngine::add_tree(const Tree& tree, const SplitInputs& inputs, Group& group) {
  const auto root = static_cast<uint32_t>(leaf_numbers_.size());
  const size_t splits = tree.splits.size();
  roots_.push_back(root);
  outputs_.push_back(tree.output);
  leaf_numbers_.resize(root + 2 * splits + 1);
  const std::vector<float> shares = shares_of_rows(tree);
  std::vector<uint32_t> order(splits), left_of(splits);
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](size_t a, size_t b) { return shares[a] > shares[b]; });
  for (uint32_t nth = 0; nth < splits; ++nth) left_of[order[nth]] = root + 1 + 2 * nth;

  const auto place = [&](Child child, uint32_t position) {
    if (is_leaf(child)) {
      const double value = tree.leaf_values[leaf_number(child) * forest_.leaf_width];
      nodes_[position] = {bit_cast<uint64_t>(value), 0, position};
      leaf_numbers_[position] = static_cast<uint32_t>(leaf_number(child));
      return;
    }
    const Split& split = tree.splits.begin()[child];
    const uint32_t key = inputs.index_of(split) + 1, left = left_of.begin()[child];
    group.has_sets |= split.has(kCategorical);
    nodes_[position] = split.has(kCategorical) ? Node{add_set(tree, split), key + kSetNode, left}
                                               : Node{ordered_key(split.threshold), key, left};
  };
  place(tree.root(), root);
  for (size_t index = 0; index < splits; ++index) {
    place(tree.splits[index].left, left_of[index]);
    place(tree.splits[index].right, left_of[index] + 1);
  }
  group.most_depth = std::max<size_t>(group.most_depth, tree.depth());
  return std::accumulate(shares.begin(), shares.end(), 0.0);
}

uint64_t RowEngine::add_set(const Tree& tree, const Split& split) {
  const uint64_t first_word = goes_right_.size();
  uint32_t carried = !split.has(kMissingLeft);
  for (size_t word = split.set_begin; word < split.set_end; ++word) {
    goes_right_.push_back(~tree.set_words[word] << 1 | carried);
    carried = ~tree.set_words[word] >> 31;
  }
  goes_right_.push_back(2 | carried);
  return (uint64_t{split.set_bits()} + 1) << 32 | first_word;
}

uint64_t RowEngine::key_of(double value, SplitInput input) const {
  value = seen_value(value, input.flags, forest_.missing_value);
  if (input.flags & kCategorical) {
    return std::isnan(value) ? 0 : 1 + category_code(value, input.flags);
  }
  if (std::isnan(value)) return input.flags & kMissingLeft ? 0 : UINT64_MAX;
  return ordered_key(value);
}

void RowEngine::prepare(const double* row, uint64_t* keys) const {
  *keys++ = 0;
  for (const SplitInput input : inputs_) *keys++ = key_of(row[input.feature], input);
}

void RowEngine::prepare(const Table& table, size_t first, size_t rows, uint64_t* keys) const {
  const size_t stride = key_count();
  for (size_t row = 0; row < rows; ++row) keys[row * stride] = 0;
  for (const SplitInput input : inputs_) {
    double values[kMaxBatchRows];
    table.columns[input.feature].read(first, rows, values);
    ++keys;
    for (size_t row = 0; row < rows; ++row) keys[row * stride] = key_of(values[row], input);
  }
}

// Walks one row through a group's trees, and writes each tree's leaf to `at`.
template <bool WithSets>
void RowEngine::walk(const Group& group, const uint64_t* keys, const Node** at) const {
  const Node* nodes = nodes_.data();
  const uint32_t* sets = goes_right_.data();
  const auto goes_right = [&](const Node& node) -> size_t {
    if constexpr (!WithSets) return keys[node.key] > node.operand;
    const uint64_t key = keys[node.key & ~kSetNode], is_set = node.key >> 31;
    const uint64_t set = node.operand & (0 - is_set), entry = std::min(key, set >> 32);
    const uint32_t bit = sets[(set & UINT32_MAX) + entry / 32] >> entry % 32 & 1;
    return bit | ((key > node.operand) & !is_set);
  };
  const auto advance = [&](const Node*& node) {
    node = nodes + (node->left + goes_right(*node));
    __builtin_prefetch(node);  // it arrives while the other trees take their turn
  };
  const size_t lanes = group.tree_count;
  for (size_t lane = 0; lane < lanes; ++lane) at[lane] = nodes + roots_[group.first_tree + lane];
  for (size_t depth = group.usual_depth; depth > 0; --depth) {
#pragma GCC unroll 8
    for (size_t lane = 0; lane < lanes; ++lane) advance(at[lane]);
  }
  if (group.usual_depth == group.most_depth) return;
  const Node** unfinished[kInterleavedTrees];
  size_t count = 0;
  for (size_t lane = 0; lane < lanes; ++lane) {
    unfinished[count] = at + lane;
    count += at[lane]->key != 0;
  }
  while (count > 0) {
    const size_t before = std::exchange(count, 0);
    for (size_t i = 0; i < before; ++i) {
      const Node** lane = unfinished[count] = unfinished[i];
      count += (*lane)->key != 0;
      advance(*lane);
    }
  }
}

// Calls visit(row, group, leaf nodes), for each row in tree order. All rows pass through a group
// while it is in the cache.
template <class Visitor>
void RowEngine::visit_leaves(const uint64_t* keys, size_t rows, const Visitor& visit) const {
  for (const Group& group : groups_) {
    for (size_t row = 0; row < rows; ++row) {
      const Node* leaves[kInterleavedTrees];
      const uint64_t* row_keys = keys + row * key_count();
      group.has_sets ? walk<true>(group, row_keys, leaves) : walk<false>(group, row_keys, leaves);
      visit(row, group, leaves);
    }
  }
}

void RowEngine::add_leaves(const Group& group, const Node* const* leaves, double* sums) const {
  const size_t width = forest_.leaf_width;
  const auto value = [&](size_t lane) { return bit_cast<double>(leaves[lane]->operand); };
  if (forest_.output_count() == 1) {  // the sum can then stay in a register
    double sum = *sums;
    for (size_t lane = 0; lane < group.tree_count; ++lane) sum += value(lane);
    *sums = sum;
    return;
  }
  for (size_t lane = 0; lane < group.tree_count; ++lane) {
    const size_t tree = group.first_tree + lane;
    double* own = sums + outputs_[tree];
    own[0] += value(lane);
    if (width == 1) continue;
    const double* values = &forest_.trees[tree].leaf_values[number_of(leaves[lane]) * width];
    for (size_t k = 1; k < width; ++k) own[k] += values[k];
  }
}

void RowEngine::score(const uint64_t* keys, size_t rows, double* margins) const {
  const size_t outputs = forest_.output_count();
  for (size_t row = 0; row < rows; ++row) {
    std::copy_n(forest_.initial_margins.data(), outputs, margins + row * outputs);
  }
  visit_leaves(keys, rows, [&](size_t row, const Group& group, const Node* const* leaves) {
    add_leaves(group, leaves, margins + row * outputs);
  });
}

void RowEngine::find_leaves(const uint64_t* keys, size_t rows, int32_t* leaf_ids) const {
  const std::vector<Tree>& trees = forest_.trees;
  visit_leaves(keys, rows, [&](size_t row, const Group& group, const Node* const* leaves) {
    for (size_t lane = 0; lane < group.tree_count; ++lane) {
      const size_t tree = group.first_tree + lane;
      leaf_ids[row * trees.size() + tree] =
          static_cast<int32_t>(trees[tree].leaf_ids[number_of(leaves[lane])]);
    }
  });
}

}  // namespace hornbeam
