#include "transform/piecewise.hpp"

#include <algorithm>

namespace hornbeam {

Piecewise::Piecewise(TransformReader& reader) : edge_count_(*reader.take<uint32_t>("shape", 1)) {
  width = 1;
  columns = reader.take_columns(1);
  edges_ = reader.take<double>("edges", edge_count_);
  values_ = reader.take<double>("values", edge_count_ + uint64_t{2});
  const double* end = edges_ + edge_count_;
  const auto fails_to_rise = [](double first, double second) { return !(first < second); };
  if (edge_count_ == 0 || std::adjacent_find(edges_, end, fails_to_rise) != end) reader.refuse();
}

// A binary search without branches, which would be coin tosses.
inline double Piecewise::compute(double value) const {
  size_t first = 0;
  for (size_t count = edge_count_; count > 1; count -= count / 2) {
    first += edges_[first + count / 2 - 1] < value ? count / 2 : 0;
  }
  return values_[value == value ? first + (edges_[first] < value) : edge_count_ + size_t{1}];
}

void Piecewise::compute_row(const double* row, double* out) const {
  *out = compute(row[columns[0]]);
}

void Piecewise::compute_rows(const Table& table, size_t begin, size_t count, double* out,
                             size_t) const {
  table.columns[columns[0]].read(begin, count, out);
  for (size_t i = 0; i < count; ++i) out[i] = compute(out[i]);
}

}  // namespace hornbeam
