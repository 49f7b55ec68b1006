// Adds some values times a factor to their sums, and returns the bits of the largest in size.
int64_t add_scaled(const double* __restrict values, double factor, size_t count,
                   double* __restrict sums) {
  int64_t largest = 0;
  for (size_t i = 0; i < count; ++i) {
    sums[i] += values[i] * factor;
    largest = std::max(largest, bit_cast<int64_t>(values[i]) & INT64_MAX);
  }
  return largest;
}
