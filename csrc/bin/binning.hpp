// Maps each feature of a training table to bins.
#pragma once

#include <vector>

#include "bin/ranges.hpp"
#include "bin/sample.hpp"
#include "support/bucketizer.hpp"
#include "support/numbers.hpp"
#include "support/table.hpp"

namespace hornbeam {

// One feature's bins. Bin 0 is for missing values. A category's bin is its code plus 1; a number's
// is 1 plus the count of edges below it.
struct FeatureBins {
  uint32_t column = 0;  // of the table, and so the feature that the finished tree tests
  bool categorical = false;
  uint32_t bin_count = 0;
  Bucketizer edges;
  Range range;

  // Returns the threshold that sends bins 1 to `bin` left.
  double upper_edge(uint32_t bin) const {
    return bin <= edges.size() ? edges.threshold(bin - 1) : kInfinity;
  }

  void find_bins(const double* values, size_t count, uint32_t* bins) const;
};

using Binning = std::vector<FeatureBins>;

constexpr size_t kMaxTrainingRows = INT32_MAX;

constexpr int64_t kNumericColumn = -1, kUnusedColumn = -2;

// Copies a sparse column's rows, which another thread may be changing. Throws std::invalid_argument
// unless the copy rises and stays below `rows`.
std::vector<uint32_t> checked_stored_rows(const Column& column, size_t rows);

// Returns the columns that have bins, in their order.
Table binned_columns(const Table& table, const Binning& binning);

// Chooses the bins of every used column. `category_counts` has the count for a categorical column,
// and one of the constants above for any other. The ranges are those of all the rows, of which the
// table need hold only the sample. Unless `least_rows` is 0, it leaves out the columns that plainly
// cannot put so many rows on both sides of a split, but keeps at least one.
Binning fit_binning(const Table& table, const std::vector<int64_t>& category_counts,
                    const std::vector<Range>& ranges, const Sample& sample, size_t least_rows,
                    size_t threads);

}  // namespace hornbeam
