#include "score/block_plan.hpp"

#include <algorithm>

#include "score/register_leaves.hpp"

namespace hornbeam {
namespace {

size_t tests_of(const SplitTests::Input& input) {
  return input.flags & kCategorical ? round_up(input.test_count, SetTables::kSetsPerGroup)
                                    : round_up(input.test_count + 1, BlockPlan::kTestsPerRun);
}

// Returns whether a double holds every partial sum of a margin exactly, in whatever order. All are
// multiples of the finest grid, so none may be more than 2^53 of its steps from 0.
bool sums_are_exact(const Forest& forest) {
  if (!forest.is_on_grid) return false;
  std::vector<double> bounds;
  for (const double initial : forest.initial_margins) bounds.push_back(std::abs(initial));
  std::vector<double> finest(bounds.size(), kInfinity);
  for (const Forest::Tree& tree : forest.trees) {
    const size_t first = tree.first_leaf * forest.leaf_width;
    const PackedArray::Reader integers = forest.leaf_value.reader();
    int64_t largest = 0, bits = 0;
    for (size_t at = first; at < first + tree.leaf_count() * forest.leaf_width; ++at) {
      const int64_t steps = std::abs(integers.integer(at));
      largest = std::max(largest, steps), bits |= steps;
    }
    const double step = std::ldexp(1.0, tree.exponent);
    for (size_t output = tree.output; bits && output < tree.output + forest.leaf_width; ++output) {
      bounds[output] += static_cast<double>(largest) * step;
      finest[output] = std::min(finest[output], static_cast<double>(bits & -bits) * step);
    }
  }
  for (size_t output = 0; output < bounds.size(); ++output) {
    if (std::isinf(finest[output])) continue;
    if (!std::isfinite(2 * bounds[output])) return false;
    int exponent;
    std::frexp(bounds[output], &exponent);
    const double last_bit = std::ldexp(1.0, std::max(exponent - 53, -1074));
    if (finest[output] < last_bit || std::fmod(forest.initial_margins[output], last_bit) != 0)
      return false;
  }
  return true;
}

bool is_complete(const Forest::Tree& tree) {
  return tree.depth > 0 && tree.depth <= BlockPlan::kMaxCompleteDepth &&
         size_t{1} << tree.depth <= 3 * tree.leaf_count();
}

std::vector<const Forest::Tree*> in_order_of_adding(const BlockPlan& plan) {
  std::vector<const Forest::Tree*> order;
  for (const Forest::Tree& tree : plan.forest.trees) order.push_back(&tree);
  // Wide leaves may overlap in their outputs, and then only the forest's own order rounds rightly.
  if (plan.forest.leaf_width > 1 && !plan.adds_integers) return order;
  std::stable_sort(order.begin(), order.end(), [&](const Forest::Tree* a, const Forest::Tree* b) {
    return a->output != b->output ? a->output < b->output
                                  : plan.adds_integers && a->exponent < b->exponent;
  });
  return order;
}

class BlockPlanner {
 public:
  explicit BlockPlanner(BlockPlan& plan)
      : forest_(plan.forest), plan_(plan), order_(in_order_of_adding(plan)) {}

  void plan() {
    make_room();
    for (size_t index = 0; index < order_.size(); ++index) {
      if (plan_.trees[index].complete_depth) {
        add_complete_tree(index);
      } else {
        add_to_bundle(index);
      }
    }
    finish_bundle();
  }

 private:
  // A bundle's boundaries share the nearest cache with the tests.
  static constexpr size_t kBundleBoundaries = 200;

  struct Step {
    uint32_t test, missing;
  };

  void make_room() {
    size_t steps = 0, values = 0;
    // This throws unless the sum of the values fits a size_t, whatever their padding.
    checked_product(2 * BlockPlan::kSlotsPerRun, forest_.leaf_value.size());
    for (const Forest::Tree* tree : order_) steps += is_complete(*tree) ? 0 : tree->split_count;
    plan_.step_boundaries.resize(steps);
    plan_.trees.reserve(order_.size());
    for (const Forest::Tree* tree : order_) {
      const auto depth = static_cast<uint8_t>(is_complete(*tree) ? tree->depth : 0);
      const auto slots = static_cast<uint16_t>(depth ? size_t{1} << depth : tree->leaf_count());
      const auto exponent = static_cast<int16_t>(plan_.adds_integers ? tree->exponent : 0);
      plan_.trees.push_back({steps, values, tree->output, exponent, slots, depth, false, 0, 0});
      steps += depth ? slots - 1u + depth : 0;
      values += forest_.leaf_width *
                (plan_.adds_integers ? 2 * round_up(slots, BlockPlan::kSlotsPerRun) : slots);
    }
    plan_.step_tests.resize(steps, BlockPlan::kNoRows);
    plan_.step_missing.resize(steps, BlockPlan::kNoRows);
    plan_.adds_integers ? plan_.integers.resize(values)
                        : plan_.values.resize(values + kMaxRegisterSlots);
  }

