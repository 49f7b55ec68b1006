// Functions over arrays that give the same bits on every processor, which the C library's do not.
#pragma once

#include <cstddef>

namespace hornbeam {

// A table of functions, each of which replaces `count` values in place.
struct VectorMath {
  void (*exp)(double* values, size_t count);
  void (*log)(double* values, size_t count);
  void (*sigmoid)(double* values, size_t count);
  void (*softplus)(double* values, size_t count);
};

const VectorMath& vector_math();

}  // namespace hornbeam
