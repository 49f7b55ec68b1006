#include "read/arrow.hpp"

#include <algorithm>
#include <array>

#include "read/arrow_vectors.hpp"
#include "read/times.hpp"

namespace hornbeam {
namespace {

// Arrow lets no dictionary be another's values directly, but a damaged schema could loop.
constexpr int kMostDictionaries = 2;

// Some rows of an array, counted from the start of its buffers.
struct Slice {
  const ArrowArray& array;
  size_t first, size;

  // Only an array with no rows may lack a buffer.
  const char* buffer(int64_t index) const {
    require_sound(index < array.n_buffers && array.buffers && (array.buffers[index] || !size));
    return static_cast<const char*>(array.buffers[index]);
  }
  const char* items(size_t item_bytes) const {
    return size ? buffer(1) + first * item_bytes : nullptr;
  }
};

bool starts_with(std::string_view text, std::string_view start) {
  return text.substr(0, start.size()) == start;
}

// Takes an integer from a format's parameters, and the comma after it.
std::optional<int> take_parameter(std::string_view& text) {
  int number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc()) return std::nullopt;
  text.remove_prefix(std::min(static_cast<size_t>(end - text.data()) + 1, text.size()));
  return number;
}

VectorPointer view_numbers(char kind, size_t bytes, const Slice& slice, Meaning meaning = {}) {
  const auto stride = static_cast<ptrdiff_t>(bytes);
  return make_numbers(kind, bytes, slice.items(bytes), stride, slice.size, meaning);
}

VectorPointer view_times(std::string_view format, const Slice& slice) {
  if (format == "tdD")
    return view_numbers('i', 4, slice, {Value::kTime, Zone::kNone, 1, kSecondsInDay});
  if (format == "tin") return make_intervals(slice.items(16), slice.size);
  if (format == "tdm") return view_numbers('i', 8, slice, {Value::kTime, Zone::kNone, 1000});
  const size_t unit = format.size() < 3 ? format.npos : std::string_view("smun").find(format[2]);
  if (unit == format.npos) return nullptr;
  const int64_t per_second = std::array<int64_t, 4>{1, 1000, 1'000'000, kNanosecondsInSecond}[unit];
  if (format[1] == 'D') return view_numbers('i', 8, slice, {Value::kDuration, {}, per_second});
  if (format[1] != 's' || format.size() < 4) return nullptr;
  return view_numbers('i', 8, slice, {Value::kTime, zone_named(format.substr(4)), per_second});
}

VectorPointer view_decimals(std::string_view parameters, const Slice& slice) {
  take_parameter(parameters);  // the precision
  const std::optional<int> scale = take_parameter(parameters);
  const int bits = take_parameter(parameters).value_or(128);
  if (!scale || (bits != 32 && bits != 64 && bits != 128 && bits != 256)) return nullptr;
  const auto bytes = static_cast<size_t>(bits / 8);
  return make_decimals(slice.items(bytes), bytes, *scale, slice.size);
}

VectorPointer view_strings(std::string_view format, const Slice& slice) {
  const bool is_binary = (format.back() | 0x20) == 'z';
  if (format.size() == 1) {
    const size_t bytes = format[0] >= 'a' ? 4 : 8;
    require_sound(!slice.size || (slice.array.n_buffers == 3 && slice.array.buffers));
    const void* text = slice.size ? slice.array.buffers[2] : nullptr;
    return make_strings(slice.items(bytes), bytes, text, slice.size, is_binary);
  }
  // After the views come the buffers of text, and last a buffer of those buffers' sizes.
  require_sound(!slice.size || (slice.array.n_buffers >= 3 && slice.array.buffers));
  const size_t count = slice.size ? static_cast<size_t>(slice.array.n_buffers) - 3 : 0;
  const void* const* buffers = count ? slice.array.buffers + 2 : nullptr;
  require_sound(!count || buffers[count]);
  return make_string_views(slice.items(16), buffers, count, slice.size, is_binary);
}

// Returns null for a format that cannot be read. The gaps are left to the caller.
VectorPointer view_values(std::string_view format, const Slice& slice) {
  constexpr std::string_view kNumbers = "csilCSIL-efg";  // by kind, and then by size
  if (format.size() == 1 && format[0] != '-') {
    if (const size_t at = kNumbers.find(format[0]); at != kNumbers.npos) {
      return view_numbers("iuf" [at / 4], size_t { 1 } << at % 4, slice);
    }
  }
  for (const std::string_view strings : {"u", "U", "z", "Z", "vu", "vz"}) {
    if (format == strings) return view_strings(format, slice);
  }
  if (format == "n") return make_nulls(slice.size);
  if (format == "b") {
    return make_booleans({reinterpret_cast<const uint8_t*>(slice.items(0)), slice.first},
                         slice.size);
  }
  if (starts_with(format, "t")) return view_times(format, slice);
  if (starts_with(format, "d:")) return view_decimals(format.substr(2), slice);
  if (!starts_with(format, "w:")) return nullptr;
  format.remove_prefix(2);
  const int width = take_parameter(format).value_or(0);
  // polars exports Python's objects as their addresses, with nothing else to tell them by.
  if (width <= 0 || width == sizeof(void*)) return nullptr;
  const auto bytes = static_cast<size_t>(width);
  return make_fixed_strings(slice.items(bytes), bytes, slice.size);
}

// The metadata is a count, and then each key and value after its length.
bool is_extension(const ArrowSchema& type) {
  const char* next = type.metadata;
  const auto take_length = [&] {
    int32_t length;
    std::memcpy(&length, next, sizeof length);
    next += sizeof length;
    return static_cast<size_t>(std::max(length, 0));
  };
  for (size_t count = next ? take_length() : 0; count; --count) {
    const size_t key_size = take_length();
    if (std::string_view(next, key_size) == "ARROW:extension:name") return true;
    next += key_size;
    const size_t value_size = take_length();
    next += value_size;
  }
  return false;
}

bool can_read(const ArrowSchema& type, int depth) {
  if (!type.format || is_extension(type) || depth > kMostDictionaries) return false;
  const std::string_view format = type.format;
  if (!type.dictionary) return view_values(format, {ArrowArray{}, 0, 0}) != nullptr;
  return format.size() == 1 && format.find_first_of("csilCSIL") == 0 &&
         can_read(*type.dictionary, depth + 1);
}

// Checks that an array has the rows from `skipped` on, and finds them in its buffers.
Slice slice_of(const ArrowArray& array, int64_t skipped, int64_t size) {
  constexpr auto kMost = static_cast<int64_t>(std::min<uint64_t>(SIZE_MAX / 64, INT64_MAX / 4));
  require_sound(size >= 0 && array.offset >= 0 && array.offset < kMost && array.length >= 0 &&
                array.length < kMost && skipped <= array.length - size);
  return {array, static_cast<size_t>(array.offset + skipped), static_cast<size_t>(size)};
}

VectorPointer with_gaps(VectorPointer values, const Slice& slice) {
  const ArrowArray& array = slice.array;
  if (!array.null_count || array.n_buffers < 1 || !array.buffers || !array.buffers[0])
    return values;
  return make_masked(std::move(values),
                     {static_cast<const uint8_t*>(array.buffers[0]), slice.first});
}

VectorPointer view_slice(const ArrowSchema& type, const Slice& slice) {
  VectorPointer values = with_gaps(view_values(type.format, slice), slice);
  if (!type.dictionary) return values;
  require_sound(slice.array.dictionary);
  return make_dictionary(std::move(values), view_arrow(*type.dictionary, *slice.array.dictionary));
}

}  // namespace

