// A perfect hash table from the keys that a transform lists to their rows in its table.
#pragma once

#include <cstddef>
#include <vector>

#include "support/random.hpp"

namespace hornbeam {

// A key's hash picks a bucket of about two keys, whose seed sends each to a slot of its own. So a
// search reads one slot, and has no branch to mispredict.
class KeyIndex {
 public:
  // Gives the keys the rows from 1 on. Returns false unless they rise, or if they were chosen to
  // collide. A key has 32 or 64 bits.
  template <class Key>
  bool assign(const Key* keys, uint32_t count);

  void prefetch(uint64_t key) const { __builtin_prefetch(&slots_[slot_of(key)]); }

  // Returns the key's row, or 0 if it is not listed.
  uint32_t find(uint64_t key) const { return slots_[slot_of(key)].row_of(key); }

  // Does the same for many keys, whose waits for memory then overlap.
  template <class Key>
  void find(const Key* keys, size_t count, uint32_t* rows) const {
    for (size_t i = 0; i < count; ++i) __builtin_prefetch(&slots_[rows[i] = slot_of(keys[i])]);
    for (size_t i = 0; i < count; ++i) rows[i] = slots_[rows[i]].row_of(keys[i]);
  }

 private:
  struct [[gnu::packed]] Slot {
    uint64_t key;
    uint32_t row;  // 0 in an empty slot

    uint32_t row_of(uint64_t wanted) const { return row & -uint32_t{key == wanted}; }
  };

  static uint64_t hash_of(uint64_t key) { return RandomKey(key).bits(); }
  static uint32_t scale(uint64_t bits, uint32_t size) {
    return static_cast<uint32_t>((bits >> 32) * size >> 32);
  }
  uint32_t slot_of(uint64_t hash, uint64_t seed) const {
    return scale((hash ^ seed) * 0x9e3779b97f4a7c15, slot_count_);
  }
  uint32_t slot_of(uint64_t key) const {
    const uint64_t hash = hash_of(key);
    return slot_of(hash, seeds_[scale(hash, bucket_count_)]);
  }
  bool try_seed(const Slot* first, const Slot* end, uint16_t seed, std::vector<bool>& taken) const;

  uint32_t bucket_count_ = 1, slot_count_ = 1;
  std::vector<uint16_t> seeds_{0};
  std::vector<Slot> slots_{Slot{}};
};

}  // namespace hornbeam
