#include "read/label_index.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <tuple>

#include "support/numbers.hpp"

namespace hornbeam {
namespace {

uint32_t slot_hash(std::string_view text) {
  constexpr uint64_t kOdd = 0x9e3779b97f4a7c15;
  uint64_t hash = text.size(), word;
  for (; text.size() >= sizeof word; text.remove_prefix(sizeof word)) {
    std::memcpy(&word, text.data(), sizeof word);
    hash = (hash ^ word) * kOdd;
    hash ^= hash >> 32;
  }
  word = 0;
  for (const char byte : text) word = word << 8 | static_cast<unsigned char>(byte);
  hash = (hash ^ word) * kOdd;
  return static_cast<uint32_t>((hash ^ hash >> 32) * kOdd >> 32);
}

bool comes_before(const TextIndex::Entry& a, const TextIndex::Entry& b) {
  return a.hash != b.hash ? a.hash < b.hash : a.text < b.text;
}

bool is_fraction(double number) { return std::isfinite(number) && number != std::floor(number); }

}  // namespace

TextIndex::TextIndex(std::vector<Entry> entries) : entries_(std::move(entries)) {
  if (entries_.empty()) return;
  for (Entry& entry : entries_) entry.hash = slot_hash(entry.text);
  std::stable_sort(entries_.begin(), entries_.end(), comes_before);
  const int bits = std::min(bit_width(entries_.size()) + 1, 28);
  shift_ = 32 - bits;
  bucket_starts_.resize((size_t{1} << bits) + 1);
  for (const Entry& entry : entries_) ++bucket_starts_[(entry.hash >> shift_) + 1];
  std::partial_sum(bucket_starts_.begin(), bucket_starts_.end(), bucket_starts_.begin());
}

Found TextIndex::find(std::string_view text) const {
  if (entries_.empty()) return {};
  const Entry wanted{text, 0, slot_hash(text)};
  const uint32_t* bucket = &bucket_starts_[wanted.hash >> shift_];
  const Entry *first = entries_.data() + bucket[0], *end = entries_.data() + bucket[1];
  if (end - first > 1) first = std::lower_bound(first, end, wanted, comes_before);
  const auto matches = [&](const Entry* at) {
    return at < end && at->hash == wanted.hash && at->text == text;
  };
  if (!matches(first)) return {};
  return {size_t{1} + matches(first + 1), first->code};
}

NumberIndex::NumberIndex(std::vector<Entry> entries) : entries_(std::move(entries)) {
  std::sort(entries_.begin(), entries_.end(), [](const Entry& a, const Entry& b) {
    return std::tie(a.number, a.code) < std::tie(b.number, b.code);
  });
}

Found NumberIndex::find(double number) const {
  const auto first = std::partition_point(entries_.begin(), entries_.end(),
                                          [&](const Entry& each) { return each.number < number; });
  const auto matches = [&](auto at) { return at != entries_.end() && at->number == number; };
  if (matches(first)) return {size_t{1} + matches(first + 1), first->code};
  return is_fraction(number) ? find_narrowed(number) : Found{};
}

Found NumberIndex::find_narrowed(double number) const {
  const auto narrowed = static_cast<float>(number);
  const auto narrow = [](const Entry& entry) { return static_cast<float>(entry.number); };
  auto at = std::partition_point(entries_.begin(), entries_.end(),
                                 [&](const Entry& each) { return narrow(each) <= narrowed; });
  while (at != entries_.begin() && narrow(*--at) == narrowed) {
    if (!is_fraction(at->number)) continue;
    return narrowed == number || narrowed == at->number ? Found{1, at->code} : Found{};
  }
  return {};
}

}  // namespace hornbeam
