// The look-up transform: features that come from a table, by the codes of one category or a pair.
#pragma once

#include "support/random.hpp"
#include "transform/transform.hpp"

namespace hornbeam {

// A key is a code plus 1, or 0 for a missing value. A pair has its first key in the high half.
class Lookup : public Transform {
 public:
  explicit Lookup(TransformReader& reader);

  void compute_row(const double* row, double* out) const override;
  void compute_rows(const Table& table, size_t begin, size_t end, double* out,
                    size_t stride) const override;

 private:
  struct Slot {
    uint64_t key;
    size_t row;  // 0 in an empty slot
  };

  bool insert(uint64_t key, size_t row);
  size_t first_slot(uint64_t key) const {
    return static_cast<size_t>(RandomKey(key).bits() >> shift_);
  }
  const float* find(uint64_t key) const;

  const float* values_;      // a row for any key that is not listed, and then one for each that is
  std::vector<Slot> slots_;  // a hash table with open addressing, at most half full
  int shift_;
};

}  // namespace hornbeam
