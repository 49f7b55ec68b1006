#include "transform/linear.hpp"

#include <algorithm>

namespace hornbeam {
namespace {

// SHAP keeps a list of the inputs for each feature.
constexpr size_t kMostInputs = 256;

}  // namespace

Linear::Linear(TransformReader& reader) {
  const uint32_t* shape = reader.take<uint32_t>("shape", 2);
  width = shape[1];
  columns = reader.take_columns(shape[0]);
  scaling_ = reader.take<double>("scaling", uint64_t{4} * shape[0]);
  weights_ = reader.take<double>("weights", uint64_t{shape[0]} * shape[1]);
  if (columns.size() > kMostInputs) reader.refuse();
}

inline double Linear::standardised(size_t input, double value) const {
  const double* own = scaling_ + 4 * input;
  return value == value ? std::min(std::max(value, own[0]), own[1]) * own[2] - own[3] : 0;
}

double Linear::term(size_t feature, size_t input, double value) const {
  return weights_[input * width + feature] * standardised(input, value);
}

void Linear::compute_row(const double* row, double* out) const {
  std::fill_n(out, width, 0);
  for (size_t input = 0; input < columns.size(); ++input) {
    const double value = standardised(input, row[columns[input]]);
    for (size_t k = 0; k < width; ++k) out[k] += weights_[input * width + k] * value;
  }
}

void Linear::compute_rows(const Table& table, size_t begin, size_t count, double* out,
                          size_t stride) const {
  for (size_t k = 0; k < width; ++k) std::fill_n(out + k * stride, count, 0);
  for (size_t input = 0; input < columns.size(); ++input) {
    double values[kBlockRows];
    table.columns[columns[input]].read(begin, count, values);
    for (size_t i = 0; i < count; ++i) values[i] = standardised(input, values[i]);
    for (size_t k = 0; k < width; ++k) {
      const double weight = weights_[input * width + k];
      for (size_t i = 0; i < count; ++i) out[k * stride + i] += weight * values[i];
    }
  }
}

}  // namespace hornbeam
