// The contract between the core, which owns the threads, and the Cython kernels of the losses.
#pragma once

#include <cstddef>
#include <cstdint>

#include "support/math.hpp"

namespace hornbeam {

// The arguments of a loss kernel: a range of rows small enough for the first-level cache, or one
// whole group of rows. Column k of `target`, `margin`, `first` and `second` starts at k * stride.
struct LossBatch {
  static constexpr size_t kMaxRows = 512, kScratchPerRow = 6;

  const double* target;
  const double* margin;
  double* first;   // gradients, or the loss of each row
  double* second;  // hessians, where the kernel has them
  size_t rows, outputs, stride;
  const double* parameters;
  const VectorMath* math;
  double* scratch = nullptr;  // only for a group, which may have any number of rows
};

using LossKernel = void (*)(const LossBatch*);

// Runs the kernel on all rows, a batch at a time.
void run_on_rows(LossKernel kernel, const LossBatch& all, size_t threads);

// Runs the kernel once for each group. Group i is rows bounds[i] up to bounds[i + 1].
void run_on_groups(LossKernel kernel, const LossBatch& all, const int64_t* bounds, size_t groups,
                   size_t threads);

}  // namespace hornbeam
