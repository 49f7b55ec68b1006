// Projects the gradients of several outputs onto one, on which a tree with vector leaves is grown.
#pragma once

#include "grow/fixed_gradients.hpp"
#include "grow/settings.hpp"
#include "support/random.hpp"

namespace hornbeam {

// A split's gain on the projection is what it would gain if leaves could move only along the
// direction. That is drawn anew each round, so the trees between them serve every output.
class Sketch {
 public:
  // The weights and the settings must outlive it.
  Sketch(const RowWeights& weights, const GrowthSettings& settings, size_t outputs, size_t threads);

  // Returns one gradient and hessian for each row, which last until the next call.
  Gradients project(Gradients all, RandomKey key);
  // Returns bounds on each output of that call.
  const std::vector<DerivativeBounds>& largest() const { return largest_; }

 private:
  std::vector<double> draw_direction(RandomKey key, bool has_hessians) const;
  void balance(const double* gradients, std::vector<double>& direction);

  const RowWeights& weights_;
  const GrowthSettings& settings_;
  size_t threads_;
  Buffer<double> gradients_, hessians_;
  std::vector<DerivativeBounds> largest_;
};

}  // namespace hornbeam
