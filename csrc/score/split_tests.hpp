// The distinct tests of a forest's splits, and what each means.
#pragma once

#include <cmath>
#include <vector>

#include "support/bucketizer.hpp"
#include "support/numbers.hpp"
#include "support/table.hpp"

namespace hornbeam {

enum SplitFlag : uint8_t {
  kMissingLeft = 1,
  kCategorical = 2,
  kZeroIsMissing = 4,  // LightGBM's zero_as_missing
  kFloat32Codes = 8,   // XGBoost rounds a code to float32, and puts any negative outside the set
  kAllSplitFlags = 15,
};

// Returns the value that a split with these flags sees: NaN wherever it counts as missing.
inline double seen_value(double value, uint8_t flags, double missing_value) {
  constexpr double kLightGbmZero = 1e-35f;
  if (static_cast<float>(value) == static_cast<float>(missing_value)) return kNan;
  return flags & kZeroIsMissing && std::abs(value) <= kLightGbmZero ? kNan : value;
}

constexpr uint32_t kCodeLimit = uint32_t{1} << 31;

// Returns the category code of a value that is not missing; kCodeLimit is in no set.
inline uint32_t category_code(double value, uint8_t flags) {
  if (flags & kFloat32Codes) {
    value = static_cast<float>(value);
    if (value < 0) return kCodeLimit;
  }
  return value > -1 && value < kCodeLimit ? static_cast<uint32_t>(static_cast<int32_t>(value))
                                          : kCodeLimit;
}

// Tests are numbered input after input. Those of thresholds come first, and then those of sets.
struct SplitTests {
  // A feature, with the flags that say how to read it, and its tests. Only an input of sets may say
  // that missing values go left: for a threshold, each split says so itself.
  struct Input {
    uint32_t feature;
    uint8_t flags;
    uint32_t first_test, test_count;
  };

  // A bit for each code.
  struct Set {
    const uint32_t* words;
    size_t word_count;

    bool contains(size_t code) const {
      return code / 32 < word_count && words[code / 32] >> code % 32 & 1;
    }
  };

  double missing_value = kNan;  // missing besides NaN; compared in float32, as XGBoost does
  std::vector<Input> inputs;
  std::vector<Bucketizer> thresholds;  // of each of the first inputs
  std::vector<uint32_t> set_starts{0}, set_words;
  std::vector<uint32_t> input_of_test;

  size_t count() const { return input_of_test.size(); }
  size_t threshold_count() const { return count() + 1 - set_starts.size(); }
  bool is_set(uint32_t test) const { return test >= threshold_count(); }
  const Input& input(uint32_t test) const { return inputs[input_of_test[test]]; }

  double threshold(uint32_t test) const {
    return thresholds[input_of_test[test]].threshold(test - input(test).first_test);
  }
  Set set(uint32_t test) const {
    const uint32_t* start = &set_starts[test - threshold_count()];
    return {set_words.data() + start[0], start[1] - start[0]};
  }

  // Reads some rows' values as an input sees them.
  void read(const Table& table, size_t input, size_t first, size_t rows, double* seen) const;
  // Returns an input's bytes from row `first` on if, up to its last, they are its buckets. Else
  // null.
  const uint8_t* stored_buckets(const Table& table, size_t input, size_t first) const;

  // Defines a split: a row goes left when its value is at most the threshold, or when its code is
  // in the set.
  bool goes_left(uint32_t test, bool missing_left, double value) const {
    const uint8_t flags = input(test).flags;
    value = seen_value(value, flags, missing_value);
    if (std::isnan(value)) return missing_left || flags & kMissingLeft;
    if (flags & kCategorical) return set(test).contains(category_code(value, flags));
    return value <= threshold(test);
  }
};

// The tests as flat arrays, input after input; docs/model-file.md describes each.
struct TestArrays {
  std::vector<uint32_t> input_feature, input_tests;
  std::vector<uint8_t> input_flags;
  std::vector<double> thresholds;
  std::vector<uint32_t> set_lengths, set_words;
};

TestArrays to_arrays(const SplitTests& tests);

// Throws std::invalid_argument unless the arrays make sound tests of so many features.
SplitTests from_arrays(TestArrays arrays, size_t feature_count, double missing_value);

}  // namespace hornbeam
