// One value as its source holds it, before a schema says what it means.
#pragma once

#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>

#include "support/numbers.hpp"

namespace hornbeam {

// The time zone of a time, or of those that training saw. The model file stores these numbers.
enum class Zone : uint8_t { kUnknown, kNone, kUtc, kLocal };

// Room for text that a source has to write for a value. It serves one value at a time.
struct TextRoom {
  char digits[24];
  std::string text;
};

// From here on, a double no longer holds every integer.
constexpr double kExactIntegers = 0x1p53;

struct Value {
  enum Type : uint8_t { kMissing, kFloat, kInteger, kBoolean, kText, kTime, kDuration };

  Type type = kMissing;
  Zone zone = Zone::kUnknown;
  double number = kNan;   // for a time, seconds since 1970 in UTC; for a duration, seconds
  std::string_view text;  // UTF-8; for an integer, its digits if `number` may have lost some

  static Value of_float(double number) {
    return {number == number ? kFloat : kMissing, Zone::kUnknown, number, {}};
  }
  static Value of_boolean(bool truth) { return {kBoolean, Zone::kUnknown, truth ? 1.0 : 0.0, {}}; }
  static Value of_text(std::string_view text) { return {kText, Zone::kUnknown, kNan, text}; }
  static Value of_seconds(Type type, double seconds, Zone zone = Zone::kUnknown) {
    return {seconds == seconds ? type : kMissing, zone, seconds, {}};
  }

  template <class Integer>
  static Value of_integer(Integer integer, TextRoom& room) {
    Value value{kInteger, Zone::kUnknown, static_cast<double>(integer), {}};
    if (value.number >= kExactIntegers || value.number <= -kExactIntegers) {
      const char* end = std::to_chars(room.digits, room.digits + sizeof room.digits, integer).ptr;
      value.text = {room.digits, static_cast<size_t>(end - room.digits)};
    }
    return value;
  }

  bool is_number() const { return type == kFloat || type == kInteger || type == kBoolean; }
};

}  // namespace hornbeam
