// Computes exp and log from additions, multiplications and divisions alone, within two units of the
// last place.

// ln 2 in two parts; the first ends in zeros, so that its multiples are exact.
constexpr double kLn2High = 0x1.62e42feep-1, kLn2Low = 0x1.a39ef35793c76p-33;
constexpr double kLog2E = 0x1.71547652b82fep0;

[[gnu::always_inline]] inline Doubles broadcast(double value) { return Doubles{} + value; }

// Returns 2^n, given n + kRoundingShift.
[[gnu::always_inline]] inline Doubles power_of_two(Doubles shifted) {
  return (Doubles)(((Bits)shifted + 1023) << 52);
}

[[gnu::always_inline]] inline Doubles exp(Doubles x) {
  x = x < -746.0 ? broadcast(-746.0) : x;
  x = x > 710.0 ? broadcast(710.0) : x;
  const Doubles n = (x * kLog2E + kRoundingShift) - kRoundingShift;
  const Doubles r = (x - n * kLn2High) - n * kLn2Low;
  // Taylor's series to the 13th power, in groups that do not wait for each other.
  const Doubles r2 = r * r, r4 = r2 * r2;
  const Doubles low = (1. / 2 + r * (1. / 6)) + r2 * (1. / 24 + r * (1. / 120));
  const Doubles middle = (1. / 720 + r * (1. / 5040)) + r2 * (1. / 40320 + r * (1. / 362880));
  const Doubles high =
      (1. / 3628800 + r * (1. / 39916800)) + r2 * (1. / 479001600 + r * (1. / 6227020800));
  const Doubles series = 1.0 + (r + r2 * (low + r4 * (middle + r4 * high)));
  // Scaling in two halves reaches subnormal and infinite results.
  const Doubles half = n * 0.5 + kRoundingShift;
  return series * power_of_two(half) * power_of_two(n - (half - kRoundingShift) + kRoundingShift);
}

[[gnu::always_inline]] inline Doubles log(Doubles x) {
  const auto subnormal = x < 0x1p-1022;
  const Bits bits = (Bits)(subnormal ? x * 0x1p54 : x);
  // x = m 2^n, with m between the square roots of 1/2 and 2.
  const Bits biased = (bits + (0x3ff0000000000000 - 0x3fe6a09e667f3bcd)) >> 52;
  const Doubles m = (Doubles)(bits - ((biased - 1023) << 52));
  const Doubles n = ((Doubles)(biased + kRoundingShiftBits) - kRoundingShift) -
                    (subnormal ? broadcast(1023 + 54) : broadcast(1023));
  // log m = 2 atanh s.
  const Doubles f = m - 1.0, s = f / (m + 1.0), s2 = s * s;
  Doubles series = broadcast(2. / 21);
#pragma GCC unroll 9
  for (int power = 19; power >= 3; power -= 2) series = series * s2 + 2. / power;
  Doubles result = n * kLn2High + (f - (s * (f - s2 * series) - n * kLn2Low));
  result = x == kInfinity ? x : result;
  result = x == 0.0 ? broadcast(-kInfinity) : result;
  return x >= 0.0 ? result : broadcast(kNan);
}

[[gnu::always_inline]] inline Doubles negative_magnitude(Doubles x) {
  return (Doubles)((Bits)x | kSignBit);
}

[[gnu::always_inline]] inline Doubles sigmoid(Doubles x) {
  const Doubles tail = exp(negative_magnitude(x));
  return (x >= 0.0 ? broadcast(1.0) : tail) / (1.0 + tail);
}

[[gnu::always_inline]] inline Doubles softplus(Doubles x) {
  const Doubles tail = exp(negative_magnitude(x)), sum = 1.0 + tail;
  // The second term gives back what rounding `sum` lost.
  return (x > 0.0 ? x : Doubles{}) + (log(sum) + (tail - (sum - 1.0)) / sum);
}

template <Doubles (*function)(Doubles)>
void apply(double* values, size_t count) {
  size_t done = 0;
  for (; done + kLanes <= count; done += kLanes) {
    store(values + done, function(load<Doubles>(values + done)));
  }
  if (done == count) return;
  double rest[kLanes] = {};
  std::copy(values + done, values + count, rest);
  store(rest, function(load<Doubles>(rest)));
  std::copy_n(rest, count - done, values + done);
}

const VectorMath* functions() {
  static constexpr VectorMath table{apply<exp>, apply<log>, apply<sigmoid>, apply<softplus>};
  return &table;
}
