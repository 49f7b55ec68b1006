// Scores one row, or a few, by walking many trees side by side without branches.
#pragma once

#include "score/row_keys.hpp"
#include "support/buffer.hpp"

namespace hornbeam {

class RowEngine {
 public:
  // The tests must outlive it.
  explicit RowEngine(const SplitTests& tests);

  const RowKeys& keys() const { return keys_; }

  // These write the margins, or the leaf ids, of `rows` rows of keys, one row after another.
  void score(const uint8_t* keys, size_t rows, double* margins) const;
  void find_leaves(const uint8_t* keys, size_t rows, int32_t* leaf_ids) const;

 private:
  // Enough trees that the processor always has loads to start while it waits for others.
  static constexpr size_t kGroupTrees = 128;
  // As many as there are registers for.
  static constexpr size_t kLanes = 8;

  // A split or a leaf. `left` is how far ahead the left child lies, and the right one follows it. A
  // leaf is its own left child, reads key 0, and has its number for a rank.
  template <class Key, class Field>
  struct Node {
    Key key;
    Field rank, left;
  };
  // Sixteen fit a cache line. They serve trees of up to 256 leaves, and up to 65,536 keys.
  using SmallNode = Node<uint16_t, uint8_t>;
  using LargeNode = Node<uint32_t, uint32_t>;

  struct TreeEntry {
    const double* leaf_values;
    uint32_t root, output;
  };

  template <class AnyNode>
  void lay_out(const SplitTests& tests, Buffer<AnyNode>& nodes);
  template <class AnyNode>
  void add_tree(const Tree& tree, const SplitTests::Place* places, AnyNode* nodes) const;

  template <class AnyNode>
  void walk(const AnyNode* nodes, size_t first, size_t count, const uint8_t* keys,
            const AnyNode** at) const;
  template <class Visitor>
  void visit_leaves(const uint8_t* keys, size_t rows, const Visitor& visit) const;
  template <class AnyNode>
  void add_leaves(size_t first, size_t count, const AnyNode* const* leaves, double* sums) const;

  const Forest& forest_;
  RowKeys keys_;
  Buffer<SmallNode> small_nodes_;  // only one of these two has any
  Buffer<LargeNode> large_nodes_;
  std::vector<TreeEntry> trees_;  // padded to whole lanes
  // For each kLanes trees: how deep they go in step, and whether any goes deeper.
  std::vector<std::pair<uint32_t, bool>> lockstep_;
};

}  // namespace hornbeam
