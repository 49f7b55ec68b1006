// Measures how large the terms of a sum are, which sets its fixed-point scale.
#pragma once

#include <algorithm>
#include <cstddef>

#include "support/row_shard.hpp"

namespace hornbeam {

// The terms of a sum, one for each row: a value times a weight. A null factor is 1.
struct Terms {
  static constexpr size_t kBlockRows = 512;

  const double* values = nullptr;
  const double* weights = nullptr;

  // Returns the terms of up to kBlockRows rows, written to `scratch` only if they do not exist
  // already.
  [[gnu::always_inline]] const double* block(size_t begin, size_t count, double* scratch) const {
    if (!values != !weights) return (values ? values : weights) + begin;
    if (values) {
      for (size_t i = 0; i < count; ++i) scratch[i] = values[begin + i] * weights[begin + i];
    } else {
      std::fill_n(scratch, count, 1.0);
    }
    return scratch;
  }
};

// The largest and the typical absolute value of some terms.
struct Magnitude {
  double largest;  // not finite if any term is not
  double typical;  // near the geometric mean; tiny if many terms are zero
};

// Measures the terms of all workers.
Magnitude measure(Terms terms, const RowShard& shard, size_t threads);

// Counts the terms of all workers that are not zero, yet no larger in size than `limit`.
size_t count_small(Terms terms, double limit, const RowShard& shard, size_t threads);

}  // namespace hornbeam
