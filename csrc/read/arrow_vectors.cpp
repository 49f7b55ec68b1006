#include "read/arrow_vectors.hpp"

#include <cstdlib>

#include "read/text.hpp"
#include "read/times.hpp"

namespace hornbeam {
namespace {

// A vector whose values come from a function of the row and some room for text.
template <class Function>
class Computed final : public Vector {
 public:
  Computed(size_t size, Function function) : Vector(size), function_(function) {}

  Value at(size_t row, TextRoom& room) const override { return function_(row, room); }

 private:
  Function function_;
};

template <class Function>
VectorPointer computed(size_t size, Function function) {
  return std::make_shared<Computed<Function>>(size, function);
}

// Arrow's buffers need not be aligned.
template <class Item>
Item load(const void* items, size_t index) {
  Item item;
  std::memcpy(&item, static_cast<const char*>(items) + index * sizeof item, sizeof item);
  return item;
}

Value string_value(const void* buffer, int64_t begin, int64_t size, bool is_binary,
                   TextRoom& room) {
  if (size == 0) return Value::of_text({});
  require_sound(buffer);
  const std::string_view bytes(static_cast<const char*>(buffer) + begin, static_cast<size_t>(size));
  return Value::of_text(is_binary ? escape_stray_bytes(bytes, room.text) : bytes);
}

template <class Offset>
VectorPointer strings_between(const char* offsets, const void* text, size_t size, bool is_binary) {
  const Offset last = size ? load<Offset>(offsets, size) : 0;
  return computed(size, [=](size_t row, TextRoom& room) {
    const Offset begin = load<Offset>(offsets, row), end = load<Offset>(offsets, row + 1);
    require_sound(0 <= begin && begin <= end && end <= last);
    return string_value(text, begin, end - begin, is_binary, room);
  });
}

// Goes by way of the digits, so that strtod rounds once, as Python's float(Decimal) does.
double nearest_double(uint32_t* words, size_t count, int scale) {
  char text[104], *const exponent = text + 84, *first = exponent;
  while (count) {
    uint64_t rest = 0;
    for (size_t index = count; index--;) {
      rest = rest << 32 | words[index];
      words[index] = static_cast<uint32_t>(rest / 1'000'000'000), rest %= 1'000'000'000;
    }
    for (int digit = 0; digit < 9; ++digit, rest /= 10)
      *--first = static_cast<char>('0' + rest % 10);
    while (count && !words[count - 1]) --count;
  }
  *exponent = 'e';
  *std::to_chars(exponent + 1, std::end(text) - 1, -int64_t{scale}).ptr = '\0';
  return std::strtod(first, nullptr);
}

double read_decimal(const char* item, size_t bytes, int scale) {
  uint32_t words[8] = {};
  std::memcpy(words, item, bytes);
  size_t count = bytes / 4;
  const bool is_negative = words[count - 1] >> 31;
  for (size_t index = 0, carry = 1; is_negative && index < count; ++index) {
    words[index] = ~words[index] + static_cast<uint32_t>(carry);
    carry &= words[index] == 0;
  }
  while (count > 1 && !words[count - 1]) --count;
  const double sign = is_negative ? -1 : 1;
  if (count > 2 || words[1] >> 21 || scale < 0 || scale > 22) {
    return sign * nearest_double(words, count, scale);
  }
  // A double holds both numbers exactly, so their quotient is the nearest.
  double divisor = 1;
  while (scale--) divisor *= 10;
  return sign * (words[1] * 0x1p32 + words[0]) / divisor;
}

}  // namespace

VectorPointer make_nulls(size_t size) {
  return computed(size, [](size_t, TextRoom&) { return Value{}; });
}

VectorPointer make_booleans(Bitmap truths, size_t size) {
  return computed(size, [=](size_t row, TextRoom&) { return Value::of_boolean(truths[row]); });
}

VectorPointer make_decimals(const char* items, size_t item_bytes, int scale, size_t size) {
  return computed(size, [=](size_t row, TextRoom&) {
    return Value::of_float(read_decimal(items + row * item_bytes, item_bytes, scale));
  });
}

VectorPointer make_intervals(const char* items, size_t size) {
  return computed(size, [=](size_t row, TextRoom&) {
    const char* item = items + 16 * row;
    // No column takes this text for a duration, so the refusal names the column.
    if (load<int32_t>(item, 0)) return Value::of_text("an interval with months");
    const int64_t ticks = load<int64_t>(item, 1), days = load<int32_t>(item, 1);
    return Value::of_seconds(Value::kDuration,
                             ticks_to_seconds(ticks, kNanosecondsInSecond, days * kSecondsInDay));
  });
}

VectorPointer make_strings(const char* offsets, size_t offset_bytes, const void* text, size_t size,
                           bool is_binary) {
  return offset_bytes == 4 ? strings_between<int32_t>(offsets, text, size, is_binary)
                           : strings_between<int64_t>(offsets, text, size, is_binary);
}

// A view is a length, and then up to 12 bytes of text, or else a prefix, a buffer and an offset.
VectorPointer make_string_views(const char* views, const void* const* buffers, size_t buffer_count,
                                size_t size, bool is_binary) {
  return computed(size, [=](size_t row, TextRoom& room) {
    const char* view = views + 16 * row;
    const int64_t length = load<uint32_t>(view, 0);
    if (length <= 12) return string_value(view, 4, length, is_binary, room);
    const size_t buffer = load<uint32_t>(view, 2);
    const int64_t begin = load<uint32_t>(view, 3);
    require_sound(buffer < buffer_count &&
                  begin + length <= load<int64_t>(buffers[buffer_count], buffer));
    return string_value(buffers[buffer], begin, length, is_binary, room);
  });
}

VectorPointer make_fixed_strings(const char* items, size_t item_bytes, size_t size) {
  return computed(size, [=](size_t row, TextRoom& room) {
    return Value::of_text(escape_stray_bytes({items + row * item_bytes, item_bytes}, room.text));
  });
}

}  // namespace hornbeam
