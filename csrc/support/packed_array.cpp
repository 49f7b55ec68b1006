#include "support/packed_array.hpp"

#include "support/named_arrays.hpp"

namespace hornbeam {

// No field is narrower than a bit, so that a few bytes cannot declare many items.
PackedArray PackedArray::from_words(std::vector<uint64_t> words) {
  if (words.size() <= kHeaderWords || words[2] > 63 || words[3] < 1 || words[3] > 64 ||
      words[0] > std::min<uint64_t>(uint64_t{words.size()} * 64, SIZE_MAX) ||
      words.size() != word_count(words[0], words[3])) {
    refuse_model("a packed array is malformed");
  }
  PackedArray array;
  array.size_ = static_cast<size_t>(words[0]);
  array.base_ = words[1];
  array.shift_ = static_cast<unsigned>(words[2]);
  array.width_ = static_cast<unsigned>(words[3]);
  array.mask_ = ~uint64_t{0} >> (64 - array.width_);
  array.words_ = std::move(words);
  return array;
}

bool PackedArray::all_within(int64_t least, int64_t most) const {
  const auto base = static_cast<int64_t>(base_);
  const bool base_is_within = base >= least && base <= most;
  if (base_is_within && mask_ <= (static_cast<uint64_t>(most) - base_) >> shift_) return true;
  const Reader items = reader();
  bool within = true;
  for (size_t i = 0; i < size_; ++i) {
    const auto item = items.integer(i);
    within &= (item >= least) & (item <= most);
  }
  return within;
}

}  // namespace hornbeam
