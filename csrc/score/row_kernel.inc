// Takes one row through many trees, to an entry in each.

#include "support/shuffles.inc"

typedef int8_t Mask __attribute__((vector_size(kVectorBytes)));

// Picks each tree's own node from a level, by the turns that the row took above it.
template <size_t Levels>
[[gnu::always_inline]] inline Bytes choose(const uint8_t* field, const Mask* went_right) {
  if constexpr (Levels == 0) {
    return *reinterpret_cast<const Bytes*>(field);
  } else {
    const Bytes left = choose<Levels - 1>(field, went_right + 1);
    const Bytes right =
        choose<Levels - 1>(field + (sizeof(RowPlan::TopNodes) << (Levels - 1)), went_right + 1);
    return *went_right < 0 ? right : left;
  }
}

// Finds the slots of as many trees as a vector has bytes, from `lane` on.
template <uint32_t Level = 0>
[[gnu::always_inline]] inline Bytes descend(const RowPlan::TopNodes* nodes, size_t lane,
                                            uint32_t levels, const TopKeys& top, Mask* went_right,
                                            Bytes slots) {
  if constexpr (Level < RowPlan::kMaxTopLevels) {
    if (Level == levels) return slots;
    const Bytes index = choose<Level>(nodes->keys + lane, went_right);
    const Bytes operand = choose<Level>(nodes->operands + lane, went_right);
    Bytes key;
    look_up<1>(top.keys, divide_up(top.count, kChunk), index, &key);
    went_right[Level] = key > operand;
    if (top.numbers < top.count) {
      const Mask is_set = index >= static_cast<uint8_t>(top.numbers);
      went_right[Level] = is_set ? (Mask)((key & operand) != 0) : went_right[Level];
    }
    return descend<Level + 1>(nodes + (1 << Level), lane, levels, top, went_right,
                              slots + slots - (Bytes)went_right[Level]);
  }
  return slots;
}

// Finds the slots of some rows. They take turns at each group, while it is in the nearest cache.
void find_slots(const RowPlan::Section& section, const TopKeys* tops, size_t rows, Slots* slots) {
  for (size_t first = 0; first < section.tree_count; first += RowPlan::kGroupTrees) {
    const RowPlan::Group group = section.groups[first / RowPlan::kGroupTrees];
    const RowPlan::TopNodes* nodes = section.top_nodes.data() + group.first_top_nodes;
    const size_t trees = std::min(RowPlan::kGroupTrees, section.tree_count - first);
    for (size_t row = 0; row < rows; ++row) {
      for (size_t lane = 0; lane < trees; lane += kVectorBytes) {
        Mask went_right[RowPlan::kMaxTopLevels];
        store(slots[row] + first + lane,
              descend(nodes, lane, group.levels, tops[row], went_right, Bytes{}));
      }
    }
  }
}

// A tree in which the row has not yet reached a leaf.
struct Unfinished {
  uint32_t tree, node;
};

// Walks all the unfinished trees a step at a time, without branches, so that their loads overlap.
void walk_on(const RowPlan::Node* nodes, const uint8_t* keys, Unfinished* list, size_t waiting,
             uint32_t* entries) {
  while (waiting > 0) {
    const size_t before = std::exchange(waiting, 0);
    for (size_t i = 0; i < before; ++i) {
      const Unfinished at = list[i];
      const RowPlan::Node& node = nodes[at.node];
      const int32_t child = node.children[node.comparison.goes_right(keys)];
      __builtin_prefetch(nodes + std::max(child, 0));  // it arrives during the other trees' turns
      entries[at.tree] = static_cast<uint32_t>(~child);
      list[waiting] = {at.tree, static_cast<uint32_t>(child)};
      waiting += child >= 0;
    }
  }
}

// Lists the trees whose slots are not leaves, and returns how many there are.
size_t list_unfinished(const RowPlan::Section& section, const uint8_t* slots, Unfinished* list) {
  const uint64_t* deep_slots = section.deep_slots.data();
  size_t waiting = 0;
  for (uint32_t first = 0; first < section.tree_count; first += RowPlan::kGroupTrees) {
    if (!section.groups[first / RowPlan::kGroupTrees].goes_deeper) continue;
    const size_t end = std::min(first + RowPlan::kGroupTrees, section.tree_count);
#pragma GCC unroll 4
    for (uint32_t tree = first; tree < end; ++tree) {
      list[waiting].tree = tree;
      waiting += deep_slots[tree] >> slots[tree] & 1;
    }
  }
  for (size_t i = 0; i < waiting; ++i) {
    const uint32_t tree = list[i].tree;
    const uint64_t before = deep_slots[tree] & ((uint64_t{1} << slots[tree]) - 1);
    list[i].node = section.first_nodes[tree] + static_cast<uint32_t>(__builtin_popcountll(before));
    __builtin_prefetch(&section.nodes[list[i].node]);
  }
  return waiting;
}

// Writes the entry that a row reaches from its slot in each tree of a section.
void find_entries(const RowPlan::Section& section, const uint8_t* keys,
                  const uint8_t* __restrict slots, uint32_t* __restrict entries) {
  constexpr uint32_t kGroupTrees = RowPlan::kGroupTrees;
  for (size_t first = 0; first < section.tree_count; first += kGroupTrees) {
    const RowPlan::Group group = section.groups[first / kGroupTrees];
    for (uint32_t lane = 0; lane < kGroupTrees; ++lane) {
      entries[first + lane] = group.first_entry + (lane << group.levels) + slots[first + lane];
    }
  }
  Unfinished list[RowPlan::kSectionTrees];
  walk_on(section.nodes.data(), keys, list, list_unfinished(section, slots, list), entries);
}
