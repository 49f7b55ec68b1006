// The model file's outer layer: a header, named typed arrays and a checksum.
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

struct StoredArray {
  std::string name;
  ItemType type;
  bool is_optional;
  size_t count;
  std::string_view bytes;  // within the file's content, and perhaps unaligned
};

// Throws std::invalid_argument unless `content` is a whole file of a version that this release
// reads.
std::vector<StoredArray> unpack(std::string_view content);

// Hands out arrays after checking their type and size, and notes which it gave.
class ArrayReader {
 public:
  static constexpr size_t kAnySize = SIZE_MAX;

  explicit ArrayReader(std::string_view content);

  bool has(const std::string& name) const { return arrays_.count(name) != 0; }

  template <class T>
  std::vector<T> read(const std::string& name, size_t size = kAnySize) {
    const StoredArray& array = find(name, type_of(T{}), size);
    std::vector<T> items(array.count);
    if (array.count) std::memcpy(items.data(), array.bytes.data(), array.bytes.size());
    return items;
  }

  std::string_view read_text(const std::string& name, size_t size = kAnySize) {
    return find(name, ItemType::kUint8, size).bytes;
  }

  // An array that nothing has read, and that is not optional, comes from a newer release.
  void require_all_known() const;

 private:
  static ItemType type_of(uint8_t) { return ItemType::kUint8; }
  static ItemType type_of(int32_t) { return ItemType::kInt32; }
  static ItemType type_of(uint32_t) { return ItemType::kUint32; }
  static ItemType type_of(uint64_t) { return ItemType::kUint64; }
  static ItemType type_of(double) { return ItemType::kFloat64; }
  static ItemType type_of(float) { return ItemType::kFloat32; }

  const StoredArray& find(const std::string& name, ItemType type, size_t size);

  std::map<std::string, StoredArray> arrays_;
  std::set<std::string> used_;
};

[[noreturn]] inline void refuse_model(const std::string& problem) {
  throw std::invalid_argument("invalid model: " + problem);
}

}  // namespace hornbeam