  Step step_of(const Branch& branch) const {
    const SplitTests& tests = forest_.tests;
    const uint32_t is_number = !tests.is_set(branch.test), input = tests.input_of_test[branch.test];
    const uint32_t index = branch.test - tests.inputs[input].first_test + is_number;
    const size_t missing = BlockPlan::missing_test(input) * (is_number & !branch.missing_left);
    return {(plan_.input_starts[input] + index) * BlockPlan::kVectorUnit,
            static_cast<uint32_t>(missing)};
  }

  // Pads with the last split of each level. Whichever way that sends a row, it finds the same
  // value.
  void add_complete_tree(size_t index) {
    BlockPlan::TreePlan& own = plan_.trees[index];
    forest_.read_branches(*order_[index], branches_);
    const size_t splits = branches_.size(), depth = own.complete_depth;
    uint32_t* tests = &plan_.step_tests[own.first_step];
    uint16_t* missing = &plan_.step_missing[own.first_step];
    places_.assign(2 * splits + 1, 1);  // in heap order
    Step levels[BlockPlan::kMaxCompleteDepth];
    for (size_t split = 0; split < splits; ++split) {
      const Branch& branch = branches_[split];
      const uint32_t position = places_[split];
      const Step step = levels[bit_width(position) - 1] = step_of(branch);
      tests[position - 1] = step.test, missing[position - 1] = static_cast<uint16_t>(step.missing);
      places_[node_index(branch.left, splits)] = 2 * position;
      places_[node_index(branch.right, splits)] = 2 * position + 1;
    }
    uint32_t other_tests = 0;
    for (size_t level = 0, step = 0; level < depth; ++level) {
      const Step usual = levels[level];
      const auto usual_missing = static_cast<uint16_t>(usual.missing);
      uint16_t disputed = 0;
      for (; step + 1 < size_t{2} << level; ++step) {
        const bool is_padding = tests[step] == BlockPlan::kNoRows;
        tests[step] |= usual.test * is_padding, missing[step] |= usual_missing * is_padding;
        other_tests |= tests[step] ^ usual.test, disputed |= missing[step] ^ usual_missing;
      }
      missing[own.slot_count - 2u + depth - level] = disputed;
    }
    own.is_symmetric = !other_tests;
    leaf_of_slot_.resize(own.slot_count);
    for (uint32_t leaf = 0; leaf <= splits; ++leaf) {
      const size_t position = places_[splits + leaf], below = depth + 1 - bit_width(position);
      std::fill_n(&leaf_of_slot_[(position << below) - own.slot_count], 1u << below, leaf);
    }
    set_leaves(index);
  }

  void add_to_bundle(size_t index) {
    forest_.read_breadth_first(*order_[index], branches_);
    const size_t splits = branches_.size();
    if (steps_.size() + splits > kBundleBoundaries || bundle_.size() == kBundleBoundaries)
      finish_bundle();
    if (bundle_.empty()) bundle_start_ = index;
    const size_t first = steps_.size(), origin = BlockPlan::kNoneBeyond + first;
    bundle_.emplace_back(first, splits);
    steps_.resize(first + splits), boundaries_.resize(first + splits);
    plan_.trees[index].boundaries = static_cast<uint16_t>(origin);
    plan_.most_boundaries = std::max(plan_.most_boundaries, origin + splits + 1);

    sizes_.assign(2 * splits + 1, 1);
    for (size_t split = splits; split-- > 0;) {
      sizes_[split] = sizes_[node_index(branches_[split].left, splits)] +
                      sizes_[node_index(branches_[split].right, splits)];
    }
    places_.assign(2 * splits + 1, 0);  // of the first leaf below
    const auto address = [](size_t boundary) {
      return static_cast<uint16_t>(boundary * BlockPlan::kVectorUnit);
    };
    for (size_t split = 0; split < splits; ++split) {
      const Branch& branch = branches_[split];
      const size_t left = node_index(branch.left, splits);
      const uint32_t lower = places_[split], own = lower + sizes_[left],
                     upper = lower + sizes_[split];
      steps_[first + split] = step_of(branch);
      boundaries_[first + split] = {
          address((origin + lower) * (lower > 0)), address(origin + own),
          address(BlockPlan::kNoneBeyond + (first + upper) * (upper <= splits))};
      places_[left] = lower;
      places_[node_index(branch.right, splits)] = own;
    }
    leaf_of_slot_.resize(splits + 1);
    for (uint32_t leaf = 0; leaf <= splits; ++leaf) leaf_of_slot_[places_[splits + leaf]] = leaf;
    set_leaves(index);
  }

