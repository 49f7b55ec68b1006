// Sorts integer keys in linear time.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "support/numbers.hpp"

namespace hornbeam {

// Sorts by the bits from `lowest_bit` up. Keys equal in those must already be in rising order.
// Bits that every key shares, such as the tail of a float32, cost nothing.
inline void radix_sort(std::vector<uint64_t>& keys, std::vector<uint64_t>& spare,
                       int lowest_bit = 0) {
  if (keys.size() < 128) return std::sort(keys.begin(), keys.end());
  uint64_t varying = 0;
  for (const uint64_t key : keys) varying |= key ^ keys[0];
  varying &= ~uint64_t{0} << lowest_bit;
  if (!varying) return;
  constexpr int kWidestDigit = 12;
  const int low = __builtin_ctzll(varying), span = bit_width(varying) - low;
  const int widest = std::clamp(bit_width(keys.size()) - 2, 8, kWidestDigit);
  const int passes = (span + widest - 1) / widest, digit_bits = (span + passes - 1) / passes;
  const size_t digits = size_t{1} << digit_bits;
  spare.resize(keys.size());
  for (int shift = low; shift < low + span; shift += digit_bits) {
    uint32_t next[1 << kWidestDigit];
    std::fill_n(next, digits, 0);
    for (const uint64_t key : keys) ++next[key >> shift & (digits - 1)];
    uint32_t start = 0;
    for (size_t digit = 0; digit < digits; ++digit) start += std::exchange(next[digit], start);
    for (const uint64_t key : keys) spare[next[key >> shift & (digits - 1)]++] = key;
    keys.swap(spare);
  }
}

}  // namespace hornbeam
