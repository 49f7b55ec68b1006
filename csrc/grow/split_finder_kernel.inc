// Bounds the scores of many split points at a time; see score_bound.hpp.

constexpr size_t kFloats = kVectorBytes == 16 ? 4 : 8;
typedef float Floats __attribute__((vector_size(4 * kFloats)));
typedef int32_t Words __attribute__((vector_size(4 * kFloats)));

// Loads the high words of the shifted gradients and hessians of the bins from `start` on. None
// is read beyond `last`, where another thread may be writing the next feature's.
template <class Vector>
[[gnu::always_inline]] inline void load_sums(const HistogramBin* bins, size_t start, size_t last,
                                             const ScoreBound& bound, Vector& gradients,
                                             Vector& hessians) {
  const auto gradient_shift = static_cast<uint64_t>(bound.gradient_shift);
  const auto hessian_shift = static_cast<uint64_t>(bound.hessian_shift);
  const auto at = [&](size_t lane) { return bins + std::min(start + lane, last); };
#if defined(__x86_64__)
  if constexpr (sizeof(Vector) == 32) {
    typedef uint64_t Four __attribute__((vector_size(32)));
    __m256 pairs[4];
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; ++i) {
      const auto sums = (Four)_mm256_set_m128i(load<__m128i>(at(i + 4)), load<__m128i>(at(i)));
      pairs[i] =
          (__m256)(sums << Four{gradient_shift, hessian_shift, gradient_shift, hessian_shift});
    }
    const __m256 first = _mm256_shuffle_ps(pairs[0], pairs[1], 0xdd);
    const __m256 second = _mm256_shuffle_ps(pairs[2], pairs[3], 0xdd);
    gradients = (Vector)_mm256_shuffle_ps(first, second, 0x88);
    hessians = (Vector)_mm256_shuffle_ps(first, second, 0xdd);
    return;
  }
#endif
#pragma GCC unroll 8
  for (size_t lane = 0; lane < kFloats; ++lane) {
    const GradientSums sums = at(lane)->sums;
    gradients[lane] =
        static_cast<int32_t>(static_cast<uint64_t>(sums.gradient) << gradient_shift >> 32);
    hessians[lane] =
        static_cast<int32_t>(static_cast<uint64_t>(sums.hessian) << hessian_shift >> 32);
  }
}

// Writes a bound on the excess of each of `count` split points, and of each lane, which has every
// eighth. Returns the largest. It writes whole groups of kBoundLanes.
float bound_excesses(const ScoreBound& given, const HistogramBin* bins, size_t count,
                     GradientSums moved, float* excesses, float* lanes) {
  const ScoreBound bound = given;
  const auto moved_gradient =
      static_cast<float>(static_cast<double>(moved.gradient) * bound.gradient_unit);
  const auto first_share =
      static_cast<float>(bound.least_share - static_cast<double>(moved.hessian) * bound.share_unit);
  const float error = bound.gradient_error + std::abs(moved_gradient) * 0x1p-21f;
  const auto larger = [](Floats a, Floats b)
                          __attribute__((always_inline)) { return a > b ? a : b; };
  Words left;
  for (size_t lane = 0; lane < kFloats; ++lane) left[lane] = static_cast<int32_t>(count - lane);
  Floats most[kBoundLanes / kFloats] = {};
  const auto bound_group = [&](size_t start, size_t last) __attribute__((always_inline)) {
#pragma GCC unroll 2
    for (size_t part = 0; part < kBoundLanes / kFloats; ++part) {
      Words gradients{}, hessians{};
      load_sums(bins + start, part * kFloats, last, bound, gradients, hessians);
      const Floats share =
          __builtin_convertvector(hessians, Floats) * bound.share_step + first_share;
      const Floats off =
          __builtin_convertvector(gradients, Floats) - moved_gradient - share * bound.gradient;
      const Floats distance = (Floats)((Words)off & INT32_MAX) + error;
      const Floats spread = (share - bound.share_error) * ((1 - bound.share_error) - share);
      const auto excess =
          (Floats)((Words)(distance * distance / larger(spread, Floats{})) & (left > 0));
      store(excesses + start + part * kFloats, excess);
      most[part] = larger(most[part], excess);
      left -= static_cast<int32_t>(kFloats);
    }
  };
  const size_t whole = (count - 1) / kBoundLanes * kBoundLanes;
  for (size_t start = 0; start < whole; start += kBoundLanes) bound_group(start, kBoundLanes - 1);
  bound_group(whole, count - 1 - whole);
  std::memcpy(lanes, most, sizeof most);
  return std::max(std::max(std::max(lanes[0], lanes[1]), std::max(lanes[2], lanes[3])),
                  std::max(std::max(lanes[4], lanes[5]), std::max(lanes[6], lanes[7])));
}
