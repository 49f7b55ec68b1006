// Stable and free of branches: each row is written to both sides, and one side's cursor moves on.
template <class GoesLeft>
[[gnu::always_inline]] inline size_t split_by(uint32_t* rows, size_t count, uint32_t* spare,
                                              GoesLeft goes_left) {
  size_t left = 0;
#pragma GCC unroll 4
  for (size_t i = 0; i < count; ++i) {
    const uint32_t row = rows[i];
    rows[left] = row;
    spare[i - left] = row;
    left += goes_left(row);
  }
  std::copy_n(spare, count - left, rows + left);
  return left;
}

template <class Bin>
struct InSet {
  const Bin* bins;
  const uint32_t* words;
  uint32_t flip;
  size_t operator()(uint32_t row) const {
    return (words[bins[row] / 32] >> bins[row] % 32 & 1) ^ flip;
  }
};

// Subtracting 1 wraps the missing bin round to the far right.
template <class Bin>
struct AtMost {
  const Bin* bins;
  uint32_t first, count;
  size_t operator()(uint32_t row) const { return bins[row] - first < count; }
};

template <class Bin>
size_t split_column(const Bin* bins, const BinTest& test, uint32_t* rows, size_t count,
                    uint32_t* spare) {
  if (test.is_categorical()) {
    const uint32_t* words = (test.missing_left ? test.right_bins : test.left_bins).data();
    return split_by(rows, count, spare, InSet<Bin>{bins, words, test.missing_left});
  }
  const uint32_t first = !test.missing_left;
  return split_by(rows, count, spare, AtMost<Bin>{bins, first, test.last_left_bin + 1 - first});
}

// Moves the rows that go left to the front, and returns how many they are.
size_t split_rows(const BinnedTable& table, const BinTest& test, uint32_t* rows, size_t count,
                  uint32_t* spare) {
  return table.binning()[test.feature].fits_byte()
             ? split_column(table.byte_column(test.feature), test, rows, count, spare)
             : split_column(table.word_column(test.feature), test, rows, count, spare);
}
