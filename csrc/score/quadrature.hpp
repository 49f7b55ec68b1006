// Gauss-Legendre quadrature on [0, 1].
#pragma once

#include <cstddef>
#include <vector>

namespace hornbeam {

struct QuadraturePoint {
  double position, weight;
};

// Returns the rule with `count` points, which is exact for polynomials of degree below twice that.
std::vector<QuadraturePoint> gauss_legendre(size_t count);

}  // namespace hornbeam
