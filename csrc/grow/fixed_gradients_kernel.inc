// The loops that quantize gradients and hessians.

// Rounds to an integer, unsigned and in two's complement, so that shifting it is defined.
[[gnu::always_inline]] inline uint64_t nearest_integer(double value) {
  return bit_cast<uint64_t>(value + kRoundingShift) - kRoundingShiftBits;
}

void convert_packed(const double* gradients, double gradient_scale, const double* hessians,
                    double hessian_scale, size_t count, int64_t* words) {
  for (size_t i = 0; i < count; ++i) {
    const uint64_t gradient = nearest_integer(gradients[i] * gradient_scale);
    const uint64_t hessian = nearest_integer(hessians[i] * hessian_scale);
    words[i] = static_cast<int64_t>((gradient << PackedLayout::kGradientShift) +
                                    (hessian << PackedLayout::kHessianShift) + 1);
  }
}

void convert_wide(const double* gradients, double gradient_scale, const double* hessians,
                  double hessian_scale, size_t count, int64_t* words) {
  for (size_t i = 0; i < count; ++i) {
    words[2 * i] = static_cast<int64_t>(nearest_integer(gradients[i] * gradient_scale));
    words[2 * i + 1] = static_cast<int64_t>(nearest_integer(hessians[i] * hessian_scale));
  }
}
