#include "read/text.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>

#include "support/numbers.hpp"

namespace hornbeam {
namespace {

constexpr std::string_view kWideSpaces[] = {
    "\xc2\x85",     "\xc2\xa0",     "\xe1\x9a\x80", "\xe2\x80\x80", "\xe2\x80\x81",
    "\xe2\x80\x82", "\xe2\x80\x83", "\xe2\x80\x84", "\xe2\x80\x85", "\xe2\x80\x86",
    "\xe2\x80\x87", "\xe2\x80\x88", "\xe2\x80\x89", "\xe2\x80\x8a", "\xe2\x80\xa8",
    "\xe2\x80\xa9", "\xe2\x80\xaf", "\xe2\x81\x9f", "\xe3\x80\x80", "\xef\xbb\xbf"};
constexpr size_t kLongestNumber = 400, kLongestQuote = 60;

// Returns how many bytes the space at one end of the text has, or 0.
size_t space_at(std::string_view text, bool at_end) {
  if (text.empty()) return 0;
  const auto byte = static_cast<unsigned char>(at_end ? text.back() : text.front());
  if (byte < 0x80) return byte == ' ' || (byte >= '\t' && byte <= '\r');
  for (const std::string_view space : kWideSpaces) {
    if (text.size() < space.size()) continue;
    if (text.substr(at_end ? text.size() - space.size() : 0, space.size()) == space) {
      return space.size();
    }
  }
  return 0;
}

bool is_word(std::string_view text, std::string_view lower_case) {
  return std::equal(text.begin(), text.end(), lower_case.begin(), lower_case.end(),
                    [](char given, char wanted) { return (given | 0x20) == wanted; });
}

// Removes a leading sign, and returns whether it was a minus.
bool take_sign(std::string_view& text) {
  const char first = text.empty() ? '\0' : text.front();
  if (first == '-' || first == '+') text.remove_prefix(1);
  return first == '-';
}

std::optional<int> parse_exponent(std::string_view text) {
  if (text.empty()) return 0;
  if ((text.front() | 0x20) != 'e') return std::nullopt;
  text.remove_prefix(1);
  const bool is_negative = take_sign(text);
  if (text.empty() || !std::all_of(text.begin(), text.end(), is_digit)) return std::nullopt;
  int size = 0;
  for (const char digit : text) size = std::min(size * 10 + (digit - '0'), 99999);
  return is_negative ? -size : size;
}

// Returns how many bytes the first character has, or 0 if they are not UTF-8.
size_t character_size(std::string_view text) {
  const auto byte = [&](size_t index) { return static_cast<unsigned char>(text[index]); };
  const unsigned first = byte(0);
  if (first < 0x80) return 1;
  const size_t size = first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
  if (first < 0xc2 || first > 0xf4 || text.size() < size) return 0;
  // These bounds shut out overlong forms, surrogates, and anything above U+10FFFF.
  const unsigned least = first == 0xe0 ? 0xa0 : first == 0xf0 ? 0x90 : 0x80;
  const unsigned most = first == 0xed ? 0x9f : first == 0xf4 ? 0x8f : 0xbf;
  if (byte(1) < least || byte(1) > most) return 0;
  for (size_t index = 2; index < size; ++index) {
    if ((byte(index) & 0xc0) != 0x80) return 0;
  }
  return size;
}

bool is_control(std::string_view character) {
  const auto last = static_cast<unsigned char>(character.back());
  return character.size() == 1 ? last < 0x20 || last == 0x7f
                               : character.front() == '\xc2' && last < 0xa0;
}

void append_escaped(std::string_view bytes, std::string& out) {
  for (const char each : bytes) {
    const auto byte = static_cast<unsigned char>(each);
    out += {'\\', 'x', "0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
  }
}

}  // namespace

std::string_view trim(std::string_view text) {
  while (const size_t size = space_at(text, false)) text.remove_prefix(size);
  while (const size_t size = space_at(text, true)) text.remove_suffix(size);
  return text;
}

// strtod would follow the host program's locale, so it gets the digits without a decimal point.
std::optional<double> parse_number(std::string_view text) {
  const double sign = take_sign(text) ? -1 : 1;
  if (is_word(text, "inf") || is_word(text, "infinity")) return sign * kInfinity;
  char plain[kLongestNumber + 16];
  size_t digits = 0;
  int decimals = 0;
  for (bool has_point = false; !text.empty() && digits < kLongestNumber; text.remove_prefix(1)) {
    if (is_digit(text.front())) {
      plain[digits++] = text.front(), decimals += has_point;
    } else if (text.front() == '.' && !has_point) {
      has_point = true;
    } else {
      break;
    }
  }
  const std::optional<int> exponent = parse_exponent(text);
  if (!digits || !exponent) return std::nullopt;
  plain[digits] = 'e';
  *std::to_chars(plain + digits + 1, plain + sizeof plain - 1, *exponent - decimals).ptr = '\0';
  return sign * std::strtod(plain, nullptr);
}

std::optional<bool> parse_boolean(std::string_view text) {
  for (const char* word : {"true", "yes", "t", "y"}) {
    if (is_word(text, word)) return true;
  }
  for (const char* word : {"false", "no", "f", "n"}) {
    if (is_word(text, word)) return false;
  }
  return std::nullopt;
}

std::string_view escape_stray_bytes(std::string_view bytes, std::string& room) {
  room.clear();
  size_t copied = 0;
  for (size_t at = 0, size; at < bytes.size(); at += std::max<size_t>(size, 1)) {
    if ((size = character_size(bytes.substr(at)))) continue;
    room += bytes.substr(copied, at - copied);
    append_escaped(bytes.substr(at, 1), room);
    copied = at + 1;
  }
  return copied ? room += bytes.substr(copied) : bytes;
}

std::string quote(std::string_view text) {
  std::string result = "'";
  for (size_t count = 0; !text.empty() && count < kLongestQuote; ++count) {
    const size_t size = character_size(text);
    const std::string_view character = text.substr(0, std::max<size_t>(size, 1));
    if (!size || is_control(character)) {
      append_escaped(character, result);
    } else {
      result += character;
    }
    text.remove_prefix(character.size());
  }
  return result + (text.empty() ? "'" : "...'");
}

}  // namespace hornbeam
