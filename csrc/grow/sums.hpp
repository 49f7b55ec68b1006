// Gradients, hessians and rows, added up as integers.
#pragma once

#include <cstdint>

namespace hornbeam {

struct Sums {
  int64_t gradient = 0, hessian = 0, count = 0;

  Sums operator+(Sums other) const {
    return {gradient + other.gradient, hessian + other.hessian, count + other.count};
  }
  Sums operator-(Sums other) const {
    return {gradient - other.gradient, hessian - other.hessian, count - other.count};
  }
};

}  // namespace hornbeam
