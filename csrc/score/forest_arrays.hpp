// A forest as plain arrays, with an item for each tree, split or leaf. Trees come from training,
// importers and files of version 1 in this form, and Python reads them in it.
#pragma once

#include "score/forest.hpp"

namespace hornbeam {

// docs/model-file.md describes each.
struct ForestArrays {
  std::vector<uint32_t> forest_shape;  // features, leaf width, rounds
  std::vector<double> initial_margins, missing_value;
  std::vector<uint32_t> tree_splits, tree_output, tree_round;
  std::vector<uint32_t> split_feature, split_set_words;
  std::vector<double> split_threshold, split_gain, split_cover;
  std::vector<int32_t> split_left, split_right;
  std::vector<uint8_t> split_flags;
  std::vector<uint32_t> set_words, leaf_id;
  std::vector<double> leaf_value, leaf_cover;

  // Calls visit(name, array, is_optional). An optional array may be left empty.
  template <class Visitor>
  void for_each(const Visitor& visit) {
    constexpr bool kRequired = false, kOptional = true;
    visit("forest_shape", forest_shape, kRequired);
    visit("initial_margins", initial_margins, kRequired);
    visit("missing_value", missing_value, kRequired);
    visit("tree_splits", tree_splits, kRequired);
    visit("tree_output", tree_output, kRequired);
    visit("tree_round", tree_round, kRequired);
    visit("split_feature", split_feature, kRequired);
    visit("split_threshold", split_threshold, kRequired);
    visit("split_left", split_left, kRequired);
    visit("split_right", split_right, kRequired);
    visit("split_flags", split_flags, kRequired);
    visit("split_set_words", split_set_words, kRequired);
    visit("split_gain", split_gain, kOptional);
    visit("split_cover", split_cover, kOptional);
    visit("set_words", set_words, kRequired);
    visit("leaf_value", leaf_value, kRequired);
    visit("leaf_cover", leaf_cover, kOptional);
    visit("leaf_id", leaf_id, kOptional);
  }
};

// Unpacks a forest's first rounds.
ForestArrays to_arrays(const Forest& forest, size_t rounds = SIZE_MAX);

// Packs a forest. Throws std::invalid_argument unless the arrays make a valid one.
Forest from_arrays(const ForestArrays& arrays);

// Makes a forest with no tests, splits or leaves yet, whose trees have so many splits in all.
Forest forest_outline(const ForestArrays& arrays, size_t splits);

}  // namespace hornbeam
