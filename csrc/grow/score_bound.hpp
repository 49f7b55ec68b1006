// A cheap upper bound on the score of a split, which spares nearly all splits the exact sum.
#pragma once

#include <algorithm>
#include <cmath>

#include "grow/gradient_sums.hpp"
#include "support/numbers.hpp"

namespace hornbeam {

// Let S be the node's hessian plus twice lambda, G its gradient, and x the left side's share of S.
// With no L1 penalty or constraint, which only lower it, the children's score is
//
//     G^2 / S + (G_left - G x)^2 / (S x (1 - x)).
//
// The excess is the second term, times S. It is computed in float32 from the high words of the
// sums, with every error counted upwards.
struct ScoreBound {
  ScoreBound() = default;
  // No sum of the node's gradients takes more than `gradient_bits`.
  ScoreBound(GradientSums total, double lambda, int gradient_bits)
      : gradient_shift(std::max(62 - gradient_bits, 0)),
        hessian_shift(std::max(62 - bit_width(static_cast<uint64_t>(total.hessian) | 1), 0)) {
    const auto sum = static_cast<double>(total.gradient);
    const double size = static_cast<double>(total.hessian) + 2 * lambda;
    gradient_unit = static_cast<double>(uint64_t{1} << gradient_shift) * 0x1p-32;
    share_unit = 1 / size, least_share = lambda * share_unit;
    base_score = sum * sum * share_unit, excess_unit = size * gradient_unit * gradient_unit;
    gradient = static_cast<float>(sum * gradient_unit);
    share_step =
        static_cast<float>(share_unit * 0x1p32 / static_cast<double>(uint64_t{1} << hessian_shift));
    share_error = 2 * share_step + 0x1p-21f;
    gradient_error = 2 + std::abs(gradient) * (share_error + 0x1p-21f);
  }

  // Returns a bound on the excess below which a split cannot reach this score.
  float least_excess(double score) const {
    const double excess = (score - std::abs(score) * 0x1p-44 - base_score) * excess_unit;
    return static_cast<float>(std::clamp(excess * (1 - 0x1p-16), 0.0, 1e38));
  }

  int gradient_shift, hessian_shift;  // which bring the sums' leading bits into the high word
  double gradient_unit, share_unit, least_share, base_score, excess_unit;
  float gradient, share_step, share_error, gradient_error;
};

}  // namespace hornbeam
