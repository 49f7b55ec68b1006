// The distinct tests of a forest's splits, which both fast engines answer before they walk a tree.
#pragma once

#include <algorithm>

#include "score/forest.hpp"
#include "support/bucketizer.hpp"

namespace hornbeam {

// A feature, with the split flags that say how to read it. Which way a missing value goes is not
// among them.
struct SplitInput {
  uint32_t feature;
  uint8_t flags;
};

struct SplitTests {
  static constexpr size_t kSetsPerGroup = 64;

  // The thresholds on one numeric input.
  struct Numbers {
    SplitInput input;
    Bucketizer thresholds;
  };

  struct Set {
    const Tree* tree;
    const Split* split;
  };

  // Up to 64 category sets, answered by one table. Bit s of an entry says whether set s sends it
  // right. The entries are: missing, each code in turn, and any code beyond those. A group that has
  // no room for that table lists its sets.
  struct SetGroup {
    std::vector<uint64_t> goes_right;
    std::vector<Set> untabulated;

    uint64_t answers(uint32_t entry) const {
      if (goes_right.empty()) return ask_each_set(entry);
      return goes_right[std::min<size_t>(entry, goes_right.size() - 1)];
    }
    [[gnu::cold]] uint64_t ask_each_set(uint32_t entry) const;
  };

  struct Categories {
    SplitInput input;
    std::vector<SetGroup> groups;
  };

  // A split's test: its input in `numbers` or in `categories`, and which threshold or set there.
  struct Place {
    uint32_t input, index;
  };

  // The forest must outlive it.
  explicit SplitTests(const Forest& source);

  const Forest& forest;
  // Each is in the order of the features, which is that of the caller's memory.
  std::vector<Numbers> numbers;
  std::vector<Categories> categories;
  std::vector<Place> places;  // for each split, tree after tree
};

// Returns a category's entry in the table of a group, from the value that its input sees.
inline uint32_t set_entry(double seen, uint8_t flags) {
  return std::isnan(seen) ? 0 : 1 + category_code(seen, flags);
}

}  // namespace hornbeam
