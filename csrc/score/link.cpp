#include "score/link.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "support/math.hpp"
#include "support/numbers.hpp"

namespace hornbeam {
namespace {

constexpr const char* kNames[] = {"identity", "sigmoid",       "softmax", "exp",
                                  "softplus", "signed_square", "step",    "argmax",
                                  "sort",     "softplus_gaps", "normal"};

void softmax(double* values, size_t rows, size_t outputs) {
  double* const end = values + rows * outputs;
  for (double* row = values; row < end; row += outputs) {
    const double largest = *std::max_element(row, row + outputs);
    for (size_t k = 0; k < outputs; ++k) row[k] -= largest;
  }
  vector_math().exp(values, rows * outputs);
  for (double* row = values; row < end; row += outputs) {
    const double total = std::accumulate(row, row + outputs, 0.0);
    for (size_t k = 0; k < outputs; ++k) row[k] /= total;
  }
}

void argmax(double* values, size_t rows, size_t outputs) {
  for (size_t row = 0; row < rows; ++row) {
    const double* margins = values + row * outputs;
    values[row] = static_cast<double>(std::max_element(margins, margins + outputs) - margins);
  }
}

void sort_rows(double* values, size_t rows, size_t outputs) {
  // Keys are in order even if a sum has overflowed to NaN.
  const auto by_key = [](double a, double b) { return ordered_key(a) < ordered_key(b); };
  for (size_t row = 0; row < rows; ++row, values += outputs)
    std::sort(values, values + outputs, by_key);
}

// XGBoost keeps its expectiles in order so. The least gap is its own.
void add_softplus_gaps(double* values, size_t rows, size_t outputs) {
  for (size_t row = 0; row < rows; ++row, values += outputs) {
    vector_math().softplus(values + 1, outputs - 1);
    for (size_t k = 1; k < outputs; ++k) values[k] = values[k - 1] + (values[k] + 1e-6);
  }
}

// The second margin of each row is the logarithm of a standard deviation.
void exp_of_spreads(double* values, size_t rows) {
  for (size_t row = 0; row < rows; ++row) vector_math().exp(values + 2 * row + 1, 1);
}

}  // namespace

Link::Link(const std::string& name, double scale) : scale_(scale) {
  const auto found = std::find(std::begin(kNames), std::end(kNames), name);
  if (found == std::end(kNames)) throw std::invalid_argument("unknown link '" + name + "'");
  if (!std::isfinite(scale)) throw std::invalid_argument("a link's scale must be finite");
  kind_ = static_cast<Kind>(found - kNames);
}

Link Link::calibrated(double slope, std::vector<double> shifts) const {
  const bool are_finite =
      std::all_of(shifts.begin(), shifts.end(), [](double x) { return std::isfinite(x); });
  if (!are_finite || !(slope > 0 && slope < kInfinity) || (shifts.empty() && slope != 1)) {
    throw std::invalid_argument("a link's slope must be finite and above 0, with finite shifts");
  }
  Link link = *this;
  link.slope_ = slope, link.shifts_ = std::move(shifts);
  return link;
}

std::string Link::name() const { return kNames[kind_]; }

std::pair<double, double> Link::range() const {
  if (kind_ == kExp || kind_ == kSoftplus) return {0, kInfinity};
  return kind_ == kSigmoid ? std::pair(0.0, 1.0) : std::pair(-kInfinity, kInfinity);
}

void Link::apply(double* values, size_t rows, size_t outputs) const {
  if (!suits(outputs)) throw std::invalid_argument("the link is for another number of outputs");
  const size_t count = rows * outputs;
  const auto map = [&](auto function) { std::transform(values, values + count, values, function); };
  if (scale_ != 1) map([&](double margin) { return margin * scale_; });
  for (size_t first = 0; is_calibrated() && first < count; first += outputs) {
    for (size_t k = 0; k < outputs; ++k)
      values[first + k] = values[first + k] * slope_ + shifts_[k];
  }
  switch (kind_) {
    case kIdentity: return;
    case kSigmoid: return vector_math().sigmoid(values, count);
    case kSoftmax: return softmax(values, rows, outputs);
    case kExp: return vector_math().exp(values, count);
    case kSoftplus: return vector_math().softplus(values, count);
    case kSignedSquare: return map([](double margin) { return margin * std::abs(margin); });
    case kStep: return map([](double margin) { return margin > 0 ? 1.0 : 0.0; });
    case kArgmax: return argmax(values, rows, outputs);
    case kSort: return sort_rows(values, rows, outputs);
    case kSoftplusGaps: return add_softplus_gaps(values, rows, outputs);
    case kNormal: return exp_of_spreads(values, rows);
  }
}

}  // namespace hornbeam
