// Scores one row, or a few, by walking several trees side by side without branches.
#pragma once

#include "score/forest.hpp"
#include "score/split_inputs.hpp"
#include "support/buffer.hpp"
#include "support/table.hpp"

namespace hornbeam {

class RowEngine {
 public:
  static constexpr size_t kMaxBatchRows = 512;

  explicit RowEngine(const Forest& forest);

  // Returns how many keys a row becomes. prepare() makes them once, and every node compares them as
  // plain integers.
  size_t key_count() const { return inputs_.size() + 1; }
  void prepare(const double* row, uint64_t* keys) const;
  void prepare(const Table& table, size_t first, size_t rows, uint64_t* keys) const;

  // These write the margins, or the leaf ids, of `rows` prepared rows, one row after another.
  void score(const uint64_t* keys, size_t rows, double* margins) const;
  void find_leaves(const uint64_t* keys, size_t rows, int32_t* leaf_ids) const;

 private:
  // Enough trees that the processor always has loads to start while it waits for others.
  static constexpr size_t kInterleavedTrees = 64;
  static constexpr uint32_t kSetNode = uint32_t{1} << 31;

  // A split or a leaf. The right child follows the left. A leaf is its own left child and reads key
  // 0, which is 0.
  struct Node {
    // A threshold's key; or a set's first word and, above it, its last entry; or a leaf's value.
    uint64_t operand;
    uint32_t key;  // with kSetNode added for a set
    uint32_t left;
  };

  // Trees that are walked together, a step of each in turn.
  struct Group {
    size_t first_tree, tree_count;
    size_t usual_depth;  // all trees go this deep before the finished ones drop out
    size_t most_depth;
    bool has_sets;
  };

  uint64_t key_of(double value, SplitInput input) const;
  double add_tree(const Tree& tree, const SplitInputs& inputs, Group& group);
  uint64_t add_set(const Tree& tree, const Split& split);

  template <bool WithSets>
  void walk(const Group& group, const uint64_t* keys, const Node** at) const;
  template <class Visitor>
  void visit_leaves(const uint64_t* keys, size_t rows, const Visitor& visit) const;
  void add_leaves(const Group& group, const Node* const* leaves, double* sums) const;
  size_t number_of(const Node* leaf) const { return leaf_numbers_.begin()[leaf - nodes_.data()]; }

  const Forest& forest_;
  std::vector<SplitInput> inputs_;
  Buffer<Node> nodes_;
  std::vector<uint32_t> roots_, outputs_;  // for each tree
  std::vector<uint32_t> leaf_numbers_;     // for each node
  std::vector<Group> groups_;
  std::vector<uint32_t> goes_right_{0};  // for each set: missing, its codes, any code beyond
};

}  // namespace hornbeam
