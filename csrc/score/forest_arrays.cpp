#include "score/forest_arrays.hpp"

#include <stdexcept>

namespace hornbeam {
namespace {

constexpr const char* kBadLengths = "invalid model: the lengths of its arrays do not agree";

template <class T>
void append(std::vector<T>& to, const T* first, size_t count) {
  to.insert(to.end(), first, first + count);
}

// Hands out an array piece by piece, so that no count is trusted before it is checked.
template <class T>
class Cursor {
 public:
  explicit Cursor(const std::vector<T>& values) : next_(values.data()), left_(values.size()) {}

  void take(uint64_t wanted, std::vector<T>& to) {
    if (wanted > left_) throw std::invalid_argument(kBadLengths);
    const auto count = static_cast<size_t>(wanted);
    append(to, next_, count);
    next_ += count;
    left_ -= count;
  }

  bool finished() const { return left_ == 0; }

 private:
  const T* next_;
  size_t left_;
};

// Gives the omitted arrays their defaults. They are sized by arrays that are present, and not by
// counts that nothing has checked yet.
void fill_optional(ForestArrays& arrays) {
  const size_t splits = arrays.split_feature.size(), leaves = splits + arrays.tree_splits.size();
  if (arrays.split_gain.empty()) arrays.split_gain.resize(splits);
  if (arrays.split_cover.empty()) arrays.split_cover.resize(splits);
  if (arrays.leaf_cover.empty()) arrays.leaf_cover.resize(leaves);
  if (!arrays.leaf_id.empty()) return;
  for (const uint32_t count : arrays.tree_splits) {
    for (uint32_t id = 0; id <= count && arrays.leaf_id.size() < leaves; ++id) {
      arrays.leaf_id.push_back(id);
    }
  }
}

void check_lengths(const ForestArrays& arrays) {
  uint64_t splits = 0;
  for (const uint32_t count : arrays.tree_splits) splits += count;
  const auto have_size = [](uint64_t size, const auto&... each) {
    return ((each.size() == size) && ...);
  };
  if (!have_size(3, arrays.forest_shape) || !have_size(1, arrays.missing_value) ||
      !have_size(arrays.tree_splits.size(), arrays.tree_output, arrays.tree_round) ||
      !have_size(splits, arrays.split_feature, arrays.split_threshold, arrays.split_left,
                 arrays.split_right, arrays.split_flags, arrays.split_set_words, arrays.split_gain,
                 arrays.split_cover)) {
    throw std::invalid_argument(kBadLengths);
  }
}

void append_tree(const Tree& tree, ForestArrays& arrays) {
  arrays.tree_splits.push_back(static_cast<uint32_t>(tree.splits.size()));
  arrays.tree_output.push_back(tree.output);
  arrays.tree_round.push_back(tree.round);
  for (const Split& split : tree.splits) {
    arrays.split_feature.push_back(split.feature);
    arrays.split_threshold.push_back(split.threshold);
    arrays.split_left.push_back(split.left);
    arrays.split_right.push_back(split.right);
    arrays.split_flags.push_back(split.flags);
    arrays.split_set_words.push_back(split.set_end - split.set_begin);
    arrays.split_gain.push_back(split.gain);
    arrays.split_cover.push_back(split.cover);
    append(arrays.set_words, tree.set_words.data() + split.set_begin,
           split.set_end - split.set_begin);
  }
  append(arrays.leaf_value, tree.leaf_values.data(), tree.leaf_values.size());
  append(arrays.leaf_cover, tree.leaf_covers.data(), tree.leaf_covers.size());
  append(arrays.leaf_id, tree.leaf_ids.data(), tree.leaf_ids.size());
}

Split split_at(const ForestArrays& arrays, size_t index, uint32_t set_begin) {
  return {arrays.split_threshold[index],
          arrays.split_feature[index],
          arrays.split_left[index],
          arrays.split_right[index],
          set_begin,
          set_begin + arrays.split_set_words[index],
          arrays.split_flags[index],
          arrays.split_gain[index],
          arrays.split_cover[index]};
}

}  // namespace

ForestArrays to_arrays(const Forest& forest) {
  ForestArrays arrays;
  for (const size_t size : {forest.feature_count, forest.leaf_width, forest.round_count}) {
    arrays.forest_shape.push_back(static_cast<uint32_t>(size));
  }
  arrays.initial_margins = forest.initial_margins;
  arrays.missing_value = {forest.missing_value};
  for (const Tree& tree : forest.trees) append_tree(tree, arrays);
  return arrays;
}

Forest from_arrays(ForestArrays arrays) {
  fill_optional(arrays);
  check_lengths(arrays);
  Forest forest{arrays.forest_shape[0],  arrays.forest_shape[1], arrays.forest_shape[2],
                arrays.missing_value[0], arrays.initial_margins, {}};
  Cursor words(arrays.set_words), ids(arrays.leaf_id);
  Cursor values(arrays.leaf_value), covers(arrays.leaf_cover);
  size_t next_split = 0;
  for (size_t index = 0; index < arrays.tree_splits.size(); ++index) {
    Tree& tree = forest.trees.emplace_back();
    tree.output = arrays.tree_output[index];
    tree.round = arrays.tree_round[index];
    tree.splits.resize(arrays.tree_splits[index]);
    for (Split& split : tree.splits) {
      split = split_at(arrays, next_split, static_cast<uint32_t>(tree.set_words.size()));
      words.take(arrays.split_set_words[next_split++], tree.set_words);
    }
    values.take(uint64_t{tree.leaf_count()} * forest.leaf_width, tree.leaf_values);
    covers.take(tree.leaf_count(), tree.leaf_covers);
    ids.take(tree.leaf_count(), tree.leaf_ids);
  }
  if (!words.finished() || !values.finished() || !covers.finished() || !ids.finished()) {
    throw std::invalid_argument(kBadLengths);
  }
  validate(forest);
  return forest;
}

}  // namespace hornbeam
