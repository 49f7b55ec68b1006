#include "score/calibration.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "support/named_arrays.hpp"
#include "support/numbers.hpp"

namespace hornbeam {
namespace {

// Keeps 0.9 times 20 from counting as a little over 18.
double round_up_roughly(double count) {
  const double nearest = std::round(count);
  return std::abs(count - nearest) < 5e-10 ? nearest : std::ceil(count);
}

std::string with_commas(double count) {
  std::string digits = std::to_string(static_cast<uint64_t>(count));
  for (size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

double score_for(const std::vector<double>& scores, double coverage) {
  if (!(coverage > 0 && coverage < 1)) {
    throw std::invalid_argument("coverage must be above 0 and below 1");
  }
  const auto count = static_cast<double>(scores.size());
  const double rank = std::max(round_up_roughly((count + 1) * coverage), 1.0);
  if (rank <= count) return scores[static_cast<size_t>(rank) - 1];
  char printed[32];
  std::snprintf(printed, sizeof printed, "%.15g", coverage);
  throw std::invalid_argument(std::string("a coverage of ") + printed + " needs " +
                              with_commas(round_up_roughly(coverage / (1 - coverage))) +
                              " calibration rows, but the model had " + with_commas(count));
}

}  // namespace

Calibration::Calibration(std::vector<double> sorted_scores, double spread)
    : scores(std::move(sorted_scores)), least_spread(spread) {
  bool is_sound = !scores.empty() && least_spread > 0 && least_spread < kInfinity;
  for (size_t index = 0; index < scores.size(); ++index) {
    is_sound &= scores[index] >= (index ? scores[index - 1] : 0);
  }
  if (!is_sound) refuse_model("its calibration is malformed");
}

void Calibration::intervals(const double* predictions, size_t rows, size_t width, const Link& link,
                            double coverage, double* bounds) const {
  const double score = score_for(scores, coverage);
  const auto [lowest, highest] = link.range();
  for (size_t row = 0; row < rows; ++row, predictions += width, bounds += 2) {
    const double first = predictions[0], last = predictions[width - 1];
    const bool has_centre = width == 1 || link.is_normal();
    const double centre = has_centre ? first : first / 2 + last / 2;
    const double spread = width == 1 ? 0 : has_centre ? last : last / 2 - first / 2;
    // Widened a little, lest rounding shut out a target that many rows share.
    const double reach = score * (spread + least_spread) * (1 + 0x1p-48);
    bounds[0] = std::clamp(std::nextafter(centre - reach, -kInfinity), lowest, highest);
    bounds[1] = std::clamp(std::nextafter(centre + reach, kInfinity), lowest, highest);
  }
}

}  // namespace hornbeam
