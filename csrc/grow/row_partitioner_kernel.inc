// The loops that divide rows by a split's test.

// Partitions rows, stably and without branches: each row is written to both sides, and one side's
// cursor moves on.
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

// Reads the bins of a sparse column, for rows that are asked for in rising order.
class SparseCursor {
 public:
  SparseCursor(const SparseColumn& column, uint32_t first_row)
      : row_(&*std::lower_bound(column.rows.begin(), column.rows.end(), first_row)),
        bin_(column.bins.data() + (row_ - column.rows.data())),
        zero_bin_(column.zero_bin) {}

  uint32_t operator[](uint32_t row) {
    for (; *row_ <= row; ++row_, ++bin_) {
      if (*row_ == row) return *bin_;
    }
    return zero_bin_;
  }

 private:
  const uint32_t *row_, *bin_;
  uint32_t zero_bin_;
};

template <class Bins>
struct InSet {
  Bins bins;
  const uint32_t* words;
  uint32_t flip;

  size_t operator()(uint32_t row) {
    const uint32_t bin = bins[row];
    return (words[bin / 32] >> bin % 32 & 1) ^ flip;
  }
};

// Tells whether a row's bin is at most the threshold. With `first` at 1, the missing bin wraps
// round to the far right.
template <class Bins>
struct AtMost {
  Bins bins;
  uint32_t first, count;

  size_t operator()(uint32_t row) { return bins[row] - first < count; }
};

template <class Bins>
size_t split_column(Bins bins, const BinTest& test, uint32_t* rows, size_t count, uint32_t* spare) {
  if (test.is_categorical()) {
    const uint32_t* words = (test.missing_left ? test.right_bins : test.left_bins).data();
    return split_by(rows, count, spare, InSet<Bins>{bins, words, test.missing_left});
  }
  const uint32_t first = !test.missing_left;
  return split_by(rows, count, spare, AtMost<Bins>{bins, first, test.last_left_bin + 1 - first});
}

// Moves the rows that go left to the front, and returns how many they are.
size_t split_rows(const BinnedTable& table, const BinTest& test, uint32_t* rows, size_t count,
                  uint32_t* spare) {
  if (count == 0) return 0;
  const size_t feature = test.feature;
  switch (table.storage(feature)) {
    case Storage::kBytes: return split_column(table.byte_column(feature), test, rows, count, spare);
    case Storage::kWords: return split_column(table.word_column(feature), test, rows, count, spare);
    default:
      return split_column(SparseCursor(table.sparse_column(feature), rows[0]), test, rows, count,
                          spare);
  }
}
