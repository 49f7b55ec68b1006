// The loops that add rows' gradients into histogram bins.
#include "grow/histogram_bin_vector.inc"

constexpr size_t kStride = Accumulator::kFeatureStride, kAhead = 16, kPassWidth = 32;

[[gnu::always_inline]] inline Quad unpack(int64_t word) {
  // Flipping the sign bit biases the gradient, so that one unsigned shift serves all three fields.
  constexpr int64_t kBias = int64_t{1} << (63 - PackedLayout::kGradientShift);
  const UnsignedQuad biased = (UnsignedQuad{} + static_cast<uint64_t>(word)) ^ kSignBit;
  const UnsignedQuad fields =
      biased >> UnsignedQuad{PackedLayout::kGradientShift, PackedLayout::kHessianShift, 0, 0};
  return (Quad)(fields &
                UnsignedQuad{~uint64_t{0}, PackedLayout::kHessianMask, PackedLayout::kMaxRows, 0}) -
         Quad{kBias, 0, 0, 0};
}

// PackedForm and WideForm are the two layouts of a row's gradient, hessian and count.
struct PackedForm {
  using Slot = int64_t;
  static constexpr size_t kWords = 1;
  static int64_t value(const int64_t* words, size_t row) { return words[row]; }
};

struct WideForm {
  using Slot = HistogramBin;
  static constexpr size_t kWords = 2;
  static Quad value(const int64_t* words, size_t row) {
    return Quad{words[2 * row], words[2 * row + 1], 1, 0};
  }
};

// Adds a chunk of rows to `Width` features, fetching ahead during the first `ahead` of them.
template <class Form, size_t Width>
void add_pass(const ByteRows& input, const uint8_t* bins, RowSpan chunk, size_t ahead,
              typename Form::Slot* slots) {
  const size_t stride = input.stride;
  const int64_t* words = input.words;
  for (size_t i = 0; i < chunk.count; ++i) {
    if (i < ahead) {
      __builtin_prefetch(bins + chunk.rows[i + kAhead] * stride);
      __builtin_prefetch(words + chunk.rows[i + kAhead] * Form::kWords);
    }
    const size_t row = chunk.rows[i];
    auto value = Form::value(words, row);
    uint32_t next_bins = 0;
#pragma GCC unroll 32
    for (size_t feature = 0; feature < Width; ++feature) {
      if (feature % 4 == 0) next_bins = load<uint32_t>(bins + row * stride + feature);
      auto* slot = slots + feature * kStride + (next_bins >> 8 * (feature % 4) & 255);
      store(slot, load<decltype(value)>(slot) + value);
    }
  }
}

template <class Form, size_t Width = kPassWidth>
void add_pass_of(size_t width, const ByteRows& input, const uint8_t* bins, RowSpan chunk,
                 size_t ahead, typename Form::Slot* slots) {
  if (width == Width) return add_pass<Form, Width>(input, bins, chunk, ahead, slots);
  if constexpr (Width > 1) add_pass_of<Form, Width - 1>(width, input, bins, chunk, ahead, slots);
}

template <class Form>
void add_rows(const ByteRows& input, typename Form::Slot* slots) {
  constexpr size_t kChunkRows = 2048;
  for (size_t done = 0; done < input.span.count; done += kChunkRows) {
    const size_t left = input.span.count - done;
    const RowSpan chunk{input.span.rows + done, std::min(kChunkRows, left)};
    // Neighbouring rows cost little to read again, so their passes keep to the nearest cache.
    const bool is_dense =
        Form::kWords == 1 && chunk.rows[chunk.count - 1] - chunk.rows[0] < 2 * chunk.count;
    const size_t most = is_dense ? kPassWidth / 2 : kPassWidth;
    for (size_t first = 0; first < input.features; first += most) {
      const size_t width = std::min(most, input.features - first);
      const size_t ahead = first % 32 == 0 && left > kAhead ? left - kAhead : 0;
      add_pass_of<Form>(width, input, input.bins + first, chunk, ahead, slots + first * kStride);
    }
  }
}

[[maybe_unused]] void add_packed_rows(const ByteRows& input, int64_t* slots) {
  add_rows<PackedForm>(input, slots);
}
[[maybe_unused]] void add_wide_rows(const ByteRows& input, HistogramBin* slots) {
  add_rows<WideForm>(input, slots);
}

void add_column(const uint32_t* bins, const int64_t* words, bool packed, RowSpan rows,
                HistogramBin* dense) {
  for (const uint32_t row : rows) {
    const Quad value = packed ? unpack(words[row]) : WideForm::value(words, row);
    store(dense + bins[row], load<Quad>(dense + bins[row]) + value);
  }
}

void move_packed(int64_t* from, size_t size, HistogramBin* to) {
  for (size_t i = 0; i < size; ++i) store(to + i, load<Quad>(to + i) + unpack(from[i]));
  std::fill_n(from, size, 0);
}

void move_wide(HistogramBin* from, size_t size, HistogramBin* to) {
  for (size_t i = 0; i < size; ++i) {
    store(to + i, load<Quad>(to + i) + load<Quad>(from + i));
    store(from + i, Quad{});
  }
}
