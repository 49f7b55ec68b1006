// Fixed-point arithmetic. Sums over rows are integers, so that the order of adding cannot change
// them.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "support/numbers.hpp"

namespace hornbeam {

// Returns the largest power of two that keeps `largest` times it below 2^bits.
inline double fixed_point_scale(double largest, int bits) {
  int exponent = 0;
  std::frexp(largest, &exponent);
  return std::ldexp(1.0, std::min(bits - exponent, 1023));
}

// An exact sum of up to 2^31 terms, or of more if each worker's sum is carried first.
class WideSum {
 public:
  // Returns the scale for so many terms, of which none is above `largest`.
  static double scale_for(double largest, uint64_t terms) {
    return fixed_point_scale(largest, std::min(62, 93 - bit_width(terms)));
  }

  void add(double scaled_term) {
    const auto term = static_cast<int64_t>(scaled_term);
    low_ += term & kLowMask;
    high_ += term >> 32;
  }

  void operator+=(const WideSum& other) {
    low_ += other.low_;
    high_ += other.high_;
  }

  // Makes room in the low word, without changing the value.
  void carry() { high_ += low_ >> 32, low_ &= kLowMask; }

  double value() const {
    return static_cast<double>(high_ + (low_ >> 32)) * 0x1p32 +
           static_cast<double>(low_ & kLowMask);
  }

 private:
  static constexpr int64_t kLowMask = 0xffffffff;
  int64_t low_ = 0, high_ = 0;
};

}  // namespace hornbeam
