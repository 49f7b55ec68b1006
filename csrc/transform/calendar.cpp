#include "transform/calendar.hpp"

#include <algorithm>
#include <cmath>

#include "read/times.hpp"

namespace hornbeam {
namespace {

// Weekdays and leap years repeat after 400 years, and with them every rule for summer time.
constexpr int64_t kCycleDays = 146'097, kCycleSeconds = kCycleDays * kSecondsInDay;
constexpr int64_t kStartOf2100 = 4'102'444'800;
constexpr int64_t kDaysFromMarchOfYear0 = 719'468;  // to 1970
constexpr double kLatestTime = 0x1p45;              // about a million years

int64_t modulo(int64_t value, int64_t period) { return (value % period + period) % period; }

struct Date {
  int day_of_month, day_of_year;
};

// Years are counted from 1 March, so that a leap day comes last in each period.
Date date_of(int64_t days_since_1970) {
  int day = static_cast<int>(modulo(days_since_1970 + kDaysFromMarchOfYear0, kCycleDays));
  const int century = std::min(day / 36'524, 3);
  day -= century * 36'524;
  const int four_years = day / 1461;
  day -= four_years * 1461;
  const int year = std::min(day / 365, 3);
  day -= year * 365;
  // From March on, every five months have 153 days.
  const int month = (5 * day + 2) / 153;
  const bool follows_leap_day = year == 0 && (four_years > 0 || century == 0);
  return {day + 1 - (153 * month + 2) / 5, month >= 10 ? day - 305 : day + 60 + follows_leap_day};
}

}  // namespace

Calendar::Calendar(TransformReader& reader) {
  const uint32_t* shape = reader.take<uint32_t>("shape", 2);
  width = shape[0];
  columns = reader.take_columns(1);
  parts_ = reader.take<uint8_t>("parts", width);
  change_count_ = shape[1];
  changes_ = reader.take<double>("changes", change_count_);
  const double* changes_end = changes_ + change_count_;
  offsets_ = reader.take<int32_t>("offsets", shape[1] + uint64_t{1});
  const auto is_unknown = [](uint8_t part) { return part >= Parts().size(); };
  const auto is_disordered = [](double first, double second) { return !(first < second); };
  if (std::any_of(parts_, parts_ + width, is_unknown) ||
      std::adjacent_find(changes_, changes_end, is_disordered) != changes_end) {
    reader.refuse();
  }
}

int64_t Calendar::offset_at(int64_t instant) const {
  if (instant > kStartOf2100) instant = kStartOf2100 + (instant - kStartOf2100) % kCycleSeconds;
  // A binary search without branches, which would each be a coin toss.
  size_t passed = 0;
  for (size_t choices = change_count_ + 1; choices > 1; choices -= choices / 2) {
    passed += changes_[passed + choices / 2 - 1] <= static_cast<double>(instant) ? choices / 2 : 0;
  }
  return offsets_[passed];
}

void Calendar::compute(double time, double* out, size_t stride) const {
  Parts parts{kNan, kNan, kNan, kNan};
  if (std::abs(time) <= kLatestTime) {
    const double whole = std::floor(time);
    const auto instant = static_cast<int64_t>(whole);
    const int64_t local = instant + offset_at(instant), second = modulo(local, kSecondsInDay);
    const int64_t days = (local - second) / kSecondsInDay;
    const Date date = date_of(days);
    parts = {(static_cast<double>(second) + (time - whole)) / 3600,
             static_cast<double>(modulo(days + 3, 7)), static_cast<double>(date.day_of_month),
             static_cast<double>(date.day_of_year)};
  }
  for (size_t k = 0; k < width; ++k) out[k * stride] = parts[parts_[k]];
}

void Calendar::compute_row(const double* row, double* out) const {
  compute(row[columns[0]], out, 1);
}

void Calendar::compute_rows(const Table& table, size_t begin, size_t count, double* out,
                            size_t stride) const {
  table.columns[columns[0]].read(begin, count, out);
  for (size_t i = 0; i < count; ++i) compute(out[i], out + i, stride);
}

}  // namespace hornbeam
