// Fits the scores of a text transform: ridge regressions on the TF-IDF of the texts' tokens.
#pragma once

#include "transform/text.hpp"

namespace hornbeam {

// A row for each distinct text, of length 1, and a column for each token that is kept.
//
// Every worker holds all of it, and adds in one order at any thread count, so all get the same
// bits.
class TextMatrix {
 public:
  // The regressions without each fold, and that on all the rows, fill the lanes of one vector.
  static constexpr size_t kFolds = 7;

  // `counts` says how many training rows have each text. The commonest tokens are kept, of those
  // that several rows have.
  TextMatrix(const Vector& texts, const int64_t* counts, size_t most_tokens, size_t threads);

  size_t text_count() const { return factors_.size(); }
  const std::vector<uint32_t>& hashes() const { return hashes_; }
  const std::vector<float>& rarities() const { return rarities_; }

  // Takes a Newton step from sums of negated gradients and of hessians, by text and then by fold.
  // Writes each token's weight, and each text's score from the rows outside each fold.
  void solve(const double* gradients, const double* hessians, double penalty, size_t steps,
             float* weights, float* scores) const;

 private:
  using Lanes = float __attribute__((vector_size(4 * (kFolds + 1))));
  using Lines = std::vector<Lanes>;

  // Which entries a sparse matrix has: those of line i are from starts[i] up to starts[i + 1].
  struct Pattern {
    std::vector<size_t> starts{0};
    std::vector<uint32_t> places;
  };

  void choose_tokens(const Vector& texts, const int64_t* counts, size_t most_tokens);
  void transpose();
  static Lines outside_each_fold(const double* sums, size_t count);
  Lines multiply(const Pattern& pattern, Lines values, const std::vector<float>& before,
                 const std::vector<float>& after) const;
  Lines times(Lines by_token) const;
  Lines transposed_times(Lines by_text) const;

  size_t threads_;
  std::vector<uint32_t> hashes_;
  // An entry is its token's rarity times its text's factor.
  std::vector<float> rarities_, factors_;
  Pattern by_text_, by_token_;
};

}  // namespace hornbeam
