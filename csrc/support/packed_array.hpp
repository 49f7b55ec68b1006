// An array of 64-bit items that keeps only the bits in which they differ.
#pragma once

#include <algorithm>
#include <vector>

#include "support/numbers.hpp"

namespace hornbeam {

// An item is the smallest one plus a shifted field of a few bits. Doubles go in by their bits, so
// those with few significant bits take little room. The model file holds the same words.
class PackedArray {
 public:
  PackedArray() = default;

  template <class T>
  static PackedArray of(const std::vector<T>& items) {
    return of_bits(items.size(), [&](size_t index) { return to_bits(items[index]); });
  }
  // Throws std::invalid_argument unless `words` are as words() gives them.
  static PackedArray from_words(std::vector<uint64_t> words);
  const std::vector<uint64_t>& words() const { return words_; }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

  // A copy of what it takes to read items. In a loop it stays in registers, whatever is written.
  struct Reader {
    const uint64_t* words;
    uint64_t base, mask;
    unsigned shift, width;

    uint64_t operator[](size_t index) const {
      const uint64_t bit = uint64_t{index} * width;
      uint64_t field;
      if (__builtin_expect(width <= 57, true)) {
        std::memcpy(&field, reinterpret_cast<const char*>(words) + bit / 8, sizeof field);
        field >>= bit % 8;
      } else {
        const uint64_t* word = words + bit / 64;
        field = word[0] >> bit % 64 | word[1] << 1 << (63 - bit % 64);
      }
      return base + ((field & mask) << shift);
    }
    int64_t integer(size_t index) const { return static_cast<int64_t>((*this)[index]); }
    double real(size_t index) const { return bit_cast<double>((*this)[index]); }
  };
  Reader reader() const { return {words_.data() + kHeaderWords, base_, mask_, shift_, width_}; }

  uint64_t operator[](size_t index) const { return reader()[index]; }
  int64_t integer(size_t index) const { return reader().integer(index); }
  double real(size_t index) const { return reader().real(index); }

  // Returns whether every item, as a signed integer, is within the bounds.
  bool all_within(int64_t least, int64_t most) const;

 private:
  static constexpr size_t kHeaderWords = 4;  // size, base, shift, width

  template <class T>
  static uint64_t to_bits(T item) {
    return static_cast<uint64_t>(item);
  }
  static uint64_t to_bits(double item) { return bit_cast<uint64_t>(item); }

  template <class Item>
  static PackedArray of_bits(size_t size, const Item& item);
  // A word to spare lets every field be read from two.
  static uint64_t word_count(uint64_t size, uint64_t width) {
    return kHeaderWords + (size * width + 63) / 64 + 1;
  }

  std::vector<uint64_t> words_{0, 0, 0, 1, 0};
  size_t size_ = 0;
  uint64_t base_ = 0, mask_ = 1;
  unsigned shift_ = 0, width_ = 1;
};

template <class Item>
PackedArray PackedArray::of_bits(size_t size, const Item& item) {
  if (size == 0) return {};
  auto least = static_cast<int64_t>(item(0));
  uint64_t varying = 0;
  for (size_t i = 0; i < size; ++i) least = std::min(least, static_cast<int64_t>(item(i)));
  const auto base = static_cast<uint64_t>(least);
  for (size_t i = 0; i < size; ++i) varying |= item(i) - base;
  const auto shift = static_cast<unsigned>(varying ? __builtin_ctzll(varying) : 0);
  const auto width = static_cast<unsigned>(bit_width(varying >> shift | 1));

  std::vector<uint64_t> words{size, base, shift, width};
  words.resize(static_cast<size_t>(word_count(size, width)));
  uint64_t *word = &words[kHeaderWords], pending = 0;
  for (size_t i = 0, used = 0; i < size; ++i) {
    const uint64_t field = (item(i) - base) >> shift;
    *word = pending |= field << used;
    if ((used += width) >= 64) used -= 64, *++word = pending = field >> 1 >> (width - used - 1);
  }
  return from_words(std::move(words));
}

}  // namespace hornbeam
