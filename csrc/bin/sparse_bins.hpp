// The bins of features that are mostly zero: only entries outside the zero's bin are kept.
#pragma once

#include "bin/binning.hpp"
#include "support/buffer.hpp"

namespace hornbeam {

// One sparse feature's entries.
struct SparseColumn {
  uint32_t zero_bin = 0;
  std::vector<uint32_t> rows, bins;  // `rows` rise, and end with UINT32_MAX

  SparseColumn() = default;
  SparseColumn(const Column& column, size_t row_count, const FeatureBins& mapping);
};

// The entries of all sparse features, row after row.
class SparseRows {
 public:
  struct Entry {
    uint32_t column, bin;
  };

  SparseRows() = default;
  SparseRows(const std::vector<SparseColumn>& columns, size_t rows, size_t threads);

  size_t size() const { return entries_.size(); }
  const Entry* begin(size_t row) const { return entries_.data() + starts_[row]; }
  const Entry* end(size_t row) const { return begin(row + 1); }

 private:
  std::vector<size_t> starts_;
  Buffer<Entry> entries_;
};

}  // namespace hornbeam
