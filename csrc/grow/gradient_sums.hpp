// The sums of some rows' fixed-point gradients and hessians, with the count of those rows.
#pragma once

#include <cstdint>

namespace hornbeam {

struct GradientSums {
  int64_t gradient = 0, hessian = 0, count = 0;

  GradientSums operator+(GradientSums other) const {
    return {gradient + other.gradient, hessian + other.hessian, count + other.count};
  }
  GradientSums operator-(GradientSums other) const {
    return {gradient - other.gradient, hessian - other.hessian, count - other.count};
  }
};

}  // namespace hornbeam
