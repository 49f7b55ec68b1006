#include "grow/cell_vectors.inc"

constexpr size_t kStride = Accumulator::kFeatureStride;

[[gnu::always_inline]] inline Quad unpack(int64_t word) {
  // Flipping the sign bit biases the gradient, so that one unsigned shift serves all three fields.
  constexpr int64_t kBias = int64_t{1} << (63 - Packing::kGradientShift);
  const UnsignedQuad biased = (UnsignedQuad{} + static_cast<uint64_t>(word)) ^ kSignBit;
  const UnsignedQuad fields =
      biased >> UnsignedQuad{Packing::kGradientShift, Packing::kHessianShift, 0, 0};
  return (Quad)(fields & UnsignedQuad{~uint64_t{0}, Packing::kHessianMask, Packing::kMaxRows, 0}) -
         Quad{kBias, 0, 0, 0};
}

// The two forms of a row's value. A pass covers as many features as fit the first-level cache.
struct PackedForm {
  using Slot = int64_t;
  static constexpr size_t kWords = 1, kPassWidth = 8;
  static int64_t value(const int64_t* words, size_t row) { return words[row]; }
};

struct WideForm {
  using Slot = Cell;
  static constexpr size_t kWords = 2, kPassWidth = 4;
  static Quad value(const int64_t* words, size_t row) {
    return Quad{words[2 * row], words[2 * row + 1], 1, 0};
  }
};

// Adds a chunk of rows to `Width` features, and meanwhile fetches `ahead` for the next chunk.
template <class Form, size_t Width>
void add_pass(const ByteRows& input, const uint8_t* bins, RowSpan chunk, RowSpan ahead,
              typename Form::Slot* slots) {
  const size_t stride = input.stride;
  const int64_t* words = input.words;
  for (size_t i = 0; i < chunk.count; ++i) {
    if (i < ahead.count) {
      __builtin_prefetch(bins + ahead.rows[i] * stride);
      __builtin_prefetch(words + ahead.rows[i] * Form::kWords);
    }
    const size_t row = chunk.rows[i];
    auto value = Form::value(words, row);
    const auto eight_bins = load<uint64_t>(bins + row * stride);
#pragma GCC unroll 8
    for (size_t feature = 0; feature < Width; ++feature) {
      auto* slot = slots + feature * kStride + (eight_bins >> 8 * feature & 255);
      store(slot, load<decltype(value)>(slot) + value);
    }
  }
}

template <class Form, size_t Width = Form::kPassWidth>
void add_pass_of(size_t width, const ByteRows& input, const uint8_t* bins, RowSpan chunk,
                 RowSpan ahead, typename Form::Slot* slots) {
  if (width == Width) return add_pass<Form, Width>(input, bins, chunk, ahead, slots);
  if constexpr (Width > 1) add_pass_of<Form, Width - 1>(width, input, bins, chunk, ahead, slots);
}

template <class Form>
void add_rows(const ByteRows& input, typename Form::Slot* slots) {
  constexpr size_t kChunkRows = 1024, kAhead = 24;
  const size_t passes = divide_up(input.features, Form::kPassWidth);
  for (size_t done = 0; done < input.span.count; done += kChunkRows) {
    const size_t left = input.span.count - done;
    const RowSpan chunk{input.span.rows + done, std::min(kChunkRows, left)};
    for (size_t pass = 0; pass < passes; ++pass) {
      const size_t first = input.features * pass / passes;
      const size_t width = input.features * (pass + 1) / passes - first;
      const bool new_line = first % 64 < Form::kPassWidth;
      const RowSpan ahead{chunk.rows + kAhead, new_line && left > kAhead ? left - kAhead : 0};
      add_pass_of<Form>(width, input, input.bins + first, chunk, ahead, slots + first * kStride);
    }
  }
}

void add_packed_rows(const ByteRows& input, int64_t* slots) { add_rows<PackedForm>(input, slots); }
void add_wide_rows(const ByteRows& input, Cell* slots) { add_rows<WideForm>(input, slots); }

void add_column(const uint32_t* bins, const int64_t* words, bool packed, RowSpan rows,
                Cell* dense) {
  for (const uint32_t row : rows) {
    const Quad value = packed ? unpack(words[row]) : WideForm::value(words, row);
    store(dense + bins[row], load<Quad>(dense + bins[row]) + value);
  }
}

void move_packed(int64_t* from, size_t size, Cell* to) {
  for (size_t i = 0; i < size; ++i) store(to + i, load<Quad>(to + i) + unpack(from[i]));
  std::fill_n(from, size, 0);
}

void move_cells(Cell* from, size_t size, Cell* to) {
  for (size_t i = 0; i < size; ++i) {
    store(to + i, load<Quad>(to + i) + load<Quad>(from + i));
    store(from + i, Quad{});
  }
}
