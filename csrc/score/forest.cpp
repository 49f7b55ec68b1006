#include "score/forest.hpp"

#include <algorithm>

#include "support/named_arrays.hpp"

namespace hornbeam {
namespace {

// An output takes 4 KiB in the block engine, and a round may take nothing in the file.
constexpr size_t kMaxOutputs = size_t{1} << 16, kMaxRounds = size_t{1} << 24;
// The step of a grid, and all its values, are finite doubles.
constexpr int kLeastExponent = -1074, kMostExponent = 1009;

bool all_finite(const std::vector<double>& values) {
  return std::all_of(values.begin(), values.end(), [](double x) { return std::isfinite(x); });
}

void check_lengths(const Forest& forest) {
  const size_t splits = forest.split_test.size(), leaves = forest.leaf_count();
  const auto fit = [](size_t size, const auto&... optional) {
    return ((optional.empty() || optional.size() == size) && ...);
  };
  require_lengths(forest.split_shape.size() == splits &&
                  forest.leaf_value.size() == uint64_t{leaves} * forest.leaf_width &&
                  forest.split_left.size() == forest.split_right.size() &&
                  fit(splits, forest.split_left, forest.split_cover, forest.split_gain) &&
                  fit(leaves, forest.leaf_id, forest.leaf_cover));
}

// Checks the items that would lose bits when they are unpacked.
void check_items(const Forest& forest) {
  require_model(forest.split_test.all_within(0, static_cast<int64_t>(forest.tests.count()) - 1),
                "a test is out of range");
  require_model(forest.split_shape.all_within(0, 7), "a split has unknown flags");
  require_model(forest.split_left.all_within(INT32_MIN, INT32_MAX) &&
                    forest.split_right.all_within(INT32_MIN, INT32_MAX),
                "a child is out of range");
  require_model(
      !forest.is_on_grid || forest.leaf_value.all_within(-Forest::kMostSteps, Forest::kMostSteps),
      "a leaf is beyond its grid");
  for (size_t i = 0; !forest.is_on_grid && i < forest.leaf_value.size(); ++i) {
    require_model(std::isfinite(forest.leaf_value.real(i)), "a leaf value is not finite");
  }
}

// Checks that the splits form exactly one tree: children come after their parents, and none has
// two.
void check_children(const Branches& branches) {
  const size_t splits = branches.size();
  std::vector<uint8_t> has_parent(2 * splits + 1);
  for (size_t parent = 0; parent < splits; ++parent) {
    for (const Child child : {branches[parent].left, branches[parent].right}) {
      const size_t node = node_index(child, splits);
      require_model(node < (is_leaf(child) ? has_parent.size() : splits),
                    "a child is out of range");
      require_model(node > parent, "a child comes before its parent");
      require_model(!has_parent[node], "a node has two parents");
      has_parent[node] = true;
    }
  }
}

// Checks the same of a tree that is numbered breadth first, and returns its depth.
uint32_t depth_from_shapes(const Forest& forest, const Forest::Tree& tree) {
  const PackedArray::Reader shapes = forest.split_shape.reader();
  size_t known = tree.split_count > 0, level_end = 0;
  uint32_t depth = 0;
  for (size_t index = 0; index < tree.split_count; ++index) {
    require_model(index < known, "a child comes before its parent");
    const size_t begins_level = index == level_end;
    depth += static_cast<uint32_t>(begins_level), level_end += (known - level_end) * begins_level;
    const uint64_t splits = ~shapes[tree.first_split + index];
    known +=
        static_cast<size_t>(splits / Forest::kLeftIsLeaf % 2 + splits / Forest::kRightIsLeaf % 2);
  }
  require_model(known == tree.split_count, "a child is out of range");
  return depth;
}

uint32_t checked_depth(const Forest& forest, const Forest::Tree& tree, Branches& branches) {
  if (forest.split_left.empty()) return depth_from_shapes(forest, tree);
  forest.read_branches(tree, branches);
  check_children(branches);
  std::vector<uint32_t> depths(2 * branches.size() + 1);
  for (size_t index = 0; index < branches.size(); ++index) {
    for (const Child child : {branches[index].left, branches[index].right}) {
      depths[node_index(child, branches.size())] = depths[index] + 1;
    }
  }
  return *std::max_element(depths.begin(), depths.end());
}

}  // namespace

void Forest::read_branches(const Tree& tree, Branches& branches) const {
  branches.resize(tree.split_count);
  const PackedArray::Reader numbers = split_test.reader(), shapes = split_shape.reader();
  Child splits = 1, leaves = 0;
  // By arithmetic, since a branch here is a coin toss.
  const auto next_child = [&](Child leaf) {
    const Child child = (splits & (leaf - 1)) | (~leaves & -leaf);
    leaves += leaf, splits += 1 - leaf;
    return child;
  };
  const size_t thresholds = tests.threshold_count();
  size_t at = tree.first_split;
  for (Branch& branch : branches) {
    const auto shape = static_cast<uint8_t>(shapes[at]);
    const auto test = static_cast<uint32_t>(numbers[at++]);
    branch = {test, next_child(shape / kLeftIsLeaf % 2), next_child(shape / kRightIsLeaf % 2),
              (shape & (test < thresholds) & kMissingLeft) != 0};
  }
  for (size_t index = 0; !split_left.empty() && index < tree.split_count; ++index) {
    branches[index].left = static_cast<Child>(split_left[tree.first_split + index]);
    branches[index].right = static_cast<Child>(split_right[tree.first_split + index]);
  }
}

void Forest::read_breadth_first(const Tree& tree, Branches& branches) const {
  read_branches(tree, branches);
  if (split_left.empty() || branches.empty()) return;
  const Branches given = branches;
  for (size_t next = 0, end = 1; next < end; ++next) {
    for (Child* child : {&branches[next].left, &branches[next].right}) {
      if (is_leaf(*child)) continue;
      branches[end] = given[static_cast<size_t>(*child)];
      *child = static_cast<Child>(end++);
    }
  }
}

void Forest::read_leaf_values(const Tree& tree, std::vector<double>& values) const {
  values.resize(tree.leaf_count() * leaf_width);
  const PackedArray::Reader items = leaf_value.reader();
  const double step = std::ldexp(1.0, tree.exponent);
  size_t at = tree.first_leaf * leaf_width;
  if (is_on_grid) {
    for (double& value : values) value = static_cast<int32_t>(items[at++]) * step;
  } else {
    for (double& value : values) value = items.real(at++);
  }
}

void Forest::read_covers(const Tree& tree, const Branches& branches,
                         std::vector<double>& covers) const {
  const size_t splits = tree.split_count;
  covers.assign(2 * splits + 1, 0);
  for (size_t leaf = 0; !leaf_cover.empty() && leaf <= splits; ++leaf) {
    covers[splits + leaf] = leaf_cover.real(tree.first_leaf + leaf);
  }
  for (size_t index = splits; index-- > 0;) {
    covers[index] = split_cover.empty() ? covers[node_index(branches[index].left, splits)] +
                                              covers[node_index(branches[index].right, splits)]
                                        : split_cover.real(tree.first_split + index);
  }
}

int grid_exponent(const double* values, size_t count) {
  double largest = 0;
  for (size_t i = 0; i < count; ++i) largest = std::max(largest, std::abs(values[i]));
  int exponent;
  std::frexp(largest, &exponent);
  return std::clamp(exponent - bit_width(Forest::kMostSteps), kLeastExponent, kMostExponent);
}

void validate_and_measure(Forest& forest) {
  require_model(forest.output_count() <= kMaxOutputs, "it has more than 65,536 outputs");
  require_model(forest.round_count <= kMaxRounds, "it has more than 16,777,216 rounds");
  check_lengths(forest);
  require_model(forest.leaf_width >= 1 && forest.leaf_width <= forest.output_count(),
                "the leaf width does not fit the outputs");
  require_model(all_finite(forest.initial_margins), "an initial margin is not finite");
  check_items(forest);
  uint32_t round = 0;
  Branches branches;
  for (Forest::Tree& tree : forest.trees) {
    require_model(round <= tree.round && tree.round < forest.round_count,
                  "the rounds are out of order");
    round = tree.round;
    require_model(uint64_t{tree.output} + forest.leaf_width <= forest.output_count(),
                  "an output is out of range");
    require_model(tree.exponent >= kLeastExponent && tree.exponent <= kMostExponent,
                  "a grid is out of range");
    tree.depth = checked_depth(forest, tree, branches);
  }
}

}  // namespace hornbeam
