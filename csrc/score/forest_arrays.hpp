// A forest as the flat, named arrays that the model file holds; docs/model-file.md describes them.
#pragma once

#include "score/forest.hpp"

namespace hornbeam {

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

  template <class Visitor>
  void for_each(const Visitor& visit) {
    visit("forest_shape", forest_shape);
    visit("initial_margins", initial_margins);
    visit("missing_value", missing_value);
    visit("tree_splits", tree_splits);
    visit("tree_output", tree_output);
    visit("tree_round", tree_round);
    visit("split_feature", split_feature);
    visit("split_threshold", split_threshold);
    visit("split_left", split_left);
    visit("split_right", split_right);
    visit("split_flags", split_flags);
    visit("split_set_words", split_set_words);
    visit("split_gain", split_gain);
    visit("split_cover", split_cover);
    visit("set_words", set_words);
    visit("leaf_value", leaf_value);
    visit("leaf_cover", leaf_cover);
    visit("leaf_id", leaf_id);
  }
};

ForestArrays to_arrays(const Forest& forest);

// Throws std::invalid_argument unless the arrays make a valid forest.
Forest from_arrays(const ForestArrays& arrays);

}  // namespace hornbeam
