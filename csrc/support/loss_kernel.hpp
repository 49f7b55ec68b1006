// The contract between the core, which owns the threads, and the Cython kernels of the losses.
#pragma once

#include <cstddef>

#include "support/math.hpp"

namespace hornbeam {

// A range of rows small enough for the first-level cache. Output k of `margin`, `first` and
// `second` starts at k * stride.
struct LossBatch {
  static constexpr size_t kMaxRows = 512;

  const double* target;
  const double* margin;
  double* first;   // gradients, or the loss of each row
  double* second;  // hessians, where the kernel has them
  size_t rows, outputs, stride;
  const VectorMath* math;
};

using LossKernel = void (*)(const LossBatch*);

}  // namespace hornbeam
