// Adds the values of the leaves that a block of rows has reached.

// Stops the compiler from assembling vectors lane by lane, which costs more than it saves.
[[gnu::always_inline]] inline double keep_scalar(double value) {
#if defined(__x86_64__)
  asm("" : "+x"(value));
#endif
  return value;
}

// Adds one output of several trees in their order, for eight rows at a time.
template <size_t Bytes>
void add_leaves(const uint8_t* leaves, const double* const* values, size_t trees, size_t rows,
                double* sums) {
  constexpr size_t kTogether = 8;
  for (size_t row = 0; row < rows; row += kTogether) {
    double own[kTogether];
#pragma GCC unroll 8
    for (size_t i = 0; i < kTogether; ++i) own[i] = keep_scalar(sums[row + i]);
    const uint8_t* bytes = leaves + row;
#pragma GCC unroll 2
    for (size_t tree = 0; tree < trees; ++tree, bytes += Bytes * kBlockRows) {
      const double* table = values[tree];
#pragma GCC unroll 8
      for (size_t i = 0; i < kTogether; ++i) {
        own[i] += table[Bytes == 1 ? bytes[i] : bytes[i] | bytes[i + kBlockRows] << 8];
      }
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < kTogether; ++i) sums[row + i] = keep_scalar(own[i]);
  }
}
