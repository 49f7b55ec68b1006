#include "score/block_plan.hpp"

#include <algorithm>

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
  return static_cast<uint32_t>(plan.test_count - count);
}

void plan_numbers(Reading reading, std::vector<Use>& uses, BlockPlan& plan,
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
  plan.numbers.push_back({reading, Ranker(std::move(thresholds)), first_test});
}

std::vector<uint64_t> tabulate_sets(const Use* uses, size_t count) {
  size_t codes = 0;
  for (size_t set = 0; set < count; ++set) codes = std::max(codes, uses[set].split->set_bits());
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

void plan_categories(Reading reading, const std::vector<Use>& uses, BlockPlan& plan,
                     std::vector<SplitTests>& tests) {
  std::vector<BlockPlan::SetGroup> groups;
  for (size_t first = 0; first < uses.size(); first += BlockPlan::kSetsPerGroup) {
    const size_t count = std::min(BlockPlan::kSetsPerGroup, uses.size() - first);
    const uint32_t first_test = reserve_tests(plan, BlockPlan::kSetsPerGroup);
    groups.push_back({tabulate_sets(&uses[first], count), first_test});
    for (uint32_t set = 0; set < count; ++set) {
      tests[uses[first + set].position].test = first_test + set;
    }
  }
  plan.categories.push_back({reading, std::move(groups)});
}

std::vector<SplitTests> plan_tests(const Forest& forest, BlockPlan& plan) {
  const Readings readings(forest, kAllSplitFlags & ~kMissingLeft);
  std::vector<std::vector<Use>> uses(readings.all().size());
  size_t position = 0;
  for (const Tree& tree : forest.trees) {
    for (const Split& split : tree.splits) {
      uses[readings.index_of(split)].push_back({&tree, &split, position++});
    }
  }
  std::vector<SplitTests> tests(position);
  for (size_t index = 0; index < uses.size(); ++index) {
    const Reading reading = readings.all()[index];
    if (reading.flags & kCategorical) {
      plan_categories(reading, uses[index], plan, tests);
    } else {
      plan_numbers(reading, uses[index], plan, tests);
    }
  }
  return tests;
}

// Breadth first, so that neighbouring steps seldom wait for each other.
void plan_tree(const Tree& tree, const SplitTests* tests, BlockPlan& plan) {
  const size_t leaves = tree.leaf_count(), width = plan.forest.leaf_width;
  const size_t first_value = plan.values.size();
  plan.trees.push_back(
      {plan.steps.size(), first_value, static_cast<uint32_t>(tree.splits.size()), tree.output});
  plan.values.resize(first_value + leaves * width);
  plan.most_leaves = std::max(plan.most_leaves, leaves);
  std::vector<std::pair<Child, uint32_t>> queue{{tree.root(), 0}};
  uint32_t last_slot = 0;
  for (size_t next = 0; next < queue.size(); ++next) {
    const auto [node, slot] = queue[next];
    if (is_leaf(node)) {
      for (size_t k = 0; k < width; ++k) {
        plan.values[first_value + k * leaves + slot] =
            tree.leaf_values[leaf_number(node) * width + k];
      }
      continue;
    }
    const Split& split = tree.splits[static_cast<size_t>(node)];
    plan.steps.push_back({tests[node].test, slot});
    plan.missing_tests.push_back(tests[node].missing);
    queue.emplace_back(split.left, slot);
    queue.emplace_back(split.right, ++last_slot);
  }
}

}  // namespace

BlockPlan::BlockPlan(const Forest& source) : forest(source) {
  const std::vector<SplitTests> tests = plan_tests(forest, *this);
  size_t position = 0;
  for (const Tree& tree : forest.trees) {
    plan_tree(tree, tests.data() + position, *this);
    position += tree.splits.size();
  }
  // Wide leaves may overlap in their outputs, and then only the forest's own order is right.
  if (forest.leaf_width > 1) return;
  std::stable_sort(trees.begin(), trees.end(),
                   [](const TreePlan& a, const TreePlan& b) { return a.output < b.output; });
}

}  // namespace hornbeam
