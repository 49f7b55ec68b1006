// Small helpers on integers and on the bits of doubles.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <new>
#include <vector>

namespace hornbeam {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

constexpr size_t divide_up(size_t value, size_t divisor) { return (value + divisor - 1) / divisor; }
constexpr size_t round_up(size_t value, size_t multiple) {
  return divide_up(value, multiple) * multiple;
}

// Throws std::bad_alloc for a size that memory could not hold, as on a 32-bit target.
inline size_t checked_product(size_t count, size_t each) {
  size_t product;
  if (__builtin_mul_overflow(count, each, &product)) throw std::bad_alloc();
  return product;
}

// Returns how many bits it takes to write `value`.
constexpr int bit_width(uint64_t value) { return value ? 64 - __builtin_clzll(value) : 0; }

template <class To, class From>
To bit_cast(From value) {
  static_assert(sizeof(To) == sizeof(From));
  To result;
  std::memcpy(&result, &value, sizeof result);
  return result;
}

inline bool all_fit_float(const std::vector<double>& values) {
  uint64_t lost = 0;
  for (const double value : values) {
    lost |= bit_cast<uint64_t>(value) ^ bit_cast<uint64_t>(double{static_cast<float>(value)});
  }
  return lost == 0;
}

constexpr uint64_t kSignBit = uint64_t{1} << 63;

// Returns an integer that orders as the double does. Both zeros get one key; NaN must not be
// passed.
inline uint64_t ordered_key(double value) {
  const auto bits = bit_cast<uint64_t>(value);
  const uint64_t negative = 0 - (bits >> 63);  // a mask, since a branch here is a coin toss
  return kSignBit + (((bits & ~kSignBit) ^ negative) - negative);
}

inline double from_ordered_key(uint64_t key) {
  const uint64_t negative = (key >> 63) - 1;
  return bit_cast<double>((((key - kSignBit) ^ negative) - negative) | (negative & kSignBit));
}

}  // namespace hornbeam
