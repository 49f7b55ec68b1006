// A forest laid out for one row at a time.
//
// The top levels of 64 trees are padded to complete trees and lie side by side, so that a vector
// takes one step in each. That brings the row to a slot of each tree. Most slots are leaves, and
// from the others it walks on through ordinary nodes. Either way it ends at an entry, which numbers
// the slots and the deeper leaves alike.
#pragma once

#include "score/row_keys.hpp"

namespace hornbeam {

struct RowPlan {
  static constexpr size_t kGroupTrees = 64;
  // Enough trees that the processor always has loads to start while it waits for others, and few
  // enough to stay in the cache while several rows pass through.
  static constexpr size_t kSectionTrees = 8 * kGroupTrees;
  static constexpr uint32_t kMaxTopLevels = 6;
  // A byte says which key a top node reads, and so only this many can serve there.
  static constexpr size_t kMaxTopKeys = 256;

  // The nodes at one place in the trees of a group. A padding node sends every row left.
  struct alignas(64) TopNodes {
    uint8_t keys[kGroupTrees];      // among `top_keys`
    uint8_t operands[kGroupTrees];  // the rank of a threshold, or the mask of a set
  };

  struct Group {
    uint32_t first_top_nodes;  // in heap order
    uint32_t first_entry;      // of the slots of one tree after another
    uint32_t levels;
    bool goes_deeper;
  };

  // A child is another node, or the complement of an entry.
  struct Node {
    RowKeys::Comparison comparison;
    int32_t children[2];
  };

  // Up to kSectionTrees trees, which number their own nodes and entries.
  struct Section {
    const Forest::Tree* trees;
    size_t tree_count;
    std::vector<uint16_t> outputs;  // of each tree
    std::vector<Group> groups;
    std::vector<TopNodes> top_nodes;
    // For each tree, a bit for each slot that is no leaf, and the first of those slots' nodes.
    std::vector<uint64_t> deep_slots;
    std::vector<uint32_t> first_nodes;
    std::vector<Node> nodes;
    PackedArray leaf_of_entry;  // its number in its tree
    // One of these holds the leaves' values: the first, if it can exactly. They go by entry, but
    // vector leaves, which are too large to pad, go as in the forest.
    std::vector<float> narrow_values;
    std::vector<double> values;
  };

  RowPlan(const Forest& forest, const RowKeys& keys);

  std::vector<uint32_t> top_keys;  // the most used of the row's keys, in their order
  size_t top_number_keys = 0;
  std::vector<Section> sections;
};

}  // namespace hornbeam
