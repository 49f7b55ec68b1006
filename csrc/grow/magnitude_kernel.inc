// The loops that measure and count the terms of a sum.

void tally_terms(Terms terms, size_t begin, size_t end, Tally& tally) {
  int64_t largest = tally.largest_bits, exponents = 0;
  for (; begin < end; begin += Terms::kBlockRows) {
    double scratch[Terms::kBlockRows];
    const size_t count = std::min(Terms::kBlockRows, end - begin);
    const double* block = terms.block(begin, count, scratch);
    for (size_t i = 0; i < count; ++i) {
      const uint64_t bits = load<uint64_t>(block + i) & ~kSignBit;
      largest = std::max(largest, static_cast<int64_t>(bits));
      exponents += static_cast<int64_t>(bits >> 52);
    }
  }
  tally.largest_bits = largest;
  tally.exponent_sum += exponents;
}

size_t count_small_terms(Terms terms, double limit, size_t begin, size_t end) {
  size_t small = 0;
  for (; begin < end; begin += Terms::kBlockRows) {
    double scratch[Terms::kBlockRows];
    const size_t count = std::min(Terms::kBlockRows, end - begin);
    const double* block = terms.block(begin, count, scratch);
    for (size_t i = 0; i < count; ++i) small += (block[i] != 0) & (std::abs(block[i]) <= limit);
  }
  return small;
}
