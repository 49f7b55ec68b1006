#include "score/block_plan.hpp"

#include <algorithm>
#include <stdexcept>

namespace hornbeam {
namespace {

// A split, with its position among all the splits of the forest.
struct Use {
  const Tree* tree;
  const Split* split;
  size_t position;
};

struct SplitTests {
  uint32_t test = BlockPlan::kNoRows, missing = BlockPlan::kNoRows;
};

uint32_t reserve_tests(BlockPlan& plan, size_t count) {
  plan.test_count += count;
  if (plan.test_count > UINT32_MAX / BlockPlan::kTestUnit) {
    throw std::length_error("the block engine takes at most 2^29 distinct tests");
  }
  return static_cast<uint32_t>(plan.test_count - count);
}

void plan_numbers(SplitInput input, std::vector<Use>& uses, BlockPlan& plan,
                  std::vector<SplitTests>& tests) {
  std::sort(uses.begin(), uses.end(),
            [](const Use& a, const Use& b) { return a.split->threshold < b.split->threshold; });
  const auto first_test = static_cast<uint32_t>(plan.test_count);
  std::vector<double> thresholds;
  for (const Use& use : uses) {
    if (thresholds.empty() || thresholds.back() < use.split->threshold) {
      thresholds.push_back(use.split->threshold);
    }
    tests[use.position] = {first_test + static_cast<uint32_t>(thresholds.size()),
                           use.split->has(kMissingLeft) ? BlockPlan::kNoRows : first_test};
  }
  reserve_tests(plan, round_up(thresholds.size() + 1, BlockPlan::kTestsPerRun));
  plan.numbers.push_back({input, Bucketizer(std::move(thresholds)), first_test});
}

// Returns how many entries the tables of sets may have. A full group's table is the size of its
// sets, but a lone set's is 64 times that. So all the tables together get 64 MiB, and twice the
// size of the sets.
size_t entries_allowed(const Forest& forest) {
  size_t entries = size_t{1} << 23;
  for (const Tree& tree : forest.trees) entries += tree.set_words.size();
  return entries;
}

std::vector<uint64_t> tabulate_sets(const Use* uses, size_t count, size_t codes) {
  std::vector<uint64_t> goes_right(codes + 2, ~uint64_t{0});
  for (size_t set = 0; set < count; ++set) {
    const Split& split = *uses[set].split;
    const uint64_t bit = uint64_t{1} << set;
    if (split.has(kMissingLeft)) goes_right[0] ^= bit;
    for (size_t word = split.set_begin; word < split.set_end; ++word) {
      uint64_t* entries = &goes_right[1 + (word - split.set_begin) * 32];
      for (uint32_t members = uses[set].tree->set_words[word]; members; members &= members - 1) {
        entries[__builtin_ctz(members)] ^= bit;
      }
    }
  }
  return goes_right;
}

BlockPlan::SetGroup plan_set_group(const Use* uses, size_t count, BlockPlan& plan) {
  BlockPlan::SetGroup group{{}, {}, reserve_tests(plan, BlockPlan::kSetsPerGroup)};
  size_t codes = 0;
  for (size_t set = 0; set < count; ++set) codes = std::max(codes, uses[set].split->set_bits());
  if (codes <= plan.spare_entries) {
    plan.spare_entries -= codes;
    group.goes_right = tabulate_sets(uses, count, codes);
    return group;
  }
  for (size_t set = 0; set < count; ++set) {
    group.untabulated.push_back({uses[set].tree, uses[set].split});
  }
  return group;
}

void plan_categories(SplitInput input, const std::vector<Use>& uses, BlockPlan& plan,
                     std::vector<SplitTests>& tests) {
  std::vector<BlockPlan::SetGroup> groups;
  for (size_t first = 0; first < uses.size(); first += BlockPlan::kSetsPerGroup) {
    const size_t count = std::min(BlockPlan::kSetsPerGroup, uses.size() - first);
    groups.push_back(plan_set_group(&uses[first], count, plan));
    for (uint32_t set = 0; set < count; ++set) {
      tests[uses[first + set].position].test = groups.back().first_test + set;
    }
  }
  plan.categories.push_back({input, std::move(groups)});
}

std::vector<SplitTests> plan_tests(const Forest& forest, BlockPlan& plan) {
  const SplitInputs inputs(forest, kAllSplitFlags & ~kMissingLeft);
  std::vector<std::vector<Use>> uses(inputs.all().size());
  size_t position = 0;
  for (const Tree& tree : forest.trees) {
    for (const Split& split : tree.splits) {
      uses[inputs.index_of(split)].push_back({&tree, &split, position++});
    }
  }
  std::vector<SplitTests> tests(position);
  for (size_t index = 0; index < uses.size(); ++index) {
    const SplitInput input = inputs.all()[index];
    if (input.flags & kCategorical) {
      plan_categories(input, uses[index], plan, tests);
    } else {
      plan_numbers(input, uses[index], plan, tests);
    }
  }
  return tests;
}

class TreePlanner {
 public:
  TreePlanner(const Tree& tree, const SplitTests* tests, BlockPlan& plan)
      : tree_(tree), tests_(tests), plan_(plan) {}

