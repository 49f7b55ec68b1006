#include "runtime/forest_file.hpp"

#include "score/forest_arrays.hpp"

namespace hornbeam {
namespace {

// The arrays that a forest holds as the file does. One that is empty is left out.
struct Member {
  const char* name;
  PackedArray Forest::* array;
  bool is_optional;
};
constexpr Member kMembers[] = {
    {"packed_split_test", &Forest::split_test, false},
    {"packed_split_shape", &Forest::split_shape, false},
    {"packed_split_left", &Forest::split_left, false},
    {"packed_split_right", &Forest::split_right, false},
    {"packed_leaf_value", &Forest::leaf_value, false},
    {"packed_split_gain", &Forest::split_gain, true},
    {"packed_split_cover", &Forest::split_cover, true},
    {"packed_leaf_cover", &Forest::leaf_cover, true},
    {"packed_leaf_id", &Forest::leaf_id, true},
};

// The file's other arrays, as they are unpacked.
struct Outline {
  ForestArrays forest;
  TestArrays tests;
  std::vector<int32_t> exponents;

  template <class Plain, class Packed>
  void for_each(const Plain& plain, const Packed& packed) {
    plain("forest_shape", forest.forest_shape);
    plain("initial_margins", forest.initial_margins);
    plain("missing_value", forest.missing_value);
    plain("test_thresholds", tests.thresholds);
    plain("test_set_words", tests.set_words);
    packed("packed_set_lengths", tests.set_lengths);
    packed("packed_input_feature", tests.input_feature);
    packed("packed_input_flags", tests.input_flags);
    packed("packed_input_tests", tests.input_tests);
    packed("packed_tree_splits", forest.tree_splits);
    packed("packed_tree_output", forest.tree_output);
    packed("packed_tree_round", forest.tree_round);
    packed("packed_tree_exponent", exponents);
  }
};

template <class T>
void read_plain(ArrayReader& reader, const char* name, std::vector<T>& items) {
  items = reader.read<T>(name);
}

PackedArray read_packed(ArrayReader& reader, const char* name) {
  return reader.has(name) ? PackedArray::from_words(reader.read<uint64_t>(name)) : PackedArray();
}

template <class T>
void unpack_items(ArrayReader& reader, const char* name, std::vector<T>& items) {
  const PackedArray packed = read_packed(reader, name);
  items.resize(packed.size());
  for (size_t index = 0; index < items.size(); ++index) {
    items[index] = static_cast<T>(packed[index]);
    if (items[index] == packed.integer(index)) continue;
    refuse_model(std::string("the array '") + name + "' is malformed");
  }
}

Forest read_plain_forest(ArrayReader& reader) {
  ForestArrays arrays;
  arrays.for_each([&](const char* name, auto& items, bool is_optional) {
    if (!is_optional || reader.has(name)) read_plain(reader, name, items);
  });
  return from_arrays(arrays);
}

Forest read_packed_forest(ArrayReader& reader) {
  Outline outline;
  outline.for_each([&](const char* name, auto& items) { read_plain(reader, name, items); },
                   [&](const char* name, auto& items) { unpack_items(reader, name, items); });
  Forest forest = forest_outline(outline.forest, read_packed(reader, "packed_split_test").size());
  forest.tests =
      from_arrays(std::move(outline.tests), forest.feature_count, outline.forest.missing_value[0]);
  forest.is_on_grid = !outline.exponents.empty();
  require_lengths(!forest.is_on_grid || outline.exponents.size() == forest.trees.size());
  for (size_t index = 0; index < outline.exponents.size(); ++index) {
    forest.trees[index].exponent = outline.exponents[index];
  }
  for (const Member& member : kMembers) forest.*member.array = read_packed(reader, member.name);
  validate_and_measure(forest);
  return forest;
}

template <class T>
NamedArray view_of(const char* name, const std::vector<T>& items, bool is_optional = false) {
  const std::string_view bytes(reinterpret_cast<const char*>(items.data()),
                               items.size() * sizeof(T));
  return {name, item_type_of(T{}), is_optional, items.size(), bytes};
}

}  // namespace

Forest read_forest(ArrayReader& reader) {
  return reader.has("tree_splits") ? read_plain_forest(reader) : read_packed_forest(reader);
}

void write_forest(const Forest& forest, const std::function<void(const NamedArray&)>& write) {
  Outline outline{to_arrays(forest, 0), to_arrays(forest.tests), {}};
  outline.forest.forest_shape[2] = static_cast<uint32_t>(forest.round_count);
  for (const Forest::Tree& tree : forest.trees) {
    outline.forest.tree_splits.push_back(tree.split_count);
    outline.forest.tree_output.push_back(tree.output);
    outline.forest.tree_round.push_back(tree.round);
    if (forest.is_on_grid) outline.exponents.push_back(tree.exponent);
  }
  const auto write_packed = [&](const char* name, const PackedArray& array, bool is_optional) {
    if (!array.empty()) write(view_of(name, array.words(), is_optional));
  };
  outline.for_each([&](const char* name, const auto& items) { write(view_of(name, items)); },
                   [&](const char* name, const auto& items) {
                     write_packed(name, PackedArray::of(items), false);
                   });
  for (const Member& member : kMembers) {
    write_packed(member.name, forest.*member.array, member.is_optional);
  }
}

}  // namespace hornbeam
