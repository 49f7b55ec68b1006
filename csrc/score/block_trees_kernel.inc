// Takes one block of rows through the trees of a plan.

struct Block {
  const BlockPlan& plan;
  const Bits* tests;
  Bits* slots;
  double* sums;  // kBlockRows for each output
  size_t rows;
  bool any_missing;
};

// The rows that each step of a tree sends right.
template <bool WithMissing>
struct Steps {
  const char* tests;
  const uint32_t *own, *missing;

  Steps(const Block& block, const BlockPlan::TreePlan& tree)
      : tests(reinterpret_cast<const char*>(block.tests)),
        own(block.plan.step_tests.data() + tree.first_step),
        missing(block.plan.step_missing.data() + tree.first_step) {}

  [[gnu::always_inline]] Bits operator[](size_t step) const {
    const Bits rows = *reinterpret_cast<const Bits*>(tests + own[step] * kScale);
    if constexpr (!WithMissing) return rows;
    return rows | *reinterpret_cast<const Bits*>(tests + missing[step] * kScale);
  }

  static constexpr size_t kScale = kVectorBytes / BlockPlan::kTestUnit;
};

// Sends rows down a complete tree, each level of which is one bit of the slot's number.
template <size_t Levels, size_t Position, class AnySteps>
[[gnu::always_inline]] inline void descend(const AnySteps& steps, Bits rows, Bits* planes) {
  const Bits right = rows & steps[Position];
  planes[Levels - 1] |= right;
  if constexpr (Levels > 1) {
    descend<Levels - 1, 2 * Position + 1>(steps, rows ^ right, planes);
    descend<Levels - 1, 2 * Position + 2>(steps, right, planes);
  }
}

[[gnu::always_inline]] inline void write_bytes(Bits* planes, Bits* bytes) {
  transpose<8>(planes);
#pragma GCC unroll 8
  for (size_t i = 0; i < 8; ++i) bytes[i] = planes[i];
}

template <class AnySteps, size_t Depth = BlockPlan::kMaxCompleteDepth>
[[gnu::always_inline]] inline void run_complete_tree(AnySteps steps, size_t depth, Bits* leaves) {
  if constexpr (Depth > 1) {
    if (depth < Depth) return run_complete_tree<AnySteps, Depth - 1>(steps, depth, leaves);
  }
  Bits planes[8] = {};
  descend<Depth, 0>(steps, ~Bits{}, planes);
  write_bytes(planes, leaves);
}

template <class AnySteps>
[[gnu::always_inline]] inline void fill_slots(AnySteps steps, const uint16_t* sources, size_t count,
                                              Bits* slots) {
  slots[0] = ~Bits{};
#pragma GCC unroll 4
  for (size_t step = 0; step < count; ++step) {
    Bits* source = slots + sources[step];
    const Bits rows = *source, right = rows & steps[step];
    *source = rows ^ right;
    slots[step + 1] = right;
  }
  for (size_t slot = count + 1; slot % kSlotsPerRun; ++slot) slots[slot] = Bits{};
}

// Writes each row's position among `Count` slots into `planes`, and returns the rows of them all.
template <size_t Count>
[[gnu::always_inline]] inline Bits number_slots(const Bits* slots, Bits* planes) {
  if constexpr (Count == 1) {
    return slots[0];
  } else {
    const Bits upper = number_slots<Count / 2>(slots + Count / 2, planes);
    planes[bit_width(Count) - 2] |= upper;
    return upper | number_slots<Count / 2>(slots, planes);
  }
}

// Finds the slot in which each row ends, as `Bytes` arrays of one byte a row, lowest first.
template <size_t Bytes, bool WithMissing>
void find_leaves(const Block& block, const BlockPlan::TreePlan& tree, Bits* leaves) {
  const Steps<WithMissing> steps(block, tree);
  if (tree.complete_depth) {
    std::fill(leaves + 8, leaves + 8 * Bytes, Bits{});
    return run_complete_tree(steps, tree.complete_depth, leaves);
  }
  fill_slots(steps, block.plan.step_slots.data() + tree.first_step, tree.step_count, block.slots);
  Bits planes[8 * Bytes] = {};
  for (size_t run = 0; run * kSlotsPerRun <= tree.step_count; ++run) {
    const Bits rows = number_slots<kSlotsPerRun>(block.slots + run * kSlotsPerRun, planes);
#pragma GCC unroll 12
    for (size_t bit = 0; bit < 8 * Bytes - 4; ++bit) {
      if (run >> bit & 1) planes[4 + bit] |= rows;
    }
  }
#pragma GCC unroll 2
  for (size_t byte = 0; byte < Bytes; ++byte) write_bytes(planes + 8 * byte, leaves + 8 * byte);
}

constexpr size_t kTreesPerGroup = 16;

template <size_t Bytes>
void add_tree_group(const Block& block, const BlockPlan::TreePlan* trees, size_t count) {
  Bits leaves[kTreesPerGroup * Bytes * 8];
  const auto find = block.any_missing ? find_leaves<Bytes, true> : find_leaves<Bytes, false>;
  for (size_t i = 0; i < count; ++i) find(block, trees[i], leaves + i * Bytes * 8);
  for (size_t k = 0; k < block.plan.forest.leaf_width; ++k) {
    const double* values[kTreesPerGroup];
    for (size_t i = 0; i < count; ++i) {
      values[i] = &block.plan.values[trees[i].first_value + k * (trees[i].step_count + 1)];
    }
    const auto* bytes = reinterpret_cast<const uint8_t*>(leaves);
    double* sums = block.sums + (trees[0].output + k) * kBlockRows;
    size_t done = 0;
    if constexpr (kVectorBytes == 64 && Bytes == 1) {
      for (; block.plan.fits_registers && done + kRegisterTrees <= count; done += kRegisterTrees) {
        add_leaves_from_registers(bytes + done * kBlockRows, values + done, block.rows, sums);
      }
    }
    if (done == count) continue;
    add_leaves<Bytes>(bytes + done * kBlockRows, values + done, count - done, block.rows, sums);
  }
}

void add_trees(const Block& block) {
  const BlockPlan::TreePlan* trees = block.plan.trees.data();
  for (size_t left = block.plan.trees.size(), count; left > 0; left -= count, trees += count) {
    uint32_t most_steps = 0;
    for (count = 0; count < std::min(left, kTreesPerGroup); ++count) {
      if (trees[count].output != trees[0].output) break;
      most_steps = std::max(most_steps, trees[count].step_count);
    }
    (most_steps < 256 ? add_tree_group<1> : add_tree_group<2>)(block, trees, count);
  }
}
