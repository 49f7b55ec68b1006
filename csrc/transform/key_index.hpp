// A hash table from the keys that a transform lists to their rows in its table.
#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "support/numbers.hpp"
#include "support/random.hpp"

namespace hornbeam {

template <class Key>
class KeyIndex {
 public:
  // Gives the keys the rows from 1 on. Returns false unless they rise, or if they were chosen to
  // collide.
  bool assign(const Key* keys, uint32_t count) {
    if (std::adjacent_find(keys, keys + count, std::greater_equal()) != keys + count) return false;
    shift_ = 63 - bit_width(count);
    slots_.assign(size_t{1} << (64 - shift_), {});
    for (uint32_t index = 0; index < count; ++index) {
      size_t slot = first_slot(keys[index]);
      for (size_t run = 0; slots_[slot].row != 0; slot = next_slot(slot)) {
        if (++run > kLongestRun) return false;
      }
      slots_[slot] = {keys[index], index + 1};
    }
    return true;
  }

  void prefetch(Key key) const { __builtin_prefetch(&slots_[first_slot(key)]); }

  // Returns the key's row, or 0 if it is not listed.
  size_t find(Key key) const {
    size_t slot = first_slot(key);
    while ((slots_[slot].key != key) & (slots_[slot].row != 0)) slot = next_slot(slot);
    return slots_[slot].row;
  }

 private:
  // Chance makes runs of a few dozen.
  static constexpr size_t kLongestRun = 512;

  struct Slot {
    Key key;
    uint32_t row;  // 0 in an empty slot
  };

  size_t first_slot(Key key) const { return static_cast<size_t>(RandomKey(key).bits() >> shift_); }
  size_t next_slot(size_t slot) const { return (slot + 1) & (slots_.size() - 1); }

  std::vector<Slot> slots_;  // with open addressing, and at most half full
  int shift_ = 63;
};

}  // namespace hornbeam
