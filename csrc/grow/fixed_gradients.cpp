#include "grow/fixed_gradients.hpp"

#include <cmath>
#include <stdexcept>
#include <string>

#include "grow/row_sums.hpp"
#include "support/fixed_point.hpp"
#include "support/isa.hpp"
#include "support/numbers.hpp"

namespace hornbeam {
namespace {
#define HORNBEAM_KERNEL_FILE "grow/fixed_gradients_kernel.inc"
#include "support/each_isa.inc"

// Below this many rows, packing saves little, and there are too few rows to average its rounding.
constexpr size_t kLeastPackedRows = 1 << 16;
constexpr double kMostRepeats = 1 << 24;

bool is_fraction(double weight) { return weight != std::floor(weight); }

// A typical term then keeps at least three bits when packed.
bool is_light_tailed(Magnitude magnitude) { return magnitude.typical * 64 >= magnitude.largest; }

// Rows on a much smaller scale than the rest must still be able to steer the splits.
bool few_would_vanish(Terms gradients, double largest, const Rows& rows, size_t threads) {
  const double half_unit = 0.5 / fixed_point_scale(largest, Packing::kGradientBits);
  return count_small(gradients, half_unit, rows, threads) <= rows.total / 64;
}

Magnitude measure_finite(Terms terms, const char* name, const Rows& rows, size_t threads) {
  const Magnitude magnitude = measure(terms, rows, threads);
  if (std::isfinite(magnitude.largest)) return magnitude;
  int64_t from_end = 0;  // how far the first such row lies before the end of the table
  rows.for_each(0, rows.own, [&](size_t row, size_t position) {
    double room;
    if (from_end || std::isfinite(*terms.block(row, 1, &room))) return;
    from_end = static_cast<int64_t>(rows.total - position);
  });
  const int64_t row = static_cast<int64_t>(rows.total) - rows.maximum(from_end);
  throw std::invalid_argument(std::string("the weighted ") + name + " of training row " +
                              std::to_string(row) + " is not finite: the target or the weights " +
                              "are too large, or the fit has diverged");
}

}  // namespace

RowWeights::RowWeights(const double* weights, Rows all_rows, size_t threads)
    : values(weights),
      rows(std::move(all_rows)),
      total(weights ? grouped_sums({weights, nullptr, nullptr, rows, 1}, threads)[0]
                    : static_cast<double>(rows.total)),
      largest(measure({weights}, rows, threads).largest),
      act_as_repeats(weights && rows.total < kLeastPackedRows && total < kMostRepeats &&
                     !rows.sum(std::count_if(weights, weights + rows.own, is_fraction))) {}

FixedGradients::FixedGradients(const RowWeights& weights)
    : weights_(weights), words_(2 * weights.rows.own) {}

void FixedGradients::prepare(Gradients input, bool unit_hessians, size_t threads) {
  const Rows& rows = weights_.rows;
  const bool repeats = weights_.act_as_repeats;
  gradients_ = {input.gradients, repeats ? nullptr : weights_.values};
  hessians_ = {input.hessians, gradients_.weights};
  const Magnitude gradient = measure_finite(gradients_, "gradient", rows, threads);
  Magnitude hessian = measure_finite(hessians_, "hessian", rows, threads);
  largest_gradient_ = gradient.largest * (repeats ? weights_.largest : 1);
  largest_hessian_ = hessian.largest * (repeats ? weights_.largest : 1);
  if (unit_hessians && input.hessians) {
    hessians_.values = nullptr;
    hessian = measure(hessians_, rows, threads);
  }
  packed_ = rows.total >= kLeastPackedRows && is_light_tailed(gradient) &&
            is_light_tailed(hessian) &&
            few_would_vanish(gradients_, gradient.largest, rows, threads);
  const size_t terms = repeats ? static_cast<size_t>(weights_.total) : rows.total;
  const int wide_bits = std::min(62 - bit_width(terms), 50);
  gradient_scale_ =
      fixed_point_scale(gradient.largest, packed_ ? Packing::kGradientBits : wide_bits);
  hessian_scale_ = fixed_point_scale(hessian.largest, packed_ ? Packing::kHessianBits : wide_bits);
}

void FixedGradients::convert(size_t begin, size_t end) {
  const auto kernel = packed_ ? HORNBEAM_KERNEL(convert_packed) : HORNBEAM_KERNEL(convert_wide);
  for (size_t first = begin; first < end; first += Terms::kBlockRows) {
    double room[2][Terms::kBlockRows];
    const size_t count = std::min(Terms::kBlockRows, end - first);
    kernel(gradients_.block(first, count, room[0]), gradient_scale_,
           hessians_.block(first, count, room[1]), hessian_scale_, count,
           &words_[packed_ ? first : 2 * first]);
  }
  if (!weights_.act_as_repeats) return;
  for (size_t word = 2 * begin; word < 2 * end; ++word) {
    words_[word] *= static_cast<int64_t>(weights_.values[word / 2]);
  }
}

}  // namespace hornbeam
