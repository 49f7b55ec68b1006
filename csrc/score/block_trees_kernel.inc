// Takes one block of rows through the trees of a plan.

struct Block {
  const BlockPlan& plan;
  const Bits* tests;
  Bits* slots;
  double* sums;  // kBlockRows for each output
  size_t rows;
  bool any_missing;
};

template <bool WithMissing>
[[gnu::always_inline]] inline void run_steps(const Block& block, const BlockPlan::TreePlan& tree) {
  const BlockPlan::Step* steps = block.plan.steps.data() + tree.first_step;
  const uint32_t* missing_tests = block.plan.missing_tests.data() + tree.first_step;
  const Bits* tests = block.tests;
  Bits* slots = block.slots;
  const size_t count = tree.step_count;
  slots[0] = ~Bits{};
#pragma GCC unroll 4
  for (size_t i = 0; i < count; ++i) {
    const BlockPlan::Step step = steps[i];
    Bits test = tests[step.test];
    if constexpr (WithMissing) test |= tests[missing_tests[i]];
    const Bits rows = slots[step.slot];
    slots[step.slot] = rows & ~test;
    slots[i + 1] = rows & test;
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

// The slot in which each row ends, as `Bytes` arrays of one byte a row, lowest first.
template <size_t Bytes>
void find_leaves(const Block& block, const BlockPlan::TreePlan& tree, Bits* leaves) {
  block.any_missing ? run_steps<true>(block, tree) : run_steps<false>(block, tree);
  Bits planes[8 * Bytes] = {};
  for (size_t run = 0; run * kSlotsPerRun <= tree.step_count; ++run) {
    const Bits rows = number_slots<kSlotsPerRun>(block.slots + run * kSlotsPerRun, planes);
#pragma GCC unroll 12
    for (size_t bit = 0; bit < 8 * Bytes - 4; ++bit) {
      if (run >> bit & 1) planes[4 + bit] |= rows;
    }
  }
#pragma GCC unroll 2
  for (size_t byte = 0; byte < Bytes; ++byte) transpose<8>(planes + 8 * byte);
#pragma GCC unroll 16
  for (size_t i = 0; i < 8 * Bytes; ++i) leaves[i] = planes[i];
}

// Adds one output of `Count` trees, in their order, so that a row's sum is loaded only once.
template <size_t Count, size_t Bytes>
void add_leaves(const uint8_t* leaves, const double* const* tree_values, size_t rows,
                double* sums) {
  const double* values[Count];
  std::copy_n(tree_values, Count, values);
  for (size_t row = 0; row < rows; ++row) {
    double sum = sums[row];
#pragma GCC unroll 8
    for (size_t tree = 0; tree < Count; ++tree) {
      const uint8_t* bytes = leaves + tree * Bytes * kBlockRows + row;
      size_t slot = bytes[0];
      if constexpr (Bytes == 2) slot |= size_t{bytes[kBlockRows]} << 8;
      sum += values[tree][slot];
    }
    sums[row] = sum;
    asm("" : "+r"(row));  // stops vectorising, since assembling lanes costs more than it saves
  }
}

template <size_t Count, size_t Bytes>
void add_tree_group(const Block& block, const BlockPlan::TreePlan* trees) {
  Bits leaves[Count * Bytes * 8];
  for (size_t i = 0; i < Count; ++i) find_leaves<Bytes>(block, trees[i], leaves + i * Bytes * 8);
  for (size_t k = 0; k < block.plan.forest.leaf_width; ++k) {
    const double* values[Count];
    for (size_t i = 0; i < Count; ++i) {
      values[i] = &block.plan.values[trees[i].first_value + k * (trees[i].step_count + 1)];
    }
    add_leaves<Count, Bytes>(reinterpret_cast<const uint8_t*>(leaves), values, block.rows,
                             block.sums + (trees[0].output + k) * kBlockRows);
  }
}

template <size_t Count>
[[gnu::always_inline]] inline bool try_tree_group(const Block& block, size_t& next) {
  if (next + Count > block.plan.trees.size()) return false;
  const BlockPlan::TreePlan* trees = &block.plan.trees[next];
  uint32_t most_steps = 0;
  for (size_t i = 0; i < Count; ++i) {
    if (trees[i].output != trees[0].output) return false;
    most_steps = std::max(most_steps, trees[i].step_count);
  }
  most_steps < 256 ? add_tree_group<Count, 1>(block, trees)
                   : add_tree_group<Count, 2>(block, trees);
  next += Count;
  return true;
}

void add_trees(const Block& block) {
  for (size_t next = 0; next < block.plan.trees.size();) {
    if (!try_tree_group<8>(block, next)) try_tree_group<1>(block, next);
  }
}