  void plan() {
    const uint32_t depth = tree_.depth();
    const bool complete =
        depth <= BlockPlan::kMaxCompleteDepth && size_t{1} << depth <= 3 * tree_.leaf_count();
    const size_t slots = complete ? size_t{1} << depth : tree_.leaf_count();
    own_ = {plan_.step_tests.size(), plan_.values.size(), static_cast<uint32_t>(slots - 1),
            tree_.output, complete ? depth : 0};
    plan_.trees.push_back(own_);
    plan_.most_slots = std::max(plan_.most_slots, slots);
    plan_.values.resize(own_.first_value + slots * plan_.forest.leaf_width);
    plan_.step_tests.resize(own_.first_step + own_.step_count, BlockPlan::kNoRows);
    plan_.step_missing.resize(plan_.step_tests.size(), BlockPlan::kNoRows);
    plan_.step_slots.resize(plan_.step_tests.size());
    complete ? place_in_heap(tree_.root(), 0) : place_in_slots();
  }

 private:
  // Lays out a complete tree. Below a leaf, no row passes a padding test, so they all end on the
  // far left.
  void place_in_heap(Child node, size_t position) {
    if (position >= own_.step_count) return set_leaf(position - own_.step_count, node);
    if (is_leaf(node)) return place_in_heap(node, 2 * position + 1);
    const Split& split = set_step(position, node);
    place_in_heap(split.left, 2 * position + 1);
    place_in_heap(split.right, 2 * position + 2);
  }

  // Lays out any other tree. It goes breadth first, so that neighbouring steps seldom wait for each
  // other.
  void place_in_slots() {
    std::vector<std::pair<Child, uint16_t>> queue{{tree_.root(), 0}};
    queue.reserve(2 * tree_.leaf_count());
    for (size_t next = 0, step = 0; next < queue.size(); ++next) {
      const auto [node, slot] = queue[next];
      if (is_leaf(node)) {
        set_leaf(slot, node);
        continue;
      }
      const Split& split = set_step(step, node);
      plan_.step_slots[own_.first_step + step] = slot;
      queue.emplace_back(split.left, slot);
      queue.emplace_back(split.right, static_cast<uint16_t>(++step));
    }
  }

  const Split& set_step(size_t step, Child node) {
    plan_.step_tests[own_.first_step + step] = tests_[node].test * BlockPlan::kTestUnit;
    plan_.step_missing[own_.first_step + step] = tests_[node].missing * BlockPlan::kTestUnit;
    return tree_.splits.begin()[node];
  }

  void set_leaf(size_t slot, Child leaf) {
    const size_t width = plan_.forest.leaf_width;
    for (size_t k = 0; k < width; ++k) {
      plan_.values[own_.first_value + k * (own_.step_count + 1) + slot] =
          tree_.leaf_values[leaf_number(leaf) * width + k];
    }
  }

  const Tree& tree_;
  const SplitTests* tests_;
  BlockPlan& plan_;
  BlockPlan::TreePlan own_{};
};

}  // namespace

BlockPlan::BlockPlan(const Forest& source)
    : forest(source), spare_entries(entries_allowed(source)) {
  const std::vector<SplitTests> tests = plan_tests(forest, *this);
  size_t position = 0;
  for (const Tree& tree : forest.trees) {
    TreePlanner(tree, tests.data() + position, *this).plan();
    position += tree.splits.size();
  }
  const auto fits_float = [](double value) { return static_cast<float>(value) == value; };
  fits_registers =
      most_slots <= kRegisterSlots && std::all_of(values.begin(), values.end(), fits_float);
  values.resize(values.size() + kRegisterSlots);  // so that a whole table can always be loaded
  // Wide leaves may overlap in their outputs, and then only the forest's own order is right.
  if (forest.leaf_width > 1) return;
  std::stable_sort(trees.begin(), trees.end(),
                   [](const TreePlan& a, const TreePlan& b) { return a.output < b.output; });
}

}  // namespace hornbeam
