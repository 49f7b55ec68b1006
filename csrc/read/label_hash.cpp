// The algorithm is version 1.0 of CityHash, by Geoff Pike and Jyrki Alakuijala. Later ones differ.
#include "read/label_hash.hpp"

#include <cmath>

namespace hornbeam {
namespace {

constexpr uint64_t kPrimes[] = {0xc3a5c85c97cb3127, 0xb492b66fbe98f273, 0x9ae16a3b2f90404f,
                                0xc949d7c7509e6557};

struct Bytes {
  std::string_view text;

  // A negative position counts from the end.
  template <class Word = uint64_t>
  uint64_t at(ptrdiff_t position) const {
    Word word;
    std::memcpy(&word, text.data() + (position < 0 ? size() + position : position), sizeof word);
    return word;
  }
  ptrdiff_t size() const { return static_cast<ptrdiff_t>(text.size()); }
};

struct Pair {
  uint64_t first, second;
};

uint64_t turn(uint64_t word, uint64_t bits) { return word >> bits | word << (64 - bits); }
uint64_t fold(uint64_t word) { return word ^ word >> 47; }

uint64_t join(uint64_t low, uint64_t high) {
  constexpr uint64_t kFactor = 0x9ddfea08eb382d69;
  return fold((fold((low ^ high) * kFactor) ^ high) * kFactor) * kFactor;
}

uint64_t hash_up_to_32(Bytes bytes) {
  const uint64_t size = bytes.text.size();
  if (size == 0) return kPrimes[2];
  if (size < 4) {
    const uint64_t front = bytes.at<uint8_t>(0) | bytes.at<uint8_t>(bytes.size() / 2) << 8;
    return fold(front * kPrimes[2] ^ (size + 4 * bytes.at<uint8_t>(-1)) * kPrimes[3]) * kPrimes[2];
  }
  if (size <= 8) return join(size + 8 * bytes.at<uint32_t>(0), bytes.at<uint32_t>(-4));
  if (size <= 16) return bytes.at(-8) ^ join(bytes.at(0), turn(bytes.at(-8) + size, size));
  const uint64_t head = bytes.at(0) * kPrimes[1], tail = bytes.at(-8) * kPrimes[2];
  return join(bytes.at(-16) * kPrimes[0] + turn(head - bytes.at(8), 43) + turn(tail, 30),
              size + head - tail + turn(bytes.at(8) ^ kPrimes[3], 20));
}

uint64_t hash_up_to_64(Bytes bytes) {
  const auto half = [&](uint64_t seed, ptrdiff_t from, uint64_t last) {
    const uint64_t two = seed + bytes.at(from), three = two + bytes.at(from + 8);
    return Pair{three + last,
                turn(seed + last, 52) + turn(seed, 37) + turn(two, 7) + turn(three, 31)};
  };
  const uint64_t seed = bytes.at(0) + (bytes.text.size() + bytes.at(-16)) * kPrimes[0];
  const Pair front = half(seed, 8, bytes.at(24));
  const Pair back = half(bytes.at(16) + bytes.at(-32), -24, bytes.at(-8));
  const uint64_t crossed =
      (front.first + back.second) * kPrimes[2] + (back.first + front.second) * kPrimes[0];
  return fold(fold(crossed) * kPrimes[0] + front.second) * kPrimes[2];
}

// Stirs 32 bytes into a pair of seeds.
Pair stir(Bytes bytes, ptrdiff_t from, Pair seeds) {
  const uint64_t one = seeds.first + bytes.at(from), last = bytes.at(from + 24);
  const uint64_t three = one + bytes.at(from + 8) + bytes.at(from + 16);
  return {three + last, one + turn(three, 44) + turn(seeds.second + one + last, 21)};
}

uint64_t hash_long(Bytes bytes) {
  const uint64_t size = bytes.text.size(), seed = bytes.at(-16) ^ kPrimes[1];
  Pair front = stir(bytes, -64, {size, seed});
  Pair back = stir(bytes, -32, {size * kPrimes[1], kPrimes[0]});
  uint64_t carried = (bytes.at(-56) ^ kPrimes[0]) + fold(front.second) * kPrimes[1];
  Pair state{turn(carried + bytes.at(0), 39) * kPrimes[1], turn(seed, 33) * kPrimes[1]};
  for (ptrdiff_t from = 0; from + 64 < bytes.size(); from += 64) {
    const uint64_t sum = state.first + state.second + front.first + bytes.at(from + 16);
    const uint64_t next = turn(sum, 37) * kPrimes[1] ^ back.second;
    state = {
        turn(carried ^ back.first, 33),
        turn(state.second + front.second + bytes.at(from + 48), 42) * kPrimes[1] ^ front.first};
    front = stir(bytes, from, {front.second * kPrimes[1], next + back.first});
    back = stir(bytes, from + 32, {state.first + back.second, state.second});
    carried = next;
  }
  return join(join(front.first, back.first) + fold(state.second) * kPrimes[1] + carried,
              join(front.second, back.second) + state.first);
}

double hash_of(std::string_view text) {
  const auto hash = text.size() <= 32   ? hash_up_to_32
                    : text.size() <= 64 ? hash_up_to_64
                                        : hash_long;
  return bit_cast<int32_t>(static_cast<uint32_t>(hash({text})));
}

}  // namespace

std::optional<double> label_hash(const Value& value) {
  if (value.type == Value::kText || !value.text.empty()) return hash_of(value.text);
  const bool is_whole =
      std::abs(value.number) < kExactIntegers && std::trunc(value.number) == value.number;
  if (!value.is_number() || !is_whole) return std::nullopt;
  char digits[24];
  const char* end =
      std::to_chars(digits, digits + sizeof digits, static_cast<int64_t>(value.number)).ptr;
  return hash_of({digits, static_cast<size_t>(end - digits)});
}

}  // namespace hornbeam
