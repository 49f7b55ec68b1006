// Gauss-Legendre quadrature on [0, 1].
#pragma once

#include <cstddef>
#include <vector>

namespace hornbeam {

struct QuadraturePoint {
  double position, weight;
};

// With `count` points, the rule is exact for polynomials of degree below twice that.
std::vector<QuadraturePoint> gauss_legendre(size_t count);

}  // namespace hornbeam
