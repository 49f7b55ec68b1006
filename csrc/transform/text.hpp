// The text transform: for each output, a linear score on the tokens of a column of text.
#pragma once

#include "read/vector.hpp"
#include "transform/key_index.hpp"
#include "transform/tokens.hpp"
#include "transform/transform.hpp"

namespace hornbeam {

// The hashes of the tokens that a model knows. A token's number is its place among them.
class Vocabulary : public KeyIndex {
 public:
  static constexpr size_t kMostTokens = size_t{1} << 16;

  // Calls visit(numbers, count) with the known tokens of a value, each once, in their order there.
  template <class Visitor>
  void find_tokens(const Value& value, const Visitor& visit) const {
    uint64_t seen[kMostTokens / 64 + 1] = {1};  // row 0 is that of unknown tokens
    uint32_t tokens[Tokenizer::kBatch], rows[Tokenizer::kBatch];
    char room[32];
    Tokenizer tokenizer(text_of(value, room));
    while (const size_t count = tokenizer.next(tokens)) {
      find(tokens, count, rows);
      size_t kept = 0;
      for (size_t i = 0; i < count; ++i) {
        const size_t row = rows[i];
        tokens[kept] = static_cast<uint32_t>(row - 1);
        kept += ~seen[row / 64] >> row % 64 & 1;
        seen[row / 64] |= uint64_t{1} << row % 64;
      }
      visit(tokens, kept);
    }
  }
};

// No number can stand for a text, so these features are computed as the column is read.
class TextScore : public Transform {
 public:
  explicit TextScore(TransformReader& reader);

  // Writes feature k at out[k * stride]. It does not allocate.
  void compute(const Value& value, double* out, size_t stride) const;
  // Writes feature k of `count` rows from out[k * stride] on.
  void compute(const Vector& values, size_t begin, size_t count, double* out, size_t stride) const;

 private:
  Vocabulary vocabulary_;
  const float* table_;  // for each token: its part in a text's squared length, and in each score
};

}  // namespace hornbeam
