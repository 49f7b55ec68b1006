#include "score/split_tests.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "support/named_arrays.hpp"

namespace hornbeam {
namespace {

// The engines number the bits of sets with 32 bits.
constexpr size_t kMaxSetWords = size_t{1} << 26, kMaxTests = size_t{1} << 30;

uint64_t total(const std::vector<uint32_t>& counts) {
  return std::accumulate(counts.begin(), counts.end(), uint64_t{0});
}

void check_lengths(const TestArrays& arrays) {
  const size_t inputs = arrays.input_feature.size();
  const size_t tests = arrays.thresholds.size() + arrays.set_lengths.size();
  require_lengths(arrays.input_flags.size() == inputs && arrays.input_tests.size() == inputs &&
                  total(arrays.input_tests) == tests && tests <= kMaxTests &&
                  total(arrays.set_lengths) == arrays.set_words.size());
  require_model(arrays.set_words.size() <= kMaxSetWords,
                "its category sets take more than 256 MiB");
}

Bucketizer rising_thresholds(const double* first, const double* end) {
  require_model(std::none_of(first, end, [](double x) { return std::isnan(x); }),
                "a threshold is NaN");
  require_model(std::adjacent_find(first, end, std::greater_equal()) == end,
                "its thresholds do not rise");
  return Bucketizer({first, end});
}

}  // namespace

void SplitTests::read(const Table& table, size_t input, size_t first, size_t rows,
                      double* seen) const {
  const uint8_t flags = inputs[input].flags;
  table.columns[inputs[input].feature].read(first, rows, seen);
  if (!(flags & kZeroIsMissing) && std::isnan(missing_value)) return;
  for (size_t row = 0; row < rows; ++row) seen[row] = seen_value(seen[row], flags, missing_value);
}

const uint8_t* SplitTests::stored_buckets(const Table& table, size_t input, size_t first) const {
  const Column& column = table.columns[inputs[input].feature];
  const bool has_bytes =
      column.type == NumberType::kUint8 && column.stride == 1 && !column.is_sparse();
  const bool sees_all = !(inputs[input].flags & kZeroIsMissing) && std::isnan(missing_value);
  if (!has_bytes || !sees_all || input >= thresholds.size() || !thresholds[input].counts_up())
    return nullptr;
  return reinterpret_cast<const uint8_t*>(column.data) + (first - column.first_row);
}

TestArrays to_arrays(const SplitTests& tests) {
  TestArrays arrays;
  for (const SplitTests::Input& input : tests.inputs) {
    arrays.input_feature.push_back(input.feature);
    arrays.input_flags.push_back(input.flags);
    arrays.input_tests.push_back(input.test_count);
  }
  for (uint32_t test = 0; test < tests.count(); ++test) {
    if (tests.is_set(test)) {
      arrays.set_lengths.push_back(static_cast<uint32_t>(tests.set(test).word_count));
    } else {
      arrays.thresholds.push_back(tests.threshold(test));
    }
  }
  arrays.set_words = tests.set_words;
  return arrays;
}

SplitTests from_arrays(TestArrays arrays, size_t feature_count, double missing_value) {
  check_lengths(arrays);
  SplitTests tests;
  tests.missing_value = missing_value;
  tests.input_of_test.reserve(arrays.thresholds.size() + arrays.set_lengths.size());
  for (uint32_t index = 0; index < arrays.input_feature.size(); ++index) {
    const SplitTests::Input input{arrays.input_feature[index], arrays.input_flags[index],
                                  static_cast<uint32_t>(tests.count()), arrays.input_tests[index]};
    require_model(input.feature < feature_count, "a feature is out of range");
    require_model(input.flags <= kAllSplitFlags, "a split has unknown flags");
    tests.inputs.push_back(input);
    tests.input_of_test.resize(tests.count() + input.test_count, index);
    const bool is_sound = input.flags & kCategorical ? input.first_test >= arrays.thresholds.size()
                                                     : tests.count() <= arrays.thresholds.size() &&
                                                           !(input.flags & kMissingLeft);
    require_model(is_sound && input.test_count > 0, "its tests do not match their inputs");
    if (input.flags & kCategorical) continue;
    const double* first = arrays.thresholds.data() + input.first_test;
    tests.thresholds.push_back(rising_thresholds(first, first + input.test_count));
  }
  std::vector<std::pair<uint32_t, uint8_t>> listed;
  for (const SplitTests::Input& input : tests.inputs)
    listed.emplace_back(input.feature, input.flags);
  std::sort(listed.begin(), listed.end());
  require_model(std::adjacent_find(listed.begin(), listed.end()) == listed.end(),
                "an input is listed twice");
  std::partial_sum(arrays.set_lengths.begin(), arrays.set_lengths.end(),
                   std::back_inserter(tests.set_starts));
  tests.set_words = std::move(arrays.set_words);
  return tests;
}

}  // namespace hornbeam
