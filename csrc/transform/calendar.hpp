// The calendar transform: the time of day, weekday, and day of the month and year of a time.
#pragma once

#include <array>

#include "transform/transform.hpp"

namespace hornbeam {

// It carries its zone as a list of changes of the clock, and so needs no zone database.
class Calendar : public ColumnTransform {
 public:
  explicit Calendar(TransformReader& reader);

  void compute_row(const double* row, double* out) const override;
  void compute_rows(const Table& table, size_t begin, size_t count, double* out,
                    size_t stride) const override;

 private:
  // Hours since midnight, the weekday from 0 on Monday, and the days of the month and year from 1.
  using Parts = std::array<double, 4>;

  int64_t offset_at(int64_t instant) const;
  void compute(double time, double* out, size_t stride) const;

  const uint8_t* parts_;  // which of the four each feature is
  size_t change_count_;
  const double* changes_;
  const int32_t* offsets_;  // seconds ahead of UTC: before the first change, and from each on
};

}  // namespace hornbeam
