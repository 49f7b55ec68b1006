#include "read/vector.hpp"

#include <algorithm>
#include <cmath>

#include "read/times.hpp"

namespace hornbeam {
namespace {

struct Half {
  uint16_t bits;

  explicit operator double() const {
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    const double size = exponent == 31 ? (fraction ? kNan : kInfinity)
                        : exponent     ? std::ldexp(fraction + 1024, exponent - 25)
                                       : std::ldexp(fraction, -24);
    return bits >> 15 ? -size : size;
  }
};

template <class Number>
class Numbers final : public Vector {
 public:
  Numbers(const void* data, ptrdiff_t stride, size_t size, Meaning meaning,
          std::optional<NumberType> core_type)
      : Vector(size),
        data_(static_cast<const char*>(data)),
        stride_(stride),
        meaning_(meaning),
        core_type_(core_type) {}

  Value at(size_t row, TextRoom& room) const override {
    const Number number = load(row);
    if (!is_plain()) return Value::of_seconds(meaning_.type, seconds_of(number), meaning_.zone);
    if constexpr (std::is_integral_v<Number>) {
      if (meaning_.type == Value::kBoolean) return Value::of_boolean(number != 0);
      return Value::of_integer(number, room);
    } else {
      return Value::of_float(static_cast<double>(number));
    }
  }

  bool copy_numbers(Stretch rows) const override {
    for (size_t index = 0; is_plain() && index < rows.count; ++index) {
      rows[index] = static_cast<double>(load(rows.begin + index));
    }
    return is_plain();
  }

  // Labels repeat, so a long run remembers the features of recent numbers.
  void read(ColumnReader& reader, Stretch rows) const override {
    constexpr size_t kRemembered = 256;
    if (reader.takes_numbers() || !is_plain() || rows.count < kRemembered)
      return Vector::read(reader, rows);
    std::pair<double, double> recent[kRemembered];
    std::fill_n(recent, kRemembered, std::pair(kNan, kNan));
    TextRoom room;
    for (size_t index = 0, row = rows.begin; index < rows.count; ++index, ++row) {
      const auto number = static_cast<double>(load(row));
      // Adding this leaves a small whole number in the lowest bits.
      auto& [key, feature] = recent[bit_cast<uint64_t>(number + 0x1.8p52) % kRemembered];
      if (key != number) {
        feature = reader.read(at(row, room));
        key = std::abs(number) < kExactIntegers ? number : kNan;
      }
      rows[index] = feature;
    }
  }

  std::optional<Column> view() const override {
    if (!is_plain() || !core_type_) return std::nullopt;
    return Column{data_, stride_, *core_type_};
  }

 private:
  bool is_plain() const { return meaning_.type < Value::kTime; }

  Number load(size_t row) const {
    Number number;
    std::memcpy(&number, data_ + static_cast<ptrdiff_t>(row) * stride_, sizeof number);
    return number;
  }

  double seconds_of(Number number) const {
    if constexpr (std::is_integral_v<Number>) {
      const auto ticks = static_cast<int64_t>(number);
      if (ticks == INT64_MIN) return kNan;
      return ticks_to_seconds(ticks, meaning_.ticks_per_second) *
             static_cast<double>(meaning_.seconds_per_tick);
    } else {
      return static_cast<double>(number);
    }
  }

  const char* data_;
  ptrdiff_t stride_;
  Meaning meaning_;
  std::optional<NumberType> core_type_;
};

class Masked final : public Vector {
 public:
  Masked(VectorPointer values, Bitmap is_present)
      : Vector(values->size()), values_(std::move(values)), is_present_(is_present) {}

  // What lies under a gap may be anything, and is not looked at.
  Value at(size_t row, TextRoom& room) const override {
    return is_present_[row] ? values_->at(row, room) : Value{};
  }

  bool copy_numbers(Stretch rows) const override {
    if (!values_->copy_numbers(rows)) return false;
    for (size_t index = 0; index < rows.count; ++index) {
      if (!is_present_[rows.begin + index]) rows[index] = kNan;
    }
    return true;
  }

 private:
  VectorPointer values_;
  Bitmap is_present_;
};

class Dictionary final : public Vector {
 public:
  Dictionary(VectorPointer codes, VectorPointer values)
      : Vector(codes->size()), codes_(std::move(codes)), values_(std::move(values)) {}

  Value at(size_t row, TextRoom& room) const override {
    const std::optional<size_t> entry = entry_of(codes_->at(row, room).number);
    return entry ? values_->at(*entry, room) : Value{};
  }

  // Reads each entry once, and only if a row has it.
  void read(ColumnReader& reader, Stretch rows) const override {
    if (reader.schema[reader.column].coding == Coding::kCodesOnly) require_codes(reader);
    if (values_->size() / 4 > rows.count || !codes_->copy_numbers(rows)) {
      return Vector::read(reader, rows);
    }
    std::vector<std::optional<double>> features(values_->size());
    TextRoom room;
    for (size_t index = 0; index < rows.count; ++index) {
      const std::optional<size_t> entry = entry_of(rows[index]);
      if (entry && !features[*entry]) features[*entry] = reader.read(values_->at(*entry, room));
      rows[index] = entry ? *features[*entry] : kNan;
    }
  }

