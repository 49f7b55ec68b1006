#include "transform/key_index.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

namespace hornbeam {
namespace {

// Chance gives the largest bucket a dozen keys, and needs two or three tries for each key.
constexpr uint32_t kLargestBucket = 32, kTriesForEachKey = 16, kMostKeys = uint32_t{1} << 31;

}  // namespace

// Marks the slots that a seed gives a bucket's keys, if all are free.
bool KeyIndex::try_seed(const Slot* first, const Slot* end, uint16_t seed,
                        std::vector<bool>& taken) const {
  for (const Slot* each = first; each < end; ++each) {
    const uint32_t slot = slot_of(hash_of(each->key), seed);
    if (taken[slot]) {
      for (; first < each; ++first) taken[slot_of(hash_of(first->key), seed)] = false;
      return false;
    }
    taken[slot] = true;
  }
  return true;
}

template <class Key>
bool KeyIndex::assign(const Key* keys, uint32_t count) {
  if (count > kMostKeys) return false;
  if (std::adjacent_find(keys, keys + count, std::greater_equal()) != keys + count) return false;
  bucket_count_ = count / 2 + 1;
  slot_count_ = count + count / 4 + 8;
  const auto bucket_of = [&](Key key) { return scale(hash_of(key), bucket_count_); };
  std::vector<uint32_t> starts(bucket_count_ + size_t{1});
  for (uint32_t index = 0; index < count; ++index) ++starts[bucket_of(keys[index])];
  const uint32_t largest = *std::max_element(starts.begin(), starts.end());
  if (largest > kLargestBucket) return false;
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<Slot> by_bucket(count);
  for (uint32_t i = 0; i < count; ++i) by_bucket[--starts[bucket_of(keys[i])]] = {keys[i], i + 1};

  seeds_.assign(bucket_count_, 0);
  std::vector<bool> taken(slot_count_);
  uint64_t tries_left = uint64_t{kTriesForEachKey} * count + UINT16_MAX;
  for (uint32_t size = largest; size > 0; --size) {  // the largest first, while there is room
    for (uint32_t bucket = 0; bucket < bucket_count_; ++bucket) {
      if (starts[bucket + 1] - starts[bucket] != size) continue;
      const Slot* first = &by_bucket[starts[bucket]];
      while (!try_seed(first, first + size, seeds_[bucket], taken)) {
        if (++seeds_[bucket] == 0 || --tries_left == 0) return false;
      }
    }
  }
  slots_.assign(slot_count_, {});
  for (const Slot& each : by_bucket) slots_[slot_of(each.key)] = each;
  return true;
}

template bool KeyIndex::assign(const uint32_t*, uint32_t);
template bool KeyIndex::assign(const uint64_t*, uint32_t);

}  // namespace hornbeam
