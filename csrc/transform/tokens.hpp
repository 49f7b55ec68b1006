// Cuts text into hashed tokens: words, pairs of words and runs of four characters.
//
// Saved models hold these hashes, so no rule here may change. None depends on a locale, or on a
// version of Unicode. docs/model-file.md has them in words.
#pragma once

#include <cstdint>
#include <string_view>

#include "read/value.hpp"

namespace hornbeam {

class Tokenizer {
 public:
  static constexpr size_t kBatch = 256;

  // The text must outlive it. Bytes that are not UTF-8 count as some other characters.
  explicit Tokenizer(std::string_view text) : rest_(text) {}

  // Writes up to kBatch more hashes, and returns how many; 0 at the end.
  size_t next(uint32_t* hashes);

 private:
  std::string_view rest_;
  bool has_ended_ = false;
  uint64_t word_ = 0, last_word_ = 0;  // hashes, or 0 for none
  uint64_t run_ = ' ';                 // the last four characters since a space, and that space
};

// Gives the text of a value that is not missing. Any other value is written as its number.
std::string_view text_of(const Value& value, char (&room)[32]);

}  // namespace hornbeam
