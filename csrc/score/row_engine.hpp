// Scores one row, or a few, by walking several trees side by side without branches.
#pragma once

#include "score/forest.hpp"
#include "score/readings.hpp"
#include "support/table.hpp"

namespace hornbeam {

class RowEngine {
 public:
  static constexpr size_t kMaxBatchRows = 512;

  explicit RowEngine(const Forest& forest);

  // A row is prepared once, as this many keys, which every node compares as plain integers.
  size_t key_count() const { return readings_.size() + 1; }
  void prepare(const double* row, uint64_t* keys) const;
  void prepare(const Table& table, size_t first, size_t rows, uint64_t* keys) const;

  // Both write one row after another, for `rows` prepared rows.
  void score(const uint64_t* keys, size_t rows, double* margins) const;
  void find_leaves(const uint64_t* keys, size_t rows, int32_t* leaf_ids) const;

 private:
  static constexpr size_t kSideBySide = 8;
  static constexpr uint32_t kSetNode = uint32_t{1} << 31;

  // The right child follows the left. A leaf is its own left child and reads key 0, which is 0.
  struct Node {
    // A threshold's key, or a set's first bit and (above) its last entry, or a leaf's number.
    uint64_t operand;
    uint32_t key;  // with kSetNode added for a set
    uint32_t left;
  };

  struct Group {
    uint32_t roots[kSideBySide];
    uint32_t first_tree, tree_count;
    uint32_t least_depth, most_depth;
    bool has_sets;
  };

  uint64_t key_of(double value, Reading reading) const;
  void add_tree(const Tree& tree, const Readings& readings, Group& group);
  uint64_t add_set(const Tree& tree, const Split& split);

  template <bool WithSets>
  void walk(const Group& group, const uint64_t* keys, const Node** leaves) const;
  template <class Visitor>
  void visit_leaves(const uint64_t* keys, size_t rows, const Visitor& visit) const;

  const Forest& forest_;
  std::vector<Reading> readings_;
  std::vector<Node> nodes_;
  std::vector<Group> groups_;
  std::vector<uint32_t> goes_right_{0};  // for each set: missing, its codes, any code beyond
};

}  // namespace hornbeam
