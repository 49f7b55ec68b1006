#include "transform/arithmetic.hpp"

namespace hornbeam {

Arithmetic::Arithmetic(TransformReader& reader) : operation_(*reader.take<uint32_t>("shape", 1)) {
  width = 1;
  columns = reader.take_columns(2);
  if (operation_ > kProduct) reader.refuse();
}

inline double Arithmetic::compute(double first, double second) const {
  if (operation_ == kDifference) return first - second;
  if (operation_ == kSum) return first + second;
  // Adding 0 turns -0 into 0, as the two are one value everywhere else.
  return operation_ == kRatio ? first / (second + 0.0) : first * second;
}

void Arithmetic::compute_row(const double* row, double* out) const {
  *out = compute(row[columns[0]], row[columns[1]]);
}

void Arithmetic::compute_rows(const Table& table, size_t begin, size_t count, double* out,
                              size_t) const {
  double seconds[kBlockRows];
  table.columns[columns[0]].read(begin, count, out);
  table.columns[columns[1]].read(begin, count, seconds);
  for (size_t i = 0; i < count; ++i) out[i] = compute(out[i], seconds[i]);
}

}  // namespace hornbeam
