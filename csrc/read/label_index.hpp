// Finds the code of a label by its text, or by its number. Neither search allocates.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace hornbeam {

// The codes that a key has: how many, and the first of them.
struct Found {
  size_t count = 0;
  uint32_t code = 0;
};

// A hash table whose buckets are sorted, so that keys made to collide cannot make a search slow.
class TextIndex {
 public:
  struct Entry {
    std::string_view text;  // which must outlive the index
    uint32_t code;
    uint32_t hash = 0;
  };

  TextIndex() = default;
  // Of entries with the same text, the first stays first.
  explicit TextIndex(std::vector<Entry> entries);

  // The count stops at 2.
  Found find(std::string_view text) const;

 private:
  std::vector<Entry> entries_;
  std::vector<uint32_t> bucket_starts_;
  int shift_ = 0;
};

class NumberIndex {
 public:
  struct Entry {
    double number;
    uint32_t code;
  };

  NumberIndex() = default;
  explicit NumberIndex(std::vector<Entry> entries);

  bool is_empty() const { return entries_.empty(); }
  // The count stops at 2. A fraction such as 0.1 is found with or without a trip through float32.
  Found find(double number) const;

 private:
  Found find_narrowed(double number) const;

  std::vector<Entry> entries_;
};

}  // namespace hornbeam
