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
constexpr size_t kMinPackedRows = 1 << 16;
constexpr double kMaxRepeats = 1 << 24;

bool is_fraction(double weight) { return weight != std::floor(weight); }

// Returns whether a typical term keeps at least three bits when packed.
bool is_light_tailed(Magnitude magnitude) { return magnitude.typical * 64 >= magnitude.largest; }

// Returns whether packing would round only a few gradients to zero. Rows on a much smaller scale
// than the rest must still be able to steer the splits.
bool few_would_vanish(Terms gradients, double largest, const RowShard& shard, size_t threads) {
  const double half_unit = 0.5 / fixed_point_scale(largest, PackedLayout::kGradientBits);
  return count_small(gradients, half_unit, shard, threads) <= shard.global_rows / 64;
}

// Throws an error that names the first row whose term is not finite, if there is one.
void require_finite(Terms terms, Magnitude magnitude, const char* name, const RowShard& shard) {
  if (std::isfinite(magnitude.largest)) return;
  int64_t from_end = 0;  // how far the first such row lies before the end of the table
  shard.for_each(0, shard.local_rows, [&](size_t row, size_t position) {
    double scratch;
    if (from_end || std::isfinite(*terms.block(row, 1, &scratch))) return;
    from_end = static_cast<int64_t>(shard.global_rows - position);
  });
  const int64_t row = static_cast<int64_t>(shard.global_rows) - shard.maximum(from_end);
  throw std::invalid_argument(std::string("the weighted ") + name + " of training row " +
                              std::to_string(row) + " is not finite: the target or the weights " +
                              "are too large, or the fit has diverged");
}

}  // namespace

RowWeights::RowWeights(const double* weights, RowShard row_shard, size_t threads)
    : values(weights),
      shard(std::move(row_shard)),
      total(weights ? grouped_sums({weights, nullptr, nullptr, shard, 1}, threads)[0]
                    : static_cast<double>(shard.global_rows)),
      largest(measure({weights}, shard, threads).largest),
      act_as_repeats(weights && shard.global_rows < kMinPackedRows && total < kMaxRepeats &&
                     !shard.sum(std::count_if(weights, weights + shard.local_rows, is_fraction))) {}

FixedGradients::FixedGradients(const RowWeights& weights)
    : weights_(weights), words_(2 * weights.shard.local_rows) {}

void FixedGradients::prepare(Gradients input, bool unit_hessians, size_t threads) {
  const RowShard& shard = weights_.shard;
  const bool repeats = weights_.act_as_repeats;
  gradients_ = {input.gradients, repeats ? nullptr : weights_.values};
  hessians_ = {input.hessians, gradients_.weights};
  const bool drops_hessians = unit_hessians && input.hessians;
  const Terms units{nullptr, drops_hessians ? hessians_.weights : nullptr};
  const std::vector<Magnitude> sizes = measure_each({gradients_, hessians_, units}, shard, threads);
  require_finite(gradients_, sizes[0], "gradient", shard);
  require_finite(hessians_, sizes[1], "hessian", shard);
  largest_gradient_ = sizes[0].largest * (repeats ? weights_.largest : 1);
  largest_hessian_ = sizes[1].largest * (repeats ? weights_.largest : 1);
  if (drops_hessians) hessians_ = units;
  const Magnitude gradient = sizes[0], hessian = sizes[drops_hessians ? 2 : 1];
  packed_ = shard.global_rows >= kMinPackedRows && is_light_tailed(gradient) &&
            is_light_tailed(hessian) &&
            few_would_vanish(gradients_, gradient.largest, shard, threads);
  const size_t terms = repeats ? static_cast<size_t>(weights_.total) : shard.global_rows;
  const int wide_bits = std::min(62 - bit_width(terms), 50);
  term_bits_ = packed_ ? PackedLayout::kGradientBits : wide_bits;
  gradient_scale_ = fixed_point_scale(gradient.largest, term_bits_);
  hessian_scale_ =
      fixed_point_scale(hessian.largest, packed_ ? PackedLayout::kHessianBits : wide_bits);
}

void FixedGradients::convert(size_t begin, size_t end) {
  const auto kernel = packed_ ? HORNBEAM_KERNEL(convert_packed) : HORNBEAM_KERNEL(convert_wide);
  for (size_t first = begin; first < end; first += Terms::kBlockRows) {
    double scratch[2][Terms::kBlockRows];
    const size_t count = std::min(Terms::kBlockRows, end - first);
    kernel(gradients_.block(first, count, scratch[0]), gradient_scale_,
           hessians_.block(first, count, scratch[1]), hessian_scale_, count,
           &words_[packed_ ? first : 2 * first]);
  }
  if (!weights_.act_as_repeats) return;
  for (size_t word = 2 * begin; word < 2 * end; ++word) {
    words_[word] *= static_cast<int64_t>(weights_.values[word / 2]);
  }
}

}  // namespace hornbeam
