#include "transform/tokens.hpp"

#include <algorithm>
#include <array>
#include <cstdio>

namespace hornbeam {
namespace {

// A sign is a word by itself: an emoji, or a character of Chinese or Japanese.
enum Class : uint8_t { kLetter, kSpace, kPunctuation, kSign };

struct ClassRange {
  uint32_t first, last;
  Class own;
};

// Any other character beyond ASCII is a letter.
constexpr ClassRange kClasses[] = {
    {0x80, 0xa0, kSpace},         {0xa1, 0xbf, kPunctuation},     {0x60c, 0x61f, kPunctuation},
    {0x964, 0x965, kPunctuation}, {0x2000, 0x200b, kSpace},       {0x2010, 0x2027, kPunctuation},
    {0x2028, 0x202f, kSpace},     {0x2030, 0x205e, kPunctuation}, {0x20a0, 0x2bff, kSign},
    {0x3000, 0x3000, kSpace},     {0x3001, 0x3004, kPunctuation}, {0x3005, 0x30ff, kSign},
    {0x3400, 0x9fff, kSign},      {0xf900, 0xfaff, kSign},        {0xfe00, 0xfe0f, kSpace},
    {0xfeff, 0xfeff, kSpace},     {0xff61, 0xff9f, kSign},        {0x1f000, 0x3ffff, kSign}};

// Every `step`th character from `first` to `last` stands for the one `shift` further on.
struct Folding {
  uint32_t first, last, step;
  int32_t shift;
};

// Latin, Greek, Cyrillic and Armenian capitals, a final sigma, an apostrophe, and full-width ASCII.
constexpr Folding kFoldings[] = {{0xc0, 0xd6, 1, 32},
                                 {0xd8, 0xde, 1, 32},
                                 {0x100, 0x136, 2, 1},
                                 {0x139, 0x147, 2, 1},
                                 {0x14a, 0x176, 2, 1},
                                 {0x179, 0x17d, 2, 1},
                                 {0x391, 0x3ab, 1, 32},
                                 {0x3c2, 0x3c2, 1, 1},
                                 {0x400, 0x40f, 1, 80},
                                 {0x410, 0x42f, 1, 32},
                                 {0x531, 0x556, 1, 48},
                                 {0x1e00, 0x1e94, 2, 1},
                                 {0x1ea0, 0x1efe, 2, 1},
                                 {0x2019, 0x2019, 1, '\'' - 0x2019},
                                 {0xff01, 0xff5e, 1, '!' - 0xff01}};

struct Character {
  uint32_t code;
  Class own;
};

constexpr std::array<Character, 128> kAscii = [] {
  std::array<Character, 128> table{};
  for (uint32_t code = 0; code < table.size(); ++code) {
    const uint32_t lower = code >= 'A' && code <= 'Z' ? code + 32 : code;
    const bool is_letter = (lower >= 'a' && lower <= 'z') || (code >= '0' && code <= '9');
    table[code] = {lower, is_letter ? kLetter : code <= ' ' ? kSpace : kPunctuation};
  }
  return table;
}();

Character classify(uint32_t code) {
  for (const auto& [first, last, step, shift] : kFoldings) {
    if (code < first) break;
    if (code > last || (code - first) % step) continue;
    code += static_cast<uint32_t>(shift);
    break;
  }
  if (code < kAscii.size()) return kAscii[code];
  for (const auto& [first, last, own] : kClasses) {
    if (code <= last) return {code, code >= first ? own : kLetter};
  }
  return {code, kLetter};
}

Character take_character(std::string_view& text) {
  const uint32_t first = static_cast<uint8_t>(text[0]);
  text.remove_prefix(1);
  if (first < 0x80) return kAscii[first];
  int following = first < 0xe0 ? 1 : first < 0xf0 ? 2 : 3;
  uint32_t code = first & 0x3fu >> following;
  for (; following && !text.empty() && (text[0] & 0xc0) == 0x80; --following) {
    code = code << 6 | (text[0] & 0x3f);
    text.remove_prefix(1);
  }
  return classify(code);
}

constexpr uint64_t kMultiplier = 0x9e3779b97f4a7c15;

uint64_t extend(uint64_t hash, uint64_t more) { return (hash + more) * kMultiplier | 1; }
uint32_t finish(uint64_t hash) {
  return static_cast<uint32_t>((hash ^ hash >> 29) * kMultiplier >> 32);
}

}  // namespace

size_t Tokenizer::next(uint32_t* hashes) {
  constexpr size_t kMostForCharacter = 5;
  size_t count = 0;
  uint64_t word = word_, last_word = last_word_, run = run_;
  std::string_view rest = rest_;
  const auto end_word = [&] {
    hashes[count++] = finish(word);
    hashes[count] = finish(extend(last_word * kMultiplier, word));
    count += last_word != 0;
    last_word = word, word = 0;
  };
  while (!has_ended_ && count + kMostForCharacter <= kBatch) {
    has_ended_ = rest.empty();
    const auto [code, own] = has_ended_ ? Character{' ', kSpace} : take_character(rest);
    run = run << 16 | (own == kSpace ? ' ' : code & 0xffff);
    hashes[count] = finish(run);
    count += run >> 48 != 0;
    if (own == kLetter) {
      word = extend(word, code);
      continue;
    }
    if (word) end_word();
    if (own == kSpace) run = ' ';
    if (own == kPunctuation) hashes[count++] = finish(extend(0, code));
    if (own == kSign) word = extend(0, code), end_word();
  }
  word_ = word, last_word_ = last_word, run_ = run, rest_ = rest;
  return count;
}

std::string_view text_of(const Value& value, char (&room)[32]) {
  if (value.type == Value::kText || !value.text.empty()) return value.text;
  const int size = std::snprintf(room, sizeof room, "%.16g", value.number + 0.0);
  std::replace(room, room + size, ',', '.');  // which the host program's locale may ask for
  return {room, static_cast<size_t>(size)};
}

}  // namespace hornbeam
