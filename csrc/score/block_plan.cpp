#include "score/block_plan.hpp"

#include <algorithm>
#include <stdexcept>

namespace hornbeam {
namespace {

uint32_t reserve_tests(BlockPlan& plan, size_t count) {
  plan.test_count += count;
  if (plan.test_count > UINT32_MAX / BlockPlan::kTestUnit) {
    throw std::length_error("the block engine takes at most 2^29 distinct tests");
  }
  return static_cast<uint32_t>(plan.test_count - count);
}

void number_tests(BlockPlan& plan) {
  for (const auto& each : plan.tests.numbers) {
    const size_t count = round_up(each.thresholds.size() + 1, BlockPlan::kTestsPerRun);
    plan.number_starts.push_back(reserve_tests(plan, count));
  }
  for (const auto& each : plan.tests.categories) {
    const size_t count = each.groups.size() * SplitTests::kSetsPerGroup;
    plan.category_starts.push_back(reserve_tests(plan, count));
  }
}

class TreePlanner {
 public:
  TreePlanner(const Tree& tree, const SplitTests::Place* places, BlockPlan& plan)
      : tree_(tree), places_(places), plan_(plan) {}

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
    const Split& split = tree_.splits.begin()[node];
    const auto [input, index] = places_[node];
    const bool is_set = split.has(kCategorical);
    const uint32_t first = (is_set ? plan_.category_starts : plan_.number_starts)[input];
    const uint32_t missing = is_set || split.has(kMissingLeft) ? BlockPlan::kNoRows : first;
    plan_.step_tests[own_.first_step + step] = (first + index + !is_set) * BlockPlan::kTestUnit;
    plan_.step_missing[own_.first_step + step] = missing * BlockPlan::kTestUnit;
    return split;
  }

  void set_leaf(size_t slot, Child leaf) {
    const size_t width = plan_.forest.leaf_width;
    for (size_t k = 0; k < width; ++k) {
      plan_.values[own_.first_value + k * (own_.step_count + 1) + slot] =
          tree_.leaf_values[leaf_number(leaf) * width + k];
    }
  }

  const Tree& tree_;
  const SplitTests::Place* places_;
  BlockPlan& plan_;
  BlockPlan::TreePlan own_{};
};

}  // namespace

BlockPlan::BlockPlan(const SplitTests& source) : forest(source.forest), tests(source) {
  number_tests(*this);
  size_t position = 0;
  for (const Tree& tree : forest.trees) {
    TreePlanner(tree, tests.places.data() + position, *this).plan();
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
