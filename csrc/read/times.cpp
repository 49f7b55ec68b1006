#include "read/times.hpp"

#include <algorithm>

#include "read/text.hpp"

namespace hornbeam {
namespace {

// Takes the parts of a text from its front. A part that is required and absent marks it as bad.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : text_(text) {}

  bool is_at_end() const { return text_.empty(); }
  bool is_read_whole() const { return is_good_ && text_.empty(); }
  bool is_at_digit() const { return !text_.empty() && is_digit(text_.front()); }
  void require(bool holds) { is_good_ &= holds; }

  bool take(std::string_view word) {
    if (text_.substr(0, word.size()) != word) return false;
    text_.remove_prefix(word.size());
    return true;
  }

  // Takes exactly so many digits, as a number within bounds.
  int take_field(int digits, int least, int most) {
    int number = 0;
    for (; digits && is_at_digit(); --digits) number = number * 10 + take_digit();
    require(!digits && number >= least && number <= most);
    return std::clamp(number, least, most);
  }

  // Takes up to 12 digits, which no unit of a duration can make overflow.
  int64_t take_count() {
    require(is_at_digit());
    int64_t number = 0;
    for (int digits = 0; digits < 12 && is_at_digit(); ++digits)
      number = number * 10 + take_digit();
    return number;
  }

  // Takes a fraction of a second, if there is one. Digits below a nanosecond are dropped.
  int64_t take_nanoseconds() {
    if (!take(".") && !take(",")) return 0;
    require(is_at_digit());
    int64_t sum = 0;
    for (int64_t unit = kNanosecondsInSecond; is_at_digit();) sum += (unit /= 10) * take_digit();
    return sum;
  }

 private:
  int take_digit() {
    const int digit = text_.front() - '0';
    text_.remove_prefix(1);
    return digit;
  }

  std::string_view text_;
  bool is_good_ = true;
};

int days_in_month(int year, int month) {
  if (month == 2) return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) ? 29 : 28;
  return month == 4 || month == 6 || month == 9 || month == 11 ? 30 : 31;
}

int64_t take_date(Cursor& cursor) {
  const int year = cursor.take_field(4, 0, 9999);
  const bool has_hyphens = cursor.take("-");
  const int month = cursor.take_field(2, 1, 12);
  cursor.require(cursor.take("-") == has_hyphens);
  return days_since_1970(year, month, cursor.take_field(2, 1, days_in_month(year, month)));
}

struct Clock {
  int64_t seconds, nanoseconds;
};

// Takes a time of day or a zone's offset: hours, and perhaps minutes and seconds.
Clock take_clock(Cursor& cursor) {
  int64_t seconds = cursor.take_field(2, 0, 23) * 3600;
  for (const int unit : {60, 1}) {
    if (!cursor.take(":") && !cursor.is_at_digit()) return {seconds, 0};
    seconds += cursor.take_field(2, 0, 59) * unit;
  }
  return {seconds, cursor.take_nanoseconds()};
}

// Takes the zone that follows a time, and moves `seconds` from there to UTC.
Zone take_zone(Cursor& cursor, int64_t& seconds) {
  if (cursor.is_at_end()) return Zone::kNone;
  cursor.take(" ");
  if (cursor.take("Z") || cursor.take("z") || cursor.take("UTC")) return Zone::kUtc;
  const bool is_west = cursor.take("-");
  cursor.require(is_west || cursor.take("+"));
  const Clock offset = take_clock(cursor);
  cursor.require(offset.nanoseconds == 0);
  seconds += is_west ? offset.seconds : -offset.seconds;
  return offset.seconds ? Zone::kLocal : Zone::kUtc;
}

}  // namespace

// Years that start in March end with the leap day. One era of 400 years keeps them above 0.
int64_t days_since_1970(int year, int month, int day) {
  const int years = year + 400 - (month < 3), months = (month + 9) % 12;
  const int leap_days = years / 4 - years / 100 + years / 400;
  return 365 * years + leap_days + (153 * months + 2) / 5 + day - 865'566;
}

Zone zone_named(std::string_view name) {
  if (name.empty()) return Zone::kNone;
  if (name.substr(0, 4) == "Etc/") name.remove_prefix(4);
  for (const std::string_view utc : {"UTC", "utc", "UCT", "Universal", "Z", "Zulu", "GMT", "GMT0",
                                     "GMT+0", "GMT-0", "Greenwich", "+00:00", "-00:00", "+0000"}) {
    if (name == utc) return Zone::kUtc;
  }
  return Zone::kLocal;
}

std::optional<Value> parse_time(std::string_view text) {
  Cursor cursor(text);
  int64_t seconds = take_date(cursor) * kSecondsInDay;
  Clock clock{0, 0};
  if (!cursor.is_at_end()) {
    cursor.require(cursor.take("T") || cursor.take(" ") || cursor.take("t"));
    clock = take_clock(cursor);
  }
  const Zone zone = take_zone(cursor, seconds);
  if (!cursor.is_read_whole()) return std::nullopt;
  seconds += clock.seconds;
  return Value::of_seconds(Value::kTime,
                           to_seconds(seconds, clock.nanoseconds, kNanosecondsInSecond), zone);
}

// Each part may have its own minus: pandas writes P-1DT23H0M0S, and Java PT-1H-30M.
std::optional<Value> parse_duration(std::string_view text) {
  struct Unit {
    const char* letter;
    int64_t seconds;
  };
  constexpr Unit kUnits[] = {
      {"W", 7 * kSecondsInDay}, {"D", kSecondsInDay}, {"H", 3600}, {"M", 60}, {"S", 1}};
  const Unit *next = kUnits, *end = kUnits + 2;  // the units that may still come
  Cursor cursor(text);
  const int whole_sign = cursor.take("-") ? -1 : 1;
  cursor.require(cursor.take("P"));
  int64_t seconds = 0, nanoseconds = 0;
  do {
    if (end != std::end(kUnits) && cursor.take("T")) next = end, end = std::end(kUnits);
    const int sign = cursor.take("-") ? -whole_sign : whole_sign;
    const int64_t count = cursor.take_count();
    nanoseconds = sign * cursor.take_nanoseconds();
    next = std::find_if(next, end, [&](const Unit& unit) { return cursor.take(unit.letter); });
    if (next == end || (nanoseconds && next->seconds != 1)) return std::nullopt;
    seconds += sign * count * next++->seconds;
  } while (!cursor.is_at_end());
  if (!cursor.is_read_whole()) return std::nullopt;
  if (nanoseconds < 0) --seconds, nanoseconds += kNanosecondsInSecond;
  return Value::of_seconds(Value::kDuration,
                           to_seconds(seconds, nanoseconds, kNanosecondsInSecond));
}

}  // namespace hornbeam
