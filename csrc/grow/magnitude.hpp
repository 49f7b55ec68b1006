// Measures how large the terms of a sum are, which sets its fixed-point scale.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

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

// Measures several series of terms over all workers, in one message.
std::vector<Magnitude> measure_each(const std::vector<Terms>& series, const RowShard& shard,
                                    size_t threads);

inline Magnitude measure(Terms terms, const RowShard& shard, size_t threads) {
  return measure_each({terms}, shard, threads)[0];
}

// Counts the terms of all workers that are not zero, yet no larger in size than `limit`.
size_t count_small(Terms terms, double limit, const RowShard& shard, size_t threads);

}  // namespace hornbeam
