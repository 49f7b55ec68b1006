// Fixed-point arithmetic. Sums over rows are integers, so that the order of adding cannot change
// them.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace hornbeam {

// Returns the largest power of two that keeps `largest` times it below 2^bits.
inline double fixed_point_scale(double largest, int bits) {
  int exponent = 0;
  std::frexp(largest, &exponent);
  return std::ldexp(1.0, std::min(bits - exponent, 1023));
}

// An exact sum of up to 2^31 terms, each below 2^kTermBits.
class WideSum {
 public:
  static constexpr int kTermBits = 62;

  void add(double scaled_term) {
    const auto term = static_cast<int64_t>(scaled_term);
    low_ += term & kLowMask;
    high_ += term >> 32;
  }

  void operator+=(const WideSum& other) {
    low_ += other.low_;
    high_ += other.high_;
  }

  double value() const {
    return static_cast<double>(high_ + (low_ >> 32)) * 0x1p32 +
           static_cast<double>(low_ & kLowMask);
  }

 private:
  static constexpr int64_t kLowMask = 0xffffffff;
  int64_t low_ = 0, high_ = 0;
};

}  // namespace hornbeam
