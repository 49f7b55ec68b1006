#include "grow/accumulator.hpp"

#include <algorithm>

#include "support/isa.hpp"

namespace hornbeam {
namespace {

// The input of a kernel: some rows, their bins by row, and their fixed-point gradients.
struct ByteRows {
  const uint8_t* bins;  // of row 0, from the first feature wanted
  size_t stride, features;
  const int64_t* words;
  RowSpan span;
};

// Compiles that file once for each instruction set. HORNBEAM_KERNEL(name) picks one at run time.
#define HORNBEAM_KERNEL_FILE "grow/accumulator_kernel.inc"
#include "support/each_isa.inc"

}  // namespace

Accumulator::Accumulator(size_t capacity)
    : capacity_(capacity),
      packed_(Buffer<int64_t>::zeroed(capacity * kFeatureStride)),
      wide_(Buffer<HistogramBin>::zeroed(capacity * kFeatureStride)) {}

void Accumulator::add(const BinnedTable& table, size_t first, size_t count,
                      const FixedGradients& gradients, RowSpan rows) {
  ByteRows input{table.by_row() + first, table.row_stride(), count, gradients.words(), rows};
  if (!gradients.packed()) {
    wide_in_use_ = true;
    return HORNBEAM_NARROW_KERNEL(add_wide_rows)(input, wide_.data());
  }
  for (size_t done = 0; done < rows.count; done += input.span.count) {
    if (packed_rows_ == PackedLayout::kMaxRows) unpack(count);
    input.span = {rows.rows + done,
                  std::min(rows.count - done, PackedLayout::kMaxRows - packed_rows_)};
    HORNBEAM_NARROW_KERNEL(add_packed_rows)(input, packed_.data());
    packed_rows_ += input.span.count;
  }
}

void Accumulator::unpack(size_t count) {
  HORNBEAM_KERNEL(move_packed)(packed_.data(), count * kFeatureStride, wide_.data());
  packed_rows_ = 0;
  wide_in_use_ = true;
}

void Accumulator::take_from(Accumulator& other, size_t first, size_t count) {
  const size_t start = first * kFeatureStride, size = count * kFeatureStride;
  if (other.packed_rows_) HORNBEAM_KERNEL(move_packed)(&other.packed_[start], size, wide_.data());
  if (other.wide_in_use_) HORNBEAM_KERNEL(move_wide)(&other.wide_[start], size, wide_.data());
}

void Accumulator::mark_empty() {
  packed_rows_ = 0;
  wide_in_use_ = false;
}

HistogramBin* Accumulator::finish(size_t count) {
  if (packed_rows_) unpack(count);
  mark_empty();
  return wide_.data();
}

void add_word_rows(const uint32_t* bins, const FixedGradients& gradients, RowSpan rows,
                   HistogramBin* dense) {
  HORNBEAM_KERNEL(add_column)(bins, gradients.words(), gradients.packed(), rows, dense);
}

}  // namespace hornbeam
