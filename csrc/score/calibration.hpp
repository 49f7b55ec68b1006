// Split-conformal intervals, from the errors on calibration rows. See docs/algorithms.md.
#pragma once

#include <vector>

#include "score/link.hpp"

namespace hornbeam {

struct Calibration {
  // Throws std::invalid_argument unless the scores rise from 0 and the spread is above 0.
  Calibration(std::vector<double> sorted_scores, double spread);

  // Writes a lower and an upper bound for each row of `width` predictions: one, a mean and
  // a standard deviation, or rising quantiles. Throws std::invalid_argument for a coverage that
  // these scores cannot give.
  void intervals(const double* predictions, size_t rows, size_t width, const Link& link,
                 double coverage, double* bounds) const;

  // How far each calibration row was from its centre, in units of its spread.
  std::vector<double> scores;
  double least_spread;  // added to every row's spread, so that none is 0
};

}  // namespace hornbeam
