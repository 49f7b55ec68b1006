// A split's test in terms of bins.
#pragma once

#include <cstdint>
#include <vector>

namespace hornbeam {

// Tells which bins of one feature go left.
struct BinTest {
  uint32_t feature = 0;
  bool saw_missing = false;  // whether any row of the node told which way missing values go
  bool missing_left = false;
  uint32_t last_left_bin = 0;
  // For a category, a bit for each bin. A bin in neither set goes the way of missing values.
  std::vector<uint32_t> left_bins, right_bins;
  int direction = 0;  // 1 if no leaf on the left may be above one on the right; -1 for the reverse

  bool is_categorical() const { return !left_bins.empty(); }

  // Returns word `index` of the set of all bins that go left.
  uint32_t left_word(size_t index) const {
    return missing_left ? ~right_bins[index] : left_bins[index];
  }
};

}  // namespace hornbeam
