// Takes one block of rows through the trees of a plan.

struct Block {
  const BlockPlan& plan;
  const Bits* tests;
  Bits* beyond;               // the rows beyond each boundary of a bundle
  double* sums;               // kBlockRows for each output
  IntegerSums* integer_sums;  // for each output of a leaf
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

  static constexpr size_t kScale = kVectorBytes / BlockPlan::kVectorUnit;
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

// Finds the rows beyond each boundary in all the trees of a bundle. They are those beyond the upper
// one, and those beyond the lower one that go right.
template <class AnySteps>
[[gnu::always_inline]] inline void run_bundle(const Block& block, const BlockPlan::TreePlan& first,
                                              AnySteps steps) {
  const BlockPlan::Boundaries* boundaries = block.plan.step_boundaries.data() + first.first_step;
  const auto beyond = [memory = reinterpret_cast<char*>(block.beyond)](size_t boundary)
                          __attribute__((always_inline)) {
                            return reinterpret_cast<Bits*>(memory + boundary * AnySteps::kScale);
                          };
#pragma GCC unroll 4
  for (size_t step = 0, end = first.bundle_steps; step < end; ++step) {
    const BlockPlan::Boundaries& at = boundaries[step];
    *beyond(at.own) = *beyond(at.upper) | (*beyond(at.lower) & steps[step]);
  }
}

// Counts the boundaries that each row is beyond, which gives its leaf. It counts in Gray code,
// where crossing boundary k flips just the bit of k's lowest one.
template <size_t Planes>
[[gnu::always_inline]] inline void count_boundaries(const Bits* beyond, size_t leaves,
                                                    Bits* planes) {
  constexpr size_t kRun = 16;
  for (size_t run = 1; leaves > kRun; ++run, leaves -= kRun, beyond += kRun) {
#pragma GCC unroll 16
    for (size_t k = 1; k < kRun; ++k) planes[__builtin_ctzll(k)] ^= beyond[k];
#pragma GCC unroll 12
    for (size_t bit = 0; bit < Planes - 4; ++bit) {
      if ((run & (0 - run)) == size_t{1} << bit) planes[4 + bit] ^= beyond[kRun];
    }
  }
#pragma GCC unroll 16
  for (size_t k = 1; k < kRun; ++k) {
    if (k >= leaves) break;
    planes[__builtin_ctzll(k)] ^= beyond[k];
  }
#pragma GCC unroll 16
  for (size_t bit = Planes - 1; bit > 0; --bit) planes[bit - 1] ^= planes[bit];
}

// Finds the slot in which each row ends, as `Bytes` arrays of one byte a row, lowest first.
template <size_t Bytes, bool WithMissing>
void find_leaves(const Block& block, const BlockPlan::TreePlan& tree, Bits* leaves) {
  const Steps<WithMissing> steps(block, tree);
  if (tree.complete_depth) {
    std::fill(leaves + 8, leaves + 8 * Bytes, Bits{});
    return run_complete_tree(steps, tree.complete_depth, leaves);
  }
  if (tree.bundle_steps) run_bundle(block, tree, steps);
  Bits planes[8 * Bytes] = {};
  count_boundaries<8 * Bytes>(block.beyond + tree.boundaries, tree.slot_count, planes);
#pragma GCC unroll 2
  for (size_t byte = 0; byte < Bytes; ++byte) write_bytes(planes + 8 * byte, leaves + 8 * byte);
}

template <size_t Bytes>
void add_tree_group(const Block& block, const BlockPlan::TreePlan* trees, size_t count) {
  Bits leaves[kTreesPerGroup * Bytes * 8];
  const auto find = block.any_missing ? find_leaves<Bytes, true> : find_leaves<Bytes, false>;
  for (size_t i = 0; i < count; ++i) find(block, trees[i], leaves + i * Bytes * 8);
  const TreeGroup group{block.plan, trees, count, reinterpret_cast<const uint8_t*>(leaves),
                        block.rows};
  for (size_t k = 0; k < block.plan.forest.leaf_width; ++k) {
    double* sums = block.sums + (trees[0].output + k) * kBlockRows;
    if (block.plan.adds_integers) {
      kHasShuffle ? add_integers(group, k, block.integer_sums[k])
                  : add_integers_widened(group, k, sums);
    } else if (block.plan.values.empty()) {
      add_values<Bytes>(group, block.plan.narrow_values.data(), k, sums);
    } else {
      add_values<Bytes>(group, block.plan.values.data(), k, sums);
    }
  }
}

// Adds trees that have the same outputs and the same grid.
void add_run(const Block& block, const BlockPlan::TreePlan* trees, size_t count) {
  const size_t grids = block.plan.adds_integers && kHasShuffle ? block.plan.forest.leaf_width : 0;
  std::fill_n(block.integer_sums, grids, IntegerSums{});
  for (size_t done = 0; done < count; done += kTreesPerGroup) {
    const size_t size = std::min(kTreesPerGroup, count - done);
    uint16_t most_slots = 0;
    for (size_t i = 0; i < size; ++i) most_slots = std::max(most_slots, trees[done + i].slot_count);
    (most_slots <= 256 ? add_tree_group<1> : add_tree_group<2>)(block, trees + done, size);
  }
  for (size_t k = 0; k < grids; ++k) {
    block.integer_sums[k].add_to(block.sums + (trees[0].output + k) * kBlockRows, count,
                                 trees[0].exponent);
  }
}

void add_trees(const Block& block) {
  const BlockPlan::TreePlan* trees = block.plan.trees.data();
  for (size_t left = block.plan.trees.size(), count; left > 0; left -= count, trees += count) {
    for (count = 1; count < std::min(left, IntegerSums::kMostTrees); ++count) {
      if (trees[count].output != trees->output || trees[count].exponent != trees->exponent) break;
    }
    add_run(block, trees, count);
  }
}
