// The vector types that every kernel is written in, as wide as the instruction set's registers.

constexpr size_t kLanes = kVectorBytes / 8;
typedef double Doubles __attribute__((vector_size(kVectorBytes), may_alias));
typedef uint64_t Bits __attribute__((vector_size(kVectorBytes), may_alias));

// Adding this to a double below 2^51 leaves the nearest integer in the sum's low bits.
constexpr double kRoundingShift = 0x1.8p52;
constexpr uint64_t kRoundingShiftBits = 0x4338000000000000;

template <class Value>
[[gnu::always_inline]] inline Value load(const void* address) {
  Value value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

template <class Value>
[[gnu::always_inline]] inline void store(void* address, Value value) {
  std::memcpy(address, &value, sizeof value);
}
