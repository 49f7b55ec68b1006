// Takes one block of rows through the trees of a plan.

struct Block {
  const BlockPlan& plan;
  const Bits* tests;
  Bits* beyond;               // the rows beyond each boundary of a bundle
  double* sums;               // kBlockRows for each output
  IntegerSums* integer_sums;  // for each output of a leaf
  size_t rows, parts;
  bool any_missing;
};

// The rows of one part that each step of a tree sends right.
template <size_t Parts, bool WithMissing>
struct Steps {
  static constexpr size_t kParts = Parts, kScale = Parts * kVectorBytes / BlockPlan::kVectorUnit;

  const Bits* tests;
  const uint32_t* own;
  const uint16_t* missing;

  Steps(const Block& block, const BlockPlan::TreePlan& tree, size_t part)
      : tests(block.tests + part),
        own(block.plan.step_tests.data() + tree.first_step),
        missing(block.plan.step_missing.data() + tree.first_step) {}

  [[gnu::always_inline]] Bits at(size_t step, size_t later_part = 0) const {
    const char* first = reinterpret_cast<const char*>(tests + later_part);
    return *reinterpret_cast<const Bits*>(first + own[step] * kScale) |
           missing_at(step, later_part);
  }
  [[gnu::always_inline]] Bits missing_at(size_t step, size_t later_part = 0) const {
    return WithMissing ? tests[missing[step] * Parts + later_part] : Bits{};
  }
};

// Sends rows down a complete tree, each level of which is one bit of the slot's number.
template <size_t Levels, size_t Position, class AnySteps>
[[gnu::always_inline]] inline void descend(const AnySteps& steps, Bits rows, Bits* planes) {
  const Bits right = rows & steps.at(Position);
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

// Reads the slots of a symmetric tree from one test a level. Returns false if that will not do, as
// a row lacks a value that the nodes of a level send different ways.
template <class AnySteps>
[[gnu::always_inline]] inline bool run_symmetric_tree(AnySteps steps,
                                                      const BlockPlan::TreePlan& tree,
                                                      Bits* leaves) {
  Bits planes[8] = {}, disputed{};
#pragma GCC unroll 6
  for (size_t bit = 0; bit < BlockPlan::kMaxCompleteDepth; ++bit) {
    if (bit == tree.complete_depth) break;
    planes[bit] = steps.at((tree.slot_count >> (bit + 1)) - 1u);
    disputed |= steps.missing_at(tree.slot_count - 1u + bit);
  }
  uint64_t any = 0;
  for (size_t lane = 0; lane < kLanes; ++lane) any |= disputed[lane];
  if (!any) write_bytes(planes, leaves);
  return !any;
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
    Bits *own = beyond(at.own), found[AnySteps::kParts];
#pragma GCC unroll 4
    for (size_t part = 0; part < AnySteps::kParts; ++part) {
      found[part] = beyond(at.upper)[part] | (beyond(at.lower)[part] & steps.at(step, part));
    }
#pragma GCC unroll 4
    for (size_t part = 0; part < AnySteps::kParts; ++part) own[part] = found[part];
  }
}

// Counts the boundaries that each row is beyond, which gives its leaf. It counts in Gray code,
// where crossing boundary k flips just the bit of k's lowest one.
template <size_t Planes, size_t Parts>
[[gnu::always_inline]] inline void count_boundaries(const Bits* beyond, size_t leaves,
                                                    Bits* planes) {
  constexpr size_t kRun = 16;
  for (size_t run = 1; leaves > kRun; ++run, leaves -= kRun, beyond += kRun * Parts) {
#pragma GCC unroll 16
    for (size_t k = 1; k < kRun; ++k) planes[__builtin_ctzll(k)] ^= beyond[k * Parts];
#pragma GCC unroll 12
    for (size_t bit = 0; bit < Planes - 4; ++bit) {
      if ((run & (0 - run)) == size_t{1} << bit) planes[4 + bit] ^= beyond[kRun * Parts];
    }
  }
#pragma GCC unroll 16
  for (size_t k = 1; k < kRun; ++k) {
    if (k >= leaves) break;
    planes[__builtin_ctzll(k)] ^= beyond[k * Parts];
  }
#pragma GCC unroll 16
  for (size_t bit = Planes - 1; bit > 0; --bit) planes[bit - 1] ^= planes[bit];
}

// Finds the slot in which each row ends, as `Bytes` arrays of one byte a row, lowest first.
template <size_t Bytes, size_t Parts, bool WithMissing>
void find_leaves(const Block& block, const BlockPlan::TreePlan& tree, Bits* leaves) {
  using OwnSteps = Steps<Parts, WithMissing>;
  if (tree.bundle_steps) run_bundle(block, tree, OwnSteps(block, tree, 0));
#pragma GCC unroll 1
  for (size_t part = 0; part < Parts; ++part, leaves += 8) {
    if (tree.complete_depth) {
      if (Bytes > 1) std::fill_n(leaves + 8 * kMostParts, 8, Bits{});
      const OwnSteps steps(block, tree, part);
      if (tree.is_symmetric && run_symmetric_tree(steps, tree, leaves)) continue;
      run_complete_tree(steps, tree.complete_depth, leaves);
      continue;
    }
    Bits planes[8 * Bytes] = {};
    count_boundaries<8 * Bytes, Parts>(block.beyond + tree.boundaries * Parts + part,
                                       tree.slot_count, planes);
#pragma GCC unroll 2
    for (size_t byte = 0; byte < Bytes; ++byte)
      write_bytes(planes + 8 * byte, leaves + 8 * kMostParts * byte);
  }
}

template <size_t Bytes, size_t Parts>
auto leaf_finder(bool any_missing) {
  // Trees of over 256 leaves are too rare to have a second copy.
  return any_missing ? find_leaves<Bytes, Parts, true> : find_leaves<Bytes, Parts, (Bytes > 1)>;
}

template <size_t Bytes>
void add_tree_group(const Block& block, const BlockPlan::TreePlan* trees, size_t count) {
  constexpr size_t kVectors = Bytes * 8 * kMostParts;
  Bits leaves[kTreesPerGroup * kVectors];
  const auto find = block.parts > 1 ? leaf_finder<Bytes, kMostParts>(block.any_missing)
                                    : leaf_finder<Bytes, 1>(block.any_missing);
  for (size_t i = 0; i < count; ++i) find(block, trees[i], leaves + i * kVectors);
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
    block.integer_sums[k].add_to(block.sums + (trees[0].output + k) * kBlockRows, block.rows, count,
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