bool can_read(const ArrowSchema& type) { return can_read(type, 0); }

VectorPointer view_arrow(const ArrowSchema& type, const ArrowArray& array) {
  return view_slice(type, slice_of(array, 0, array.length));
}

bool is_record_batch(const ArrowSchema& type) {
  return type.format && std::string_view(type.format) == "+s";
}

std::vector<ColumnName> column_names(const ArrowSchema& type) {
  std::vector<ColumnName> names;
  for (int64_t position = 0; position < type.n_children; ++position) {
    require_sound(type.children && type.children[position]);
    const char* name = type.children[position]->name;
    names.push_back({name ? name : ""});
  }
  return names;
}

size_t checked_rows(const ArrowSchema& type, const ArrowArray& batch) {
  if (!type.release || !batch.release)
    throw std::invalid_argument("the Arrow data has been released");
  if (!is_record_batch(type)) {
    throw std::invalid_argument("the Arrow data must be a record batch, whose type is a struct");
  }
  require_sound(batch.n_children == type.n_children && (batch.children || !batch.n_children));
  return slice_of(batch, 0, batch.length).size;
}

VectorPointer view_column(const ArrowSchema& type, const ArrowArray& batch, size_t position) {
  require_sound(batch.children[position]);
  const Slice own = slice_of(*batch.children[position], batch.offset, batch.length);
  return with_gaps(view_slice(*type.children[position], own), slice_of(batch, 0, batch.length));
}

}  // namespace hornbeam
