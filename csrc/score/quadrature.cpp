#include "score/quadrature.hpp"

#include <utility>

namespace hornbeam {
namespace {

// Returns the cosine of an angle up to pi. The C library's would change the last bits with the
// processor.
double cosine(double angle) {
  double sum = 1;
  for (double n = 30; n > 0; n -= 2) sum = 1 - sum * angle * angle / (n * (n - 1));
  return sum;
}

// Returns the Legendre polynomial of this degree at x, and its slope there.
std::pair<double, double> legendre(double degree, double x) {
  double value = x, lower = 1;
  for (double n = 2; n <= degree; ++n) {
    lower = std::exchange(value, ((2 * n - 1) * x * value - (n - 1) * lower) / n);
  }
  return {value, degree * (x * value - lower) / (x * x - 1)};
}

}  // namespace

std::vector<QuadraturePoint> gauss_legendre(size_t count) {
  constexpr double kPi = 3.141592653589793;
  constexpr int kNewtonSteps = 6;
  const auto degree = static_cast<double>(count);
  std::vector<QuadraturePoint> points;
  for (double index = 0; index < degree; ++index) {
    double root = cosine(kPi * (index + 0.75) / (degree + 0.5));
    for (int step = 0; step < kNewtonSteps; ++step) {
      const auto [value, slope] = legendre(degree, root);
      root -= value / slope;
    }
    const double slope = legendre(degree, root).second;
    points.push_back({(1 - root) / 2, 1 / ((1 - root * root) * slope * slope)});
  }
  return points;
}

}  // namespace hornbeam
