// Packs a message's integers into fewer bytes. Each run takes the width that its largest needs.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace hornbeam {

// Writes integers packed and little-endian, as every supported processor is.
class MessagePacker {
 public:
  MessagePacker(const int64_t* values, size_t count);

  size_t size() const { return size_; }
  void write(char* bytes) const;

 private:
  const int64_t* values_;
  size_t count_, size_;
  std::vector<uint8_t> widths_;
};

// Adds the packed integers to `values`, except that the first `maxima` take the larger of the two.
// Throws unless the bytes hold exactly `count` of them.
void merge_packed(std::string_view bytes, int64_t* values, size_t count, size_t maxima);

}  // namespace hornbeam
