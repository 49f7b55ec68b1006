// Looks up a vector of bytes in small tables, by the processor's byte shuffle where it has one.

typedef uint8_t Bytes __attribute__((vector_size(kVectorBytes), may_alias));

constexpr size_t kChunk = 16;  // what a shuffle can choose among

// Whether the shuffle gives 0 for every index beyond the chunk.
#if defined(__aarch64__) || defined(__wasm_simd128__)
constexpr bool kShuffleGivesZeros = true;
#else
constexpr bool kShuffleGivesZeros = false;
#endif

#if defined(HORNBEAM_EMULATE_AVX512)
constexpr bool kHasShuffle = kShuffleGivesZeros || kVectorBytes == 32;
#else
constexpr bool kHasShuffle = kShuffleGivesZeros || kVectorBytes > 16;
#endif

// Picks from one chunk, by indices below kChunk.
template <class Vector>
[[gnu::always_inline]] inline Vector shuffle([[maybe_unused]] const uint8_t* chunk, Vector index) {
#if defined(__aarch64__)
  return vqtbl1q_u8(vld1q_u8(chunk), index);
#elif defined(__wasm_simd128__)
  return (Vector)wasm_i8x16_swizzle(wasm_v128_load(chunk), (v128_t)index);
#elif defined(__x86_64__)
  if constexpr (sizeof(Vector) == 64) {
    // The form with a full mask is the plain instruction, less a false warning from GCC 12.
    const __m512i table = _mm512_maskz_broadcast_i32x4(0xffff, load<__m128i>(chunk));
    return (Vector)_mm512_shuffle_epi8(table, (__m512i)index);
  } else {
    return (Vector)_mm256_shuffle_epi8(_mm256_broadcastsi128_si256(load<__m128i>(chunk)),
                                       (__m256i)index);
  }
#else
  return index;
#endif
}

// Looks up the same indices in several tables, whose chunks take turns in memory.
template <size_t Tables>
[[gnu::always_inline]] inline void look_up(const uint8_t* tables, size_t chunks, Bytes index,
                                           Bytes* found) {
  if constexpr (kShuffleGivesZeros) {
    for (size_t table = 0; table < Tables; ++table) found[table] = Bytes{};
#pragma GCC unroll 4
    for (; chunks > 0; --chunks, tables += Tables * kChunk, index -= kChunk) {
      for (size_t table = 0; table < Tables; ++table)
        found[table] |= shuffle(tables + table * kChunk, index);
    }
  } else if constexpr (kHasShuffle) {
    const Bytes within = index & 15;
    Bytes ahead = index - within;
    for (size_t table = 0; table < Tables; ++table)
      found[table] = shuffle(tables + table * kChunk, within);
    while (--chunks) {
      tables += Tables * kChunk, ahead -= kChunk;
      for (size_t table = 0; table < Tables; ++table) {
        found[table] = ahead == 0 ? shuffle(tables + table * kChunk, within) : found[table];
      }
    }
  } else {
    uint8_t indices[kVectorBytes], bytes[Tables][kVectorBytes];
    store(indices, index);
    for (size_t lane = 0; lane < kVectorBytes; ++lane) {
      const uint8_t* own = tables + indices[lane] + indices[lane] / kChunk * kChunk * (Tables - 1);
      for (size_t table = 0; table < Tables; ++table) bytes[table][lane] = own[table * kChunk];
    }
    std::memcpy(found, bytes, sizeof bytes);
  }
}
