// Times and durations as seconds. One instant has the same bits in any unit, and as text.
#pragma once

#include <optional>

#include "read/value.hpp"

namespace hornbeam {

constexpr int64_t kSecondsInDay = 86'400, kNanosecondsInSecond = 1'000'000'000;

// Returns the whole seconds plus the fraction, which is never negative.
inline double to_seconds(int64_t whole, int64_t part, int64_t per_second) {
  return static_cast<double>(whole) + static_cast<double>(part) / static_cast<double>(per_second);
}

inline double ticks_to_seconds(int64_t ticks, int64_t per_second, int64_t more_seconds = 0) {
  const int64_t whole = more_seconds + ticks / per_second, part = ticks % per_second;
  return part < 0 ? to_seconds(whole - 1, part + per_second, per_second)
                  : to_seconds(whole, part, per_second);
}

// Counts the days from 1970-01-01 to a date of the Gregorian calendar, in the years 0 to 9999.
int64_t days_since_1970(int year, int month, int day);

// Tells UTC from other zones by name, as Arrow has them. An empty name is no zone.
Zone zone_named(std::string_view name);

// Parses an ISO 8601 date, or date and time: 2024-03-01, 2024-03-01T08:30:00.5+01:00. A space may
// stand for the T.
std::optional<Value> parse_time(std::string_view text);

// Parses an ISO 8601 duration with no years or months, whose lengths vary: P2DT1H30M, -PT0.5S.
std::optional<Value> parse_duration(std::string_view text);

}  // namespace hornbeam
