// Scores kLanes split points at a time.

// Converts integers to doubles, correctly rounded like the scalar conversion, on instruction sets
// that have no vector one.
[[gnu::always_inline]] inline Doubles to_doubles(Bits integers) {
  typedef int64_t Signed __attribute__((vector_size(kVectorBytes)));
  if constexpr (kVectorBytes == 64) return __builtin_convertvector((Signed)integers, Doubles);
  const Bits high = (integers >> 32) ^ 0x4530000080000000;
  const Bits low = (integers & 0xffffffff) | 0x4330000000000000;
  return ((Doubles)high - (0x1p84 + 0x1p63 + 0x1p52)) + (Doubles)low;
}

template <bool WithAlpha>
[[gnu::always_inline]] inline Doubles squared_gradients(Bits sums, double alpha) {
  Doubles shrunk = to_doubles(sums);
  if constexpr (WithAlpha) {
    shrunk = (Doubles)((Bits)shrunk & ~kSignBit) - alpha;
    shrunk = shrunk > 0.0 ? shrunk : Doubles{};
  }
  return shrunk * shrunk;
}

[[gnu::always_inline]] inline Bits spread(int64_t value) {
  return Bits{} + static_cast<uint64_t>(value);
}

// Loads the gradients and the hessians of kLanes neighbouring bins.
[[gnu::always_inline]] inline void load_sums(const HistogramBin* bins, Bits& gradients,
                                             Bits& hessians) {
#if defined(__x86_64__) && __has_builtin(__builtin_shufflevector)
  if constexpr (kLanes == 4) {
    typedef uint64_t Four __attribute__((vector_size(32)));
    const Four even = __builtin_shufflevector(load<Four>(bins), load<Four>(bins + 2), 0, 1, 4, 5);
    const Four odd =
        __builtin_shufflevector(load<Four>(bins + 1), load<Four>(bins + 3), 0, 1, 4, 5);
    const Four firsts = __builtin_shufflevector(even, odd, 0, 4, 2, 6);
    const Four seconds = __builtin_shufflevector(even, odd, 1, 5, 3, 7);
    gradients = load<Bits>(&firsts);
    hessians = load<Bits>(&seconds);
    return;
  }
#endif
#pragma GCC unroll 8
  for (size_t lane = 0; lane < kLanes; ++lane) {
    gradients[lane] = static_cast<uint64_t>(bins[lane].sums.gradient);
    hessians[lane] = static_cast<uint64_t>(bins[lane].sums.hessian);
  }
}

template <bool WithAlpha>
SplitPoint scan(const SplitEvaluator& evaluator, const HistogramBin* bins, size_t begin, size_t end,
                GradientSums moved, GradientSums total) {
  const double lambda = evaluator.lambda, alpha = evaluator.alpha;
  Doubles best_scores = Doubles{} - 1.0;
  Bits best_starts{};
  HistogramBin tail[kLanes];
  for (size_t start = begin; start < end; start += kLanes) {
    const HistogramBin* next = bins + start;
    if (start + kLanes > end) {  // repeats the last point, which then loses the tie
      for (size_t lane = 0; lane < kLanes; ++lane)
        tail[lane] = bins[std::min(start + lane, end - 1)];
      next = tail;
    }
    Bits gradients{}, hessians{};
    load_sums(next, gradients, hessians);
    gradients -= spread(moved.gradient);
    hessians -= spread(moved.hessian);
    const Doubles left = to_doubles(hessians) + lambda;
    const Doubles right = to_doubles(spread(total.hessian) - hessians) + lambda;
    // Symmetric in the two sides, so that mirrored splits tie exactly.
    const Doubles scores =
        (squared_gradients<WithAlpha>(gradients, alpha) * right +
         squared_gradients<WithAlpha>(spread(total.gradient) - gradients, alpha) * left) /
        (left * right);
    best_starts = scores > best_scores ? Bits{} + start : best_starts;
    best_scores = scores > best_scores ? scores : best_scores;
  }
  SplitPoint best;
  for (size_t lane = 0; lane < kLanes; ++lane) {
    const SplitPoint point{best_scores[lane], best_starts[lane] + lane};
    if (point.score > best.score || (point.score == best.score && point.index < best.index))
      best = point;
  }
  return best;
}

SplitPoint scan_split_points(const SplitEvaluator& evaluator, const HistogramBin* bins,
                             size_t begin, size_t end, GradientSums moved, GradientSums total) {
  return (evaluator.alpha > 0 ? scan<true> : scan<false>)(evaluator, bins, begin, end, moved,
                                                          total);
}
