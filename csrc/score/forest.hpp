// The one representation of trees, trained or imported.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "support/numbers.hpp"

namespace hornbeam {

enum SplitFlag : uint8_t {
  kMissingLeft = 1,
  kCategorical = 2,
  kZeroIsMissing = 4,  // LightGBM's zero_as_missing
  kFloat32Codes = 8,   // XGBoost rounds a code to float32, and puts any negative outside the set
  kAllSplitFlags = 15,
};

// A child is a later split of the same tree, or the complement of a leaf's number.
using Child = int32_t;
constexpr bool is_leaf(Child child) { return child < 0; }
constexpr size_t leaf_number(Child child) { return static_cast<size_t>(~child); }

// An inner node. A row goes left when its value is at most `threshold`, or when its code is in the
// set.
struct Split {
  double threshold = 0;
  uint32_t feature = 0;
  Child left = 0, right = 0;
  uint32_t set_begin = 0, set_end = 0;  // a bit for each code, in Tree::set_words
  uint8_t flags = 0;
  double gain = 0, cover = 0;

  bool has(SplitFlag flag) const { return flags & flag; }
  size_t set_bits() const { return size_t{set_end - set_begin} * 32; }
};

struct Tree {
  std::vector<Split> splits;
  std::vector<uint32_t> set_words;
  std::vector<double> leaf_values;  // Forest::leaf_width for each leaf
  std::vector<double> leaf_covers;
  std::vector<uint32_t> leaf_ids;  // what predict_leaves reports: an imported tree's own numbers
  uint32_t output = 0;             // the first output that a leaf adds to
  uint32_t round = 0;

  size_t leaf_count() const { return splits.size() + 1; }
  uint32_t depth() const;
  Child root() const { return splits.empty() ? ~0 : 0; }

  bool set_contains(const Split& split, size_t code) const {
    return code < split.set_bits() && set_words[split.set_begin + code / 32] >> code % 32 & 1;
  }
};

struct Forest {
  size_t feature_count = 0;
  size_t leaf_width = 1;
  size_t round_count = 0;
  double missing_value = kNan;  // missing besides NaN; compared in float32, as XGBoost does
  std::vector<double> initial_margins;
  std::vector<Tree> trees;

  size_t output_count() const { return initial_margins.size(); }
  size_t leaf_count() const;
  Forest first_rounds(size_t rounds) const;
};

// Throws std::invalid_argument unless every engine can score the forest safely.
void validate(const Forest& forest);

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

}  // namespace hornbeam
