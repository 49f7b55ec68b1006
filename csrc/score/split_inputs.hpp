// The distinct ways in which a forest's splits read their features.
#pragma once

#include <algorithm>
#include <unordered_map>

#include "score/forest.hpp"

namespace hornbeam {

// A feature, with the split flags that say how to read it. An engine prepares each input once for
// all the splits that share it.
struct SplitInput {
  uint32_t feature;
  uint8_t flags;
};

// Numbers the distinct inputs of a forest's splits.
class SplitInputs {
 public:
  // Finds the inputs. Splits that differ only in flags outside `distinguishing_flags` share one.
  SplitInputs(const Forest& forest, uint8_t distinguishing_flags) : mask_(distinguishing_flags) {
    for (const Tree& tree : forest.trees) {
      for (const Split& split : tree.splits) index_.try_emplace(key(split), 0);
    }
    std::vector<uint64_t> keys;
    for (const auto& entry : index_) keys.push_back(entry.first);
    std::sort(keys.begin(), keys.end());  // by feature, which is the order of the caller's memory
    for (const uint64_t each : keys) {
      index_[each] = static_cast<uint32_t>(all_.size());
      all_.push_back({static_cast<uint32_t>(each >> 8), static_cast<uint8_t>(each)});
    }
  }

  const std::vector<SplitInput>& all() const { return all_; }
  uint32_t index_of(const Split& split) const { return index_.at(key(split)); }

 private:
  uint64_t key(const Split& split) const {
    return uint64_t{split.feature} << 8 | (split.flags & mask_);
  }

  uint8_t mask_;
  std::vector<SplitInput> all_;
  std::unordered_map<uint64_t, uint32_t> index_;
};

}  // namespace hornbeam
