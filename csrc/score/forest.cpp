#include "score/forest.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

namespace hornbeam {
namespace {

// The engines number nodes and set bits with 32 bits.
constexpr size_t kMaxLeaves = size_t{1} << 30, kMaxSetWords = size_t{1} << 26;
// An output takes 4 KiB in the block engine, and a round may take nothing in the file.
constexpr size_t kMaxOutputs = size_t{1} << 16, kMaxRounds = size_t{1} << 24;

void require(bool condition, const char* problem) {
  if (!condition) throw std::invalid_argument(std::string("invalid model: ") + problem);
}

bool all_finite(const std::vector<double>& values) {
  return std::all_of(values.begin(), values.end(), [](double x) { return std::isfinite(x); });
}

// Checks that the splits form exactly one tree: children come after their parents, and none has
// two.
void validate_shape(const Tree& tree) {
  const size_t splits = tree.splits.size();
  std::vector<bool> has_parent(splits + tree.leaf_count());
  for (size_t parent = 0; parent < splits; ++parent) {
    for (const Child child : {tree.splits[parent].left, tree.splits[parent].right}) {
      const size_t node = is_leaf(child) ? splits + leaf_number(child) : static_cast<size_t>(child);
      require(node < (is_leaf(child) ? has_parent.size() : splits), "a child is out of range");
      require(node > parent, "a child comes before its parent");
      require(!has_parent[node], "a node has two parents");
      has_parent[node] = true;
    }
  }
}

void validate_tree(const Tree& tree, const Forest& forest) {
  require(uint64_t{tree.output} + forest.leaf_width <= forest.output_count(),
          "an output is out of range");
  require(tree.leaf_values.size() == uint64_t{tree.leaf_count()} * forest.leaf_width &&
              tree.leaf_covers.size() == tree.leaf_count() &&
              tree.leaf_ids.size() == tree.leaf_count(),
          "a tree's leaves do not match its splits");
  require(all_finite(tree.leaf_values), "a leaf value is not finite");
  for (const Split& split : tree.splits) {
    require(split.feature < forest.feature_count, "a feature is out of range");
    require(split.flags <= kAllSplitFlags, "a split has unknown flags");
    require(!std::isnan(split.threshold), "a threshold is NaN");
    require(split.set_begin <= split.set_end && split.set_end <= tree.set_words.size(),
            "a category set is out of range");
  }
  validate_shape(tree);
}

}  // namespace

uint32_t Tree::depth() const {
  std::vector<uint32_t> depths(splits.size(), 1);
  for (size_t index = 0; index < depths.size(); ++index) {
    for (const Child child : {splits[index].left, splits[index].right}) {
      if (!is_leaf(child)) depths.begin()[child] = depths[index] + 1;
    }
  }
  return depths.empty() ? 0 : *std::max_element(depths.begin(), depths.end());
}

size_t Forest::leaf_count() const {
  size_t count = 0;
  for (const Tree& tree : trees) count += tree.leaf_count();
  return count;
}

Forest Forest::first_rounds(size_t rounds) const {
  Forest head{feature_count, leaf_width,      std::min(rounds, round_count),
              missing_value, initial_margins, {}};
  for (const Tree& tree : trees) {
    if (tree.round < rounds) head.trees.push_back(tree);
  }
  return head;
}

void validate(const Forest& forest) {
  require(forest.output_count() <= kMaxOutputs, "it has more than 65,536 outputs");
  require(forest.round_count <= kMaxRounds, "it has more than 16,777,216 rounds");
  require(forest.leaf_width >= 1 && forest.leaf_width <= forest.output_count(),
          "the leaf width does not fit the outputs");
  require(all_finite(forest.initial_margins), "an initial margin is not finite");
  require(forest.leaf_count() <= kMaxLeaves, "it has more than 2^30 leaves");
  size_t set_words = 0;
  uint32_t round = 0;
  for (const Tree& tree : forest.trees) {
    require(round <= tree.round && tree.round < forest.round_count, "the rounds are out of order");
    round = tree.round;
    set_words += tree.set_words.size();
    validate_tree(tree, forest);
  }
  require(set_words <= kMaxSetWords, "its category sets take more than 256 MiB");
}

}  // namespace hornbeam
