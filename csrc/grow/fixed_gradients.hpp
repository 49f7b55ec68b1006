// One output's weighted gradients and hessians, quantized to fixed-point integers for histograms.
#pragma once

#include <cstdint>

#include "grow/gradient_sums.hpp"
#include "grow/magnitude.hpp"
#include "support/buffer.hpp"
#include "support/numbers.hpp"

namespace hornbeam {

// A view of the loss's unweighted derivatives, one of each for every row.
struct Gradients {
  const double* gradients;
  const double* hessians;  // null where they are all 1
};

// Bounds on the size of one output's weighted gradients and hessians.
struct DerivativeBounds {
  double gradient, hessian;
};

// This worker's sample weights, with their total and their largest over all workers.
struct RowWeights {
  RowWeights(const double* weights, RowShard row_shard, size_t threads);

  const double* values;  // null where they are all 1
  RowShard shard;
  double total, largest;
  // Small whole weights multiply rounded gradients, so that they act exactly as repeated rows do.
  bool act_as_repeats;
};

// The layout of gradient, hessian and count in one word, so that a row costs one addition for each
// feature. From the top: 25 signed bits, 25 bits and 14 bits, which hold the sum of kMaxRows rows.
struct PackedLayout {
  static constexpr int kHessianShift = 14, kGradientShift = 39;
  static constexpr int kGradientBits = 10, kHessianBits = 11;
  static constexpr int64_t kHessianMask = (1 << (kGradientShift - kHessianShift)) - 1;
  static constexpr size_t kMaxRows = (size_t{1} << kHessianShift) - 1;
};

// Quantizes one tree's gradients and hessians to fixed point, so that their sums are exact.
class FixedGradients {
 public:
  explicit FixedGradients(const RowWeights& weights);

  // Chooses the form and the scales. Throws std::invalid_argument for a term that is not finite.
  void prepare(Gradients input, bool unit_hessians, size_t threads);
  // Quantizes rows `begin` up to `end`. Different ranges may be converted at once.
  void convert(size_t begin, size_t end);

  // Returns whether a row is one packed word. Otherwise it is wide: the gradient, then the hessian.
  bool packed() const { return packed_; }
  const int64_t* words() const { return words_.data(); }
  GradientSums sums_of(size_t row) const {
    if (!packed_) return {words_[2 * row], words_[2 * row + 1], 1};
    const int64_t word = words_[row];
    return {word >> PackedLayout::kGradientShift,
            word >> PackedLayout::kHessianShift & PackedLayout::kHessianMask, 1};
  }
  // Returns how many bits any sum of so many rows' gradients takes at most.
  int gradient_bits(int64_t rows) const {
    return weights_.act_as_repeats ? 62 : term_bits_ + bit_width(static_cast<uint64_t>(rows));
  }
  double gradient_scale() const { return gradient_scale_; }
  double hessian_scale() const { return hessian_scale_; }

  // Bounds on the weighted terms, with the true hessians.
  DerivativeBounds largest() const { return {largest_gradient_, largest_hessian_}; }

 private:
  const RowWeights& weights_;
  Buffer<int64_t> words_;
  Terms gradients_, hessians_;
  bool packed_ = false;
  int term_bits_ = 0;
  double gradient_scale_ = 1, hessian_scale_ = 1, largest_gradient_ = 0, largest_hessian_ = 0;
};

}  // namespace hornbeam
