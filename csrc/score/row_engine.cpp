#include "score/row_engine.hpp"

#include <algorithm>

namespace hornbeam {

RowEngine::RowEngine(const Forest& forest) : forest_(forest) {
  const Readings readings(forest, kAllSplitFlags);
  readings_ = readings.all();
  nodes_.reserve(2 * forest.leaf_count() + 1);
  nodes_.push_back({0, 0, 0});  // where the spare lanes of the last group rest
  for (uint32_t index = 0; index < forest.trees.size(); ++index) {
    if (index % kSideBySide == 0) groups_.push_back({{}, index, 0, 0, 0, false});
    add_tree(forest.trees[index], readings, groups_.back());
  }
}

void RowEngine::add_tree(const Tree& tree, const Readings& readings, Group& group) {
  const auto root = static_cast<uint32_t>(nodes_.size());
  group.roots[group.tree_count++] = root;
  std::vector<std::pair<Child, uint32_t>> queue{{tree.root(), 0}};
  uint32_t first_leaf_depth = UINT32_MAX;
  for (uint32_t next = 0; next < queue.size(); ++next) {
    const auto [child, depth] = queue[next];
    group.most_depth = std::max(group.most_depth, depth);
    if (is_leaf(child)) {
      first_leaf_depth = std::min(first_leaf_depth, depth);
      nodes_.push_back({leaf_number(child), 0, root + next});
      continue;
    }
    const Split& split = tree.splits[static_cast<size_t>(child)];
    const uint32_t key = readings.index_of(split) + 1;
    const uint32_t left = root + static_cast<uint32_t>(queue.size());
    group.has_sets |= split.has(kCategorical);
    nodes_.push_back(split.has(kCategorical) ? Node{add_set(tree, split), key + kSetNode, left}
                                             : Node{ordered_key(split.threshold), key, left});
    queue.emplace_back(split.left, depth + 1);
    queue.emplace_back(split.right, depth + 1);
  }
  group.least_depth = std::max(group.least_depth, first_leaf_depth);
}

uint64_t RowEngine::add_set(const Tree& tree, const Split& split) {
  const uint64_t first_word = goes_right_.size();
  uint32_t carried = !split.has(kMissingLeft);
  for (size_t word = split.set_begin; word < split.set_end; ++word) {
    goes_right_.push_back(~tree.set_words[word] << 1 | carried);
    carried = ~tree.set_words[word] >> 31;
  }
  goes_right_.push_back(2 | carried);
  return (split.set_bits() + 1) << 32 | first_word;
}

uint64_t RowEngine::key_of(double value, Reading reading) const {
  value = seen_value(value, reading.flags, forest_.missing_value);
  if (reading.flags & kCategorical) {
    return std::isnan(value) ? 0 : 1 + category_code(value, reading.flags);
  }
  if (std::isnan(value)) return reading.flags & kMissingLeft ? 0 : UINT64_MAX;
  return ordered_key(value);
}

void RowEngine::prepare(const double* row, uint64_t* keys) const {
  *keys++ = 0;
  for (const Reading reading : readings_) *keys++ = key_of(row[reading.feature], reading);
}

void RowEngine::prepare(const Table& table, size_t first, size_t rows, uint64_t* keys) const {
  const size_t stride = key_count();
  for (size_t row = 0; row < rows; ++row) keys[row * stride] = 0;
  for (const Reading reading : readings_) {
    double values[kMaxBatchRows];
    table.columns[reading.feature].read(first, rows, values);
    ++keys;
    for (size_t row = 0; row < rows; ++row) keys[row * stride] = key_of(values[row], reading);
  }
}

template <bool WithSets>
void RowEngine::walk(const Group& group, const uint64_t* keys, const Node** leaves) const {
  const Node* nodes = nodes_.data();
  const uint32_t* goes_right = goes_right_.data();
  const auto child_of = [&](const Node& node) -> size_t {
    if constexpr (!WithSets) return node.left + size_t{keys[node.key] > node.operand};
    const uint64_t key = keys[node.key & ~kSetNode], is_set = node.key >> 31;
    const uint64_t set = node.operand & (0 - is_set), entry = std::min(key, set >> 32);
    const uint64_t bit = goes_right[(set & UINT32_MAX) + entry / 32] >> entry % 32 & 1;
    return node.left + (bit | (uint64_t{key > node.operand} & ~is_set));
  };
  size_t at[kSideBySide];
  std::copy_n(group.roots, kSideBySide, at);
  for (uint32_t depth = 1; depth <= group.most_depth; ++depth) {
#pragma GCC unroll 16
    for (size_t lane = 0; lane < kSideBySide; ++lane) at[lane] = child_of(nodes[at[lane]]);
    if (depth < group.least_depth) continue;
    uint32_t unfinished = 0;
#pragma GCC unroll 16
    for (size_t lane = 0; lane < kSideBySide; ++lane) unfinished |= nodes[at[lane]].key;
    if (!unfinished) break;
  }
#pragma GCC unroll 16
  for (size_t lane = 0; lane < kSideBySide; ++lane) leaves[lane] = nodes + at[lane];
}

// Calls visit(row, tree, leaf), for each row in tree order. All rows pass through a group of trees
// while it is in the cache.
template <class Visitor>
void RowEngine::visit_leaves(const uint64_t* keys, size_t rows, const Visitor& visit) const {
  for (const Group& group : groups_) {
    for (size_t row = 0; row < rows; ++row) {
      const Node* leaves[kSideBySide];
      const uint64_t* row_keys = keys + row * key_count();
      group.has_sets ? walk<true>(group, row_keys, leaves) : walk<false>(group, row_keys, leaves);
      for (size_t lane = 0; lane < group.tree_count; ++lane) {
        visit(row, group.first_tree + lane, leaves[lane]->operand);
      }
    }
  }
}

void RowEngine::score(const uint64_t* keys, size_t rows, double* margins) const {
  const size_t outputs = forest_.output_count(), width = forest_.leaf_width;
  for (size_t row = 0; row < rows; ++row) {
    std::copy_n(forest_.initial_margins.data(), outputs, margins + row * outputs);
  }
  visit_leaves(keys, rows, [&](size_t row, size_t index, size_t leaf) {
    const Tree& tree = forest_.trees[index];
    double* sums = margins + row * outputs + tree.output;
    for (size_t k = 0; k < width; ++k) sums[k] += tree.leaf_values[leaf * width + k];
  });
}

void RowEngine::find_leaves(const uint64_t* keys, size_t rows, int32_t* leaf_ids) const {
  const std::vector<Tree>& trees = forest_.trees;
  visit_leaves(keys, rows, [&](size_t row, size_t index, size_t leaf) {
    leaf_ids[row * trees.size() + index] = static_cast<int32_t>(trees[index].leaf_ids[leaf]);
  });
}

}  // namespace hornbeam
