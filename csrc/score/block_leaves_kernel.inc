// Adds the values of the leaves that a block of rows has reached.

#include "support/shuffles.inc"

constexpr size_t kTreesPerGroup = 16;

// Some trees with the same outputs, and the slot of each row in each.
struct TreeGroup {
  const BlockPlan& plan;
  const BlockPlan::TreePlan* trees;
  size_t count;
  const uint8_t* slots;
  size_t rows;

  size_t chunks(size_t tree) const { return divide_up(trees[tree].slot_count, kChunk); }
  const uint8_t* integers(size_t tree, size_t output) const {
    return &plan.integers[trees[tree].first_value + output * chunks(tree) * 2 * kChunk];
  }
};

typedef uint16_t Words __attribute__((vector_size(kVectorBytes), may_alias));

// Sums a vector of bytes in words, with no unpacking.
struct ByteSums {
  Words pairs, odd;  // `pairs` has the even bytes' sums plus 256 times the odd's, and wraps round

  [[gnu::always_inline]] void add(Bytes bytes) { pairs += (Words)bytes, odd += (Words)bytes >> 8; }
  [[gnu::always_inline]] Words even() const { return pairs - (odd << 8); }
};

// For each row of a block, the sums of the low and of the high bytes of its leaves' integers.
struct IntegerSums {
  static constexpr size_t kMostTrees = 256;

  ByteSums low[8 * kMostParts], high[8 * kMostParts];

  void add_to(double* sums, size_t rows, size_t trees, int exponent) const {
    const double step = std::ldexp(1.0, exponent);
    const int32_t bias = INT16_MIN * static_cast<int32_t>(trees);
    for (size_t v = 0; v * kVectorBytes < rows; ++v, sums += kVectorBytes) {
      uint16_t words[4][kVectorBytes / 2];
      store(words[0], low[v].even()), store(words[1], high[v].even());
      store(words[2], low[v].odd), store(words[3], high[v].odd);
      for (size_t i = 0; i < kVectorBytes / 2; ++i) {
        sums[2 * i] += (words[0][i] + 256 * words[1][i] + bias) * step;
        sums[2 * i + 1] += (words[2][i] + 256 * words[3][i] + bias) * step;
      }
    }
  }
};

// Adds one output of the trees as integers.
void add_integers(const TreeGroup& group, size_t output, IntegerSums& sums) {
  for (size_t v = 0; v * kVectorBytes < group.rows; ++v) {
    ByteSums low = sums.low[v], high = sums.high[v];
    for (size_t i = 0; i < group.count; ++i) {
      Bytes found[2];
      look_up<2>(group.integers(i, output), group.chunks(i),
                 load<Bytes>(group.slots + i * kBlockRows + v * kVectorBytes), found);
      low.add(found[0]), high.add(found[1]);
    }
    sums.low[v] = low, sums.high[v] = high;
  }
}

// Stops the compiler from assembling vectors lane by lane, which costs more than it saves.
[[gnu::always_inline]] inline double keep_scalar(double value) {
#if defined(__x86_64__)
  asm("" : "+x"(value));
#endif
  return value;
}

// Adds the trees' values in their order, for eight rows at a time.
template <size_t SlotBytes, class Value>
void add_from_memory(const TreeGroup& group, const Value* const* values, double* sums) {
  constexpr size_t kTogether = 8;
  const size_t trees = group.count;
  for (size_t row = 0; row < group.rows; row += kTogether) {
    double own[kTogether];
#pragma GCC unroll 8
    for (size_t i = 0; i < kTogether; ++i) own[i] = keep_scalar(sums[row + i]);
    const uint8_t* bytes = group.slots + row;
#pragma GCC unroll 2
    for (size_t tree = 0; tree < trees; ++tree, bytes += SlotBytes * kBlockRows) {
      const Value* table = values[tree];
      // Loads are scarcer than arithmetic, so one fetches the slots of four rows.
      const uint32_t words[] = {load<uint32_t>(bytes), load<uint32_t>(bytes + 4)};
#pragma GCC unroll 8
      for (size_t i = 0; i < kTogether; ++i) {
        const uint32_t low = words[i / 4] >> i % 4 * 8 & 0xff;
        own[i] += table[SlotBytes == 1 ? low : low | uint32_t{bytes[i + kBlockRows]} << 8];
      }
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < kTogether; ++i) sums[row + i] = keep_scalar(own[i]);
  }
}

// Has widen(tree, room) write each tree's values as doubles, which costs less than widening one for
// each row.
template <class Widen>
void add_widened(const TreeGroup& group, double* sums, const Widen& widen) {
  double room[kTreesPerGroup * 256], *next = room;
  const double* values[kTreesPerGroup];
  for (size_t tree = 0; tree < group.count; next += group.chunks(tree++) * kChunk) {
    widen(tree, next);
    values[tree] = next;
  }
  add_from_memory<1>(group, values, sums);
}

// Adds one output of the trees as doubles.
template <size_t SlotBytes, class Value>
void add_values(const TreeGroup& group, const Value* all_values, size_t output, double* sums) {
  const Value* values[kTreesPerGroup];
  uint32_t sizes[kTreesPerGroup];
  for (size_t i = 0; i < group.count; ++i) {
    sizes[i] = group.trees[i].slot_count;
    values[i] = all_values + group.trees[i].first_value + output * sizes[i];
  }
  if constexpr (SlotBytes > 1) {
    add_from_memory<SlotBytes>(group, values, sums);
  } else if constexpr (kVectorBytes == 64) {
    add_from_registers(group.slots, values, sizes, group.count, group.rows, sums);
  } else if (std::is_same_v<Value, double> || group.rows <= 64) {
    add_from_memory<1>(group, values, sums);
  } else {
    add_widened(group, sums,
                [&](size_t tree, double* room) { std::copy_n(values[tree], sizes[tree], room); });
  }
}

// Adds one output of trees that are held as integers, on a processor with no shuffle.
void add_integers_widened(const TreeGroup& group, size_t output, double* sums) {
  const double step = std::ldexp(1.0, group.trees[0].exponent);
  add_widened(group, sums, [&](size_t tree, double* room) {
    const uint8_t* chunk = group.integers(tree, output);
    for (size_t left = group.chunks(tree); left > 0; --left, chunk += 2 * kChunk, room += kChunk) {
      for (size_t i = 0; i < kChunk; ++i)
        room[i] = (chunk[i] + 256 * chunk[kChunk + i] + INT16_MIN) * step;
    }
  });
}
