#include "runtime/container.hpp"

#include <algorithm>
#include <array>

#include "support/numbers.hpp"

namespace hornbeam {
namespace {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "items are copied as the file has them");

constexpr std::string_view kMagic = "\x89HBM\r\n\x1a\n";
constexpr uint32_t kFormatVersion = 2;
constexpr size_t kHeaderBytes = 24, kNameBytes = 30, kEntryBytes = 40, kChecksumBytes = 4;
constexpr size_t kItemBytes[] = {1, 4, 4, 8, 8, 4};

template <class T>
T number_at(std::string_view content, size_t offset) {
  T number;
  std::memcpy(&number, content.data() + offset, sizeof number);
  return number;
}

// Table k gives the remainder of a byte that k zero bytes follow, so a step takes many bytes.
constexpr size_t kBytesPerStep = 16;
constexpr auto kRemainders = [] {
  std::array<std::array<uint32_t, 256>, kBytesPerStep> tables{};
  for (uint32_t byte = 0; byte < 256; ++byte) {
    uint32_t remainder = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) remainder = remainder >> 1 ^ (remainder & 1) * 0xedb88320;
      table[byte] = remainder;
    }
  }
  return tables;
}();

void require(bool condition, const std::string& problem) {
  if (!condition) throw std::invalid_argument(problem);
}

void check_envelope(std::string_view content) {
  const std::string size = std::to_string(content.size());
  require(content.size() >= kHeaderBytes + kChecksumBytes,
          "the model file is truncated: it has only " + size + " bytes");
  require(starts_as_model(content),
          "this is not one of hornbeam's model files, or it is damaged; `hornbeam convert` makes "
          "one from a model of XGBoost, LightGBM or CatBoost");
  require(content.substr(0, kMagic.size()) == kMagic,
          "the model file is damaged or was altered, perhaps by a change of line ends");
  const auto declared = number_at<uint64_t>(content, 16);
  require(declared == content.size(), "the model file is truncated or damaged: it has " + size +
                                          " bytes, not " + std::to_string(declared));
  const size_t end = content.size() - kChecksumBytes;
  require(number_at<uint32_t>(content, end) == crc32(content.substr(0, end)),
          "the model file is damaged: its checksum does not match");
  const auto version = number_at<uint32_t>(content, 8);
  require(version >= 1 && version <= kFormatVersion,
          "the model file has format version " + std::to_string(version) +
              ", and this release reads up to " + std::to_string(kFormatVersion) +
              "; upgrade hornbeam");
}

// Names go into messages, so any byte that is not plain text becomes a question mark.
std::string printable_name(std::string_view padded) {
  std::string name(padded.substr(0, padded.find_last_not_of('\0') + 1));
  std::replace_if(name.begin(), name.end(), [](char c) { return c < ' ' || c > '~'; }, '?');
  return name;
}

NamedArray take_array(std::string_view& rest) {
  if (rest.size() < kEntryBytes) refuse_model("it has fewer arrays than it says");
  const std::string name = printable_name(rest.substr(0, kNameBytes));
  const auto type = number_at<uint8_t>(rest, kNameBytes);
  const bool is_optional = rest[kNameBytes + 1] != 0;
  const auto count = number_at<uint64_t>(rest, kNameBytes + 2);
  rest.remove_prefix(kEntryBytes);
  if (type >= std::size(kItemBytes) || count > rest.size() / 8 * 8 / kItemBytes[type]) {
    refuse_model("the array '" + name + "' is malformed");
  }
  const auto items = static_cast<size_t>(count);
  const std::string_view bytes = rest.substr(0, items * kItemBytes[type]);
  rest.remove_prefix(round_up(bytes.size(), 8));
  return {name, static_cast<ItemType>(type), is_optional, items, bytes};
}

}  // namespace

bool starts_as_model(std::string_view content) {
  return content.substr(0, 4) == kMagic.substr(0, 4);
}

uint32_t crc32(std::string_view bytes) {
  uint32_t remainder = UINT32_MAX;
  for (; bytes.size() >= kBytesPerStep; bytes.remove_prefix(kBytesPerStep)) {
    uint32_t next = 0;
    for (size_t i = 0; i < kBytesPerStep; ++i) {
      const uint32_t carried = i < 4 ? remainder >> 8 * i : 0;
      next ^= kRemainders[kBytesPerStep - 1 - i][(static_cast<uint8_t>(bytes[i]) ^ carried) & 255];
    }
    remainder = next;
  }
  for (const char byte : bytes) {
    remainder = remainder >> 8 ^ kRemainders[0][(static_cast<uint8_t>(byte) ^ remainder) & 255];
  }
  return ~remainder;
}

std::vector<NamedArray> unpack(std::string_view content) {
  check_envelope(content);
  auto rest = content.substr(kHeaderBytes, content.size() - kHeaderBytes - kChecksumBytes);
  std::vector<NamedArray> arrays;
  std::set<std::string> names;
  for (auto count = number_at<uint32_t>(content, 12); count > 0; --count) {
    const std::string& name = arrays.emplace_back(take_array(rest)).name;
    if (!names.insert(name).second) refuse_model("it has the array '" + name + "' twice");
  }
  if (!rest.empty()) refuse_model("its arrays do not fill it");
  return arrays;
}

}  // namespace hornbeam
