// Named, typed arrays: the form in which a model comes from its file, or from Python.
#pragma once

#include <cstdint>
#include <cstring>
#include <map>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace hornbeam {

// The file stores these numbers.
enum class ItemType : uint8_t { kUint8, kInt32, kUint32, kUint64, kFloat64, kFloat32 };

constexpr ItemType item_type_of(uint8_t) { return ItemType::kUint8; }
constexpr ItemType item_type_of(int32_t) { return ItemType::kInt32; }
constexpr ItemType item_type_of(uint32_t) { return ItemType::kUint32; }
constexpr ItemType item_type_of(uint64_t) { return ItemType::kUint64; }
constexpr ItemType item_type_of(double) { return ItemType::kFloat64; }
constexpr ItemType item_type_of(float) { return ItemType::kFloat32; }

// A view of an array whose memory someone else owns.
struct NamedArray {
  std::string name;
  ItemType type;
  bool is_optional;
  size_t count;
  std::string_view bytes;  // perhaps unaligned
};

// Hands out arrays after checking their type and size, and notes which it gave.
class ArrayReader {
 public:
  static constexpr size_t kAnySize = SIZE_MAX;

  explicit ArrayReader(const std::vector<NamedArray>& arrays);

  bool has(const std::string& name) const { return arrays_.count(name) != 0; }

  const NamedArray& view(const std::string& name, ItemType type, size_t size = kAnySize);

  template <class T>
  std::vector<T> read(const std::string& name, size_t size = kAnySize) {
    const NamedArray& array = view(name, item_type_of(T{}), size);
    std::vector<T> items(array.count);
    if (array.count) std::memcpy(items.data(), array.bytes.data(), array.bytes.size());
    return items;
  }

  std::string_view read_text(const std::string& name) { return view(name, ItemType::kUint8).bytes; }

  // Refuses any array that is unread and not optional, since it comes from a newer release.
  void require_all_known() const;

 private:
  std::map<std::string, NamedArray> arrays_;
  std::set<std::string> used_;
};

[[noreturn]] inline void refuse_model(const std::string& problem) {
  throw std::invalid_argument("invalid model: " + problem);
}

inline void require_model(bool condition, const char* problem) {
  if (!condition) refuse_model(problem);
}

inline void require_lengths(bool agree) {
  require_model(agree, "the lengths of its arrays do not agree");
}

}  // namespace hornbeam