  void finish_bundle() {
    if (bundle_.empty()) return;
    plan_.trees[bundle_start_].first_step = next_step_;
    plan_.trees[bundle_start_].bundle_steps = static_cast<uint16_t>(steps_.size());
    for (size_t turn = 0, end = next_step_ + steps_.size(); next_step_ < end; ++turn) {
      for (const auto& [first, count] : bundle_) {
        if (turn >= count) continue;
        const Step& step = steps_[first + turn];
        plan_.step_tests[next_step_] = step.test;
        plan_.step_missing[next_step_] = static_cast<uint16_t>(step.missing);
        plan_.step_boundaries[next_step_++] = boundaries_[first + turn];
      }
    }
    bundle_.clear(), steps_.clear();
  }

  void set_leaves(size_t index) {
    const Forest::Tree& tree = *order_[index];
    const BlockPlan::TreePlan& own = plan_.trees[index];
    const size_t width = forest_.leaf_width, slots = own.slot_count;
    const uint32_t* leaves = leaf_of_slot_.data();
    const PackedArray::Reader integers = forest_.leaf_value.reader();
    if (!plan_.adds_integers) forest_.read_leaf_values(tree, leaves_);
    for (size_t k = 0; k < width; ++k) {
      if (!plan_.adds_integers) {
        double* table = &plan_.values[own.first_value + k * slots];
        for (size_t slot = 0; slot < slots; ++slot) table[slot] = leaves_[leaves[slot] * width + k];
        continue;
      }
      constexpr size_t kRun = BlockPlan::kSlotsPerRun;
      uint8_t* table = &plan_.integers[own.first_value + k * 2 * round_up(slots, kRun)];
      for (size_t slot = 0, first = tree.first_leaf; slot < slots; ++slot) {
        const int64_t biased = integers.integer((first + leaves[slot]) * width + k) - INT16_MIN;
        uint8_t* low = table + slot + slot / kRun * kRun;
        low[0] = static_cast<uint8_t>(biased), low[kRun] = static_cast<uint8_t>(biased >> 8);
      }
    }
  }

  const Forest& forest_;
  BlockPlan& plan_;
  const std::vector<const Forest::Tree*> order_;
  size_t next_step_ = 0;

  // The bundle so far: where each of its trees' steps begin, and how many there are.
  std::vector<std::pair<size_t, size_t>> bundle_;
  std::vector<Step> steps_;
  std::vector<BlockPlan::Boundaries> boundaries_;
  size_t bundle_start_ = 0;

  // One tree.
  Branches branches_;
  std::vector<double> leaves_;
  std::vector<uint32_t> leaf_of_slot_;
  // By node.
  std::vector<uint32_t> places_, sizes_;
};

}  // namespace

bool BlockPlan::can_hold(const Forest& forest) {
  uint64_t tests = missing_test(forest.tests.thresholds.size());
  if (tests > UINT16_MAX) return false;
  for (const SplitTests::Input& input : forest.tests.inputs) tests += tests_of(input);
  const auto fits = [](const Forest::Tree& tree) { return tree.leaf_count() <= kMaxLeaves; };
  return tests <= UINT32_MAX / kVectorUnit &&
         std::all_of(forest.trees.begin(), forest.trees.end(), fits);
}

BlockPlan::BlockPlan(const Forest& source, const SetTables& set_tables)
    : forest(source), sets(set_tables), test_count(missing_test(source.tests.thresholds.size())) {
  for (const SplitTests::Input& input : forest.tests.inputs) {
    input_starts.push_back(static_cast<uint32_t>(test_count));
    test_count += tests_of(input);
  }
  const auto is_small = [](const Forest::Tree& tree) { return tree.leaf_count() <= 256; };
  adds_integers =
      std::all_of(forest.trees.begin(), forest.trees.end(), is_small) && sums_are_exact(forest);
  BlockPlanner(*this).plan();
  if (!all_fit_float(values)) return;
  narrow_values.assign(values.begin(), values.end());
  values = std::vector<double>();
}

}  // namespace hornbeam
