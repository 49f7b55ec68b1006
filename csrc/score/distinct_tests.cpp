#include "score/distinct_tests.hpp"

#include <algorithm>
#include <map>
#include <string_view>

#include "support/named_arrays.hpp"

namespace hornbeam {
namespace {

// A split, and where its set begins.
struct Use {
  uint32_t split;
  size_t first_word;
};
using Uses = std::vector<Use>;

// Groups the splits by input. A key holds whether it tests sets, its feature and its flags.
std::map<uint64_t, Uses> group_by_input(const ForestArrays& forest) {
  std::map<uint64_t, Uses> groups;
  size_t word = 0;
  for (uint32_t split = 0; split < forest.split_feature.size(); ++split) {
    const uint8_t flags = forest.split_flags[split];
    const bool is_set = flags & kCategorical;
    const uint64_t key = uint64_t{is_set} << 40 | uint64_t{forest.split_feature[split]} << 8 |
                         (is_set ? flags : flags & ~kMissingLeft);
    groups[key].push_back({split, word});
    require_model(!std::isnan(forest.split_threshold[split]), "a threshold is NaN");
    require_lengths(forest.split_set_words[split] <= forest.set_words.size() - word);
    word += forest.split_set_words[split];
  }
  require_lengths(word == forest.set_words.size());
  return groups;
}

// Most thresholds recur. A small table of those seen lately keeps the repeats from the sort.
std::vector<double> distinct_thresholds(const ForestArrays& forest, const Uses& uses) {
  const int bits = std::min(bit_width(uses.size()) + 1, 12);
  std::vector<double> recent(size_t{1} << bits, kNan), thresholds;
  for (const Use& use : uses) {
    const double threshold = forest.split_threshold[use.split] + 0.0;  // which is never -0
    const uint64_t hash = bit_cast<uint64_t>(threshold) * 0x9e3779b97f4a7c15;
    double& seen = recent[static_cast<size_t>(hash >> (64 - bits))];
    if (seen != threshold) thresholds.push_back(seen = threshold);
  }
  std::sort(thresholds.begin(), thresholds.end());
  thresholds.erase(std::unique(thresholds.begin(), thresholds.end()), thresholds.end());
  return thresholds;
}

void add_thresholds(const ForestArrays& forest, const Uses& uses, TestArrays& tests,
                    std::vector<uint32_t>& test_of_split) {
  const std::vector<double> thresholds = distinct_thresholds(forest, uses);
  const Bucketizer ranks(thresholds);
  const auto first = static_cast<uint32_t>(tests.thresholds.size());
  for (const Use& use : uses) {
    test_of_split[use.split] = first + ranks.bucket_of(forest.split_threshold[use.split]);
  }
  tests.thresholds.insert(tests.thresholds.end(), thresholds.begin(), thresholds.end());
  tests.input_tests.push_back(static_cast<uint32_t>(thresholds.size()));
}

void add_sets(const ForestArrays& forest, const Uses& uses, TestArrays& tests,
              std::vector<uint32_t>& test_of_split) {
  std::map<std::string_view, size_t> numbers;
  for (const Use& use : uses) {
    const uint32_t* words = forest.set_words.data() + use.first_word;
    const uint32_t length = forest.split_set_words[use.split];
    const std::string_view set(reinterpret_cast<const char*>(words), length * sizeof *words);
    const auto [entry, is_new] =
        numbers.try_emplace(set, tests.thresholds.size() + tests.set_lengths.size());
    test_of_split[use.split] = static_cast<uint32_t>(entry->second);
    if (!is_new) continue;
    tests.set_lengths.push_back(length);
    tests.set_words.insert(tests.set_words.end(), words, words + length);
  }
  tests.input_tests.push_back(static_cast<uint32_t>(numbers.size()));
}

}  // namespace

TestArrays distinct_tests(const ForestArrays& forest, std::vector<uint32_t>& test_of_split) {
  TestArrays tests;
  test_of_split.resize(forest.split_feature.size());
  for (const auto& [key, uses] : group_by_input(forest)) {
    tests.input_feature.push_back(static_cast<uint32_t>(key >> 8));
    tests.input_flags.push_back(static_cast<uint8_t>(key));
    (key & kCategorical ? add_sets : add_thresholds)(forest, uses, tests, test_of_split);
  }
  return tests;
}

}  // namespace hornbeam