 private:
  // The model's own library would score the codes. Labels that are numbers would pass for those.
  void require_codes(const ColumnReader& reader) const {
    TextRoom room;
    for (size_t entry = 0; entry < values_->size(); ++entry) {
      const Value label = values_->at(entry, room);
      if (label.number != static_cast<double>(entry)) reader.schema.refuse(reader.column, label);
    }
  }

  std::optional<size_t> entry_of(double code) const {
    if (code >= 0 && code < static_cast<double>(values_->size())) return static_cast<size_t>(code);
    if (code == -1 || code != code) return std::nullopt;
    throw std::invalid_argument("a category's code lies outside its dictionary");
  }

  VectorPointer codes_, values_;
};

class Chunked final : public Vector {
 public:
  Chunked(std::vector<VectorPointer> chunks, std::vector<size_t> starts)
      : Vector(starts.back()), chunks_(std::move(chunks)), starts_(std::move(starts)) {}

  Value at(size_t row, TextRoom& room) const override {
    const size_t chunk = chunk_of(row);
    return chunks_[chunk]->at(row - starts_[chunk], room);
  }

  void read(ColumnReader& reader, Stretch rows) const override {
    for_each_part(rows, [&](const Vector& chunk, Stretch part) { chunk.read(reader, part); });
  }

  bool copy_numbers(Stretch rows) const override {
    bool are_numbers = true;
    for_each_part(rows,
                  [&](auto& chunk, Stretch part) { are_numbers &= chunk.copy_numbers(part); });
    return are_numbers;
  }

 private:
  size_t chunk_of(size_t row) const {
    const auto after = std::upper_bound(starts_.begin(), starts_.end(), row);
    return static_cast<size_t>(after - starts_.begin()) - 1;
  }

  template <class Work>
  void for_each_part(Stretch rows, const Work& work) const {
    for (size_t done = 0; done < rows.count;) {
      const size_t row = rows.begin + done, chunk = chunk_of(row);
      const size_t count = std::min(rows.count - done, starts_[chunk + 1] - row);
      work(*chunks_[chunk], Stretch{row - starts_[chunk], count, &rows[done], rows.stride});
      done += count;
    }
  }

  std::vector<VectorPointer> chunks_;
  std::vector<size_t> starts_;  // of each chunk, and then the end
};

}  // namespace

void Vector::read(ColumnReader& reader, Stretch rows) const {
  if (reader.takes_numbers() && copy_numbers(rows)) return;
  TextRoom room;
  for (size_t index = 0; index < rows.count; ++index) {
    rows[index] = reader.read(at(rows.begin + index, room));
  }
}

bool read_numbers(const Vector& vector, Stretch rows) {
  if (vector.copy_numbers(rows)) return true;
  TextRoom room;
  for (size_t index = 0; index < rows.count; ++index) {
    const Value value = vector.at(rows.begin + index, room);
    if (!value.is_number() && value.type != Value::kMissing) return false;
    rows[index] = value.number;
  }
  return true;
}

VectorPointer make_numbers(char kind, size_t item_bytes, const void* data, ptrdiff_t stride,
                           size_t size, Meaning meaning) {
  const auto make = [&](auto number, std::optional<NumberType> core_type = {}) -> VectorPointer {
    return std::make_shared<Numbers<decltype(number)>>(data, stride, size, meaning, core_type);
  };
  if (kind == 'f' && item_bytes == 8) return make(double{}, NumberType::kFloat64);
  if (kind == 'f' && item_bytes == 4) return make(float{}, NumberType::kFloat32);
  if (kind == 'f' && item_bytes == 2) return make(Half{});
  if (kind == 'i' && item_bytes == 8) return make(int64_t{}, NumberType::kInt64);
  if (kind == 'i' && item_bytes == 4) return make(int32_t{}, NumberType::kInt32);
  if (kind == 'i' && item_bytes == 2) return make(int16_t{}, NumberType::kInt16);
  if (kind == 'i' && item_bytes == 1) return make(int8_t{}, NumberType::kInt8);
  if (kind == 'u' && item_bytes == 8) return make(uint64_t{});
  if (kind == 'u' && item_bytes == 4) return make(uint32_t{});
  if (kind == 'u' && item_bytes == 2) return make(uint16_t{});
  if (kind == 'u' && item_bytes == 1) return make(uint8_t{}, NumberType::kUint8);
  return nullptr;
}

VectorPointer make_masked(VectorPointer values, Bitmap is_present) {
  return std::make_shared<Masked>(std::move(values), is_present);
}

VectorPointer make_dictionary(VectorPointer codes, VectorPointer values) {
  return std::make_shared<Dictionary>(std::move(codes), std::move(values));
}

VectorPointer make_chunked(std::vector<VectorPointer> chunks) {
  if (chunks.size() == 1) return chunks[0];
  std::vector<size_t> starts{0};
  for (const VectorPointer& chunk : chunks) starts.push_back(starts.back() + chunk->size());
  return std::make_shared<Chunked>(std::move(chunks), std::move(starts));
}

}  // namespace hornbeam
