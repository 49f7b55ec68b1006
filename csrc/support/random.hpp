// Counter-based random numbers: a draw depends on its keys alone, never on earlier draws.
#pragma once

#include <cstdint>

namespace hornbeam {

class RandomKey {
 public:
  explicit RandomKey(uint64_t seed) : state_(mix(seed)) {}

  // Returns an independent stream for one round, output, node or purpose.
  RandomKey branch(uint64_t key) const { return RandomKey(draw(key)); }

  uint64_t bits() const { return state_; }
  uint64_t draw(uint64_t counter) const { return mix(state_ + (counter + 1) * kGoldenRatio); }

 private:
  static constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;

  // The SplitMix64 finaliser.
  static uint64_t mix(uint64_t bits) {
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
  }

  uint64_t state_;
};

}  // namespace hornbeam
