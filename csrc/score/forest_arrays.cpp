#include "score/forest_arrays.hpp"

#include <algorithm>

#include "score/distinct_tests.hpp"
#include "support/named_arrays.hpp"

namespace hornbeam {
namespace {

template <class T>
void append(std::vector<T>& to, const T* first, size_t count) {
  to.insert(to.end(), first, first + count);
}

void append_split(const SplitTests& tests, const Branch& branch, ForestArrays& arrays) {
  const SplitTests::Input& input = tests.input(branch.test);
  const bool is_set = tests.is_set(branch.test);
  const SplitTests::Set set = is_set ? tests.set(branch.test) : SplitTests::Set{};
  arrays.split_feature.push_back(input.feature);
  arrays.split_threshold.push_back(is_set ? 0 : tests.threshold(branch.test));
  arrays.split_left.push_back(branch.left);
  arrays.split_right.push_back(branch.right);
  arrays.split_flags.push_back(input.flags | (branch.missing_left ? kMissingLeft : 0));
  arrays.split_set_words.push_back(static_cast<uint32_t>(set.word_count));
  append(arrays.set_words, set.words, set.word_count);
}

void append_tree(const Forest& forest, const Forest::Tree& tree, ForestArrays& arrays) {
  arrays.tree_splits.push_back(tree.split_count);
  arrays.tree_output.push_back(tree.output);
  arrays.tree_round.push_back(tree.round);
  Branches branches;
  forest.read_branches(tree, branches);
  for (const Branch& branch : branches) append_split(forest.tests, branch, arrays);
  for (size_t at = tree.first_split; at < tree.first_split + tree.split_count; ++at) {
    arrays.split_gain.push_back(forest.split_gain.empty() ? 0 : forest.split_gain.real(at));
  }
  std::vector<double> numbers;
  forest.read_covers(tree, branches, numbers);
  append(arrays.split_cover, numbers.data(), tree.split_count);
  append(arrays.leaf_cover, numbers.data() + tree.split_count, tree.leaf_count());
  forest.read_leaf_values(tree, numbers);
  append(arrays.leaf_value, numbers.data(), numbers.size());
  for (size_t leaf = 0; leaf < tree.leaf_count(); ++leaf) {
    arrays.leaf_id.push_back(forest.id_of(tree, leaf));
  }
}

bool same_bits(double a, double b) { return bit_cast<uint64_t>(a) == bit_cast<uint64_t>(b); }

void pack_splits(const ForestArrays& arrays, Forest& forest) {
  std::vector<uint32_t> test_of_split;
  forest.tests = from_arrays(distinct_tests(arrays, test_of_split), forest.feature_count,
                             arrays.missing_value[0]);
  forest.split_test = PackedArray::of(test_of_split);
  std::vector<uint8_t> shapes(test_of_split.size());
  for (size_t at = 0; at < shapes.size(); ++at) {
    const bool missing_left =
        (arrays.split_flags[at] & (kMissingLeft | kCategorical)) == kMissingLeft;
    shapes[at] = (missing_left ? kMissingLeft : 0) |
                 (is_leaf(arrays.split_left[at]) ? Forest::kLeftIsLeaf : 0) |
                 (is_leaf(arrays.split_right[at]) ? Forest::kRightIsLeaf : 0);
  }
  forest.split_shape = PackedArray::of(shapes);
}

bool shapes_give_children(const ForestArrays& arrays, const Forest& forest) {
  Branches branches;
  size_t at = 0;
  for (const Forest::Tree& tree : forest.trees) {
    forest.read_branches(tree, branches);
    for (const Branch& branch : branches) {
      if (branch.left != arrays.split_left[at] || branch.right != arrays.split_right[at])
        return false;
      ++at;
    }
  }
  return true;
}

// Puts the leaves on a grid for each tree, if every one of them lies exactly on it.
bool pack_on_grid(const std::vector<double>& values, Forest& forest) {
  std::vector<int16_t> steps(values.size());
  std::vector<Forest::Tree> trees = forest.trees;
  for (Forest::Tree& tree : trees) {
    const size_t first = tree.first_leaf * forest.leaf_width;
    const size_t count = tree.leaf_count() * forest.leaf_width;
    tree.exponent = grid_exponent(&values[first], count);
    const double step = std::ldexp(1.0, tree.exponent);
    for (size_t at = first; at < first + count; ++at) {
      if (!(std::abs(values[at] / step) <= Forest::kMostSteps)) return false;
      steps[at] = static_cast<int16_t>(values[at] / step);
      if (!same_bits(steps[at] * step, values[at])) return false;
    }
  }
  forest.trees = std::move(trees);
  forest.leaf_value = PackedArray::of(steps);
  return true;
}

PackedArray unless_zeros(const std::vector<double>& values) {
  const auto is_zero = [](double value) { return same_bits(value, 0); };
  return std::all_of(values.begin(), values.end(), is_zero) ? PackedArray()
                                                            : PackedArray::of(values);
}

// Keeps the splits' covers and the leaves' ids only if they differ from what would be worked out.
void pack_statistics(const ForestArrays& arrays, Forest& forest) {
  forest.split_gain = unless_zeros(arrays.split_gain);
  forest.leaf_cover = unless_zeros(arrays.leaf_cover);
  std::vector<double> given = arrays.split_cover, covers;
  given.resize(forest.split_test.size());
  bool covers_differ = false, ids_differ = false;
  Branches branches;
  for (const Forest::Tree& tree : forest.trees) {
    forest.read_branches(tree, branches);
    forest.read_covers(tree, branches, covers);
    covers_differ |= !std::equal(covers.data(), covers.data() + tree.split_count,
                                 given.data() + tree.first_split, same_bits);
    for (size_t leaf = 0; !arrays.leaf_id.empty() && leaf < tree.leaf_count(); ++leaf) {
      ids_differ |= arrays.leaf_id[tree.first_leaf + leaf] != leaf;
    }
  }
  if (covers_differ) forest.split_cover = PackedArray::of(given);
  if (ids_differ) forest.leaf_id = PackedArray::of(arrays.leaf_id);
}

void check_lengths(const ForestArrays& arrays, const Forest& forest) {
  const size_t splits = arrays.split_feature.size(), leaves = splits + forest.trees.size();
  const auto have = [](uint64_t size, const auto&... each) {
    return ((each.size() == size) && ...);
  };
  const auto may_have = [](size_t size, const auto&... each) {
    return ((each.empty() || each.size() == size) && ...);
  };
  require_lengths(have(splits, arrays.split_threshold, arrays.split_left, arrays.split_right,
                       arrays.split_flags, arrays.split_set_words) &&
                  have(uint64_t{leaves} * forest.leaf_width, arrays.leaf_value) &&
                  may_have(splits, arrays.split_gain, arrays.split_cover) &&
                  may_have(leaves, arrays.leaf_cover, arrays.leaf_id));
  require_model(forest.leaf_width >= 1, "the leaf width does not fit the outputs");
}

}  // namespace

ForestArrays to_arrays(const Forest& forest, size_t rounds) {
  ForestArrays arrays;
  rounds = std::min(rounds, forest.round_count);
  for (const size_t size : {forest.feature_count, forest.leaf_width, rounds}) {
    arrays.forest_shape.push_back(static_cast<uint32_t>(size));
  }
  arrays.initial_margins = forest.initial_margins;
  arrays.missing_value = {forest.tests.missing_value};
  for (const Forest::Tree& tree : forest.trees) {
    if (tree.round < rounds) append_tree(forest, tree, arrays);
  }
  return arrays;
}

Forest forest_outline(const ForestArrays& arrays, size_t splits) {
  const size_t trees = arrays.tree_splits.size();
  require_lengths(arrays.forest_shape.size() == 3 && arrays.missing_value.size() == 1 &&
                  arrays.tree_output.size() == trees && arrays.tree_round.size() == trees);
  require_model(uint64_t{splits} + trees <= Forest::kMaxLeaves, "it has more than 2^30 leaves");
  Forest forest;
  forest.feature_count = arrays.forest_shape[0];
  forest.leaf_width = arrays.forest_shape[1];
  forest.round_count = arrays.forest_shape[2];
  forest.initial_margins = arrays.initial_margins;
  forest.trees.reserve(trees);
  uint32_t first = 0;
  for (uint32_t index = 0; index < trees; first += arrays.tree_splits[index++]) {
    require_lengths(arrays.tree_splits[index] <= splits - first);
    forest.trees.push_back({first, first + index, arrays.tree_splits[index],
                            arrays.tree_output[index], arrays.tree_round[index], 0, 0});
  }
  require_lengths(first == splits);
  return forest;
}

Forest from_arrays(const ForestArrays& arrays) {
  Forest forest = forest_outline(arrays, arrays.split_feature.size());
  check_lengths(arrays, forest);
  pack_splits(arrays, forest);
  if (!shapes_give_children(arrays, forest)) {
    forest.split_left = PackedArray::of(arrays.split_left);
    forest.split_right = PackedArray::of(arrays.split_right);
  }
  forest.is_on_grid = !forest.trees.empty() && pack_on_grid(arrays.leaf_value, forest);
  if (!forest.is_on_grid) forest.leaf_value = PackedArray::of(arrays.leaf_value);
  validate_and_measure(forest);
  pack_statistics(arrays, forest);
  return forest;
}

}  // namespace hornbeam
