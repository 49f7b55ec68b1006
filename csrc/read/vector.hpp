// A column of values in any layout, and reading it through a schema.
#pragma once

#include <optional>

#include "read/schema.hpp"
#include "support/table.hpp"

namespace hornbeam {

// One of a schema's columns, as values are read for it.
struct ColumnReader {
  const Schema& schema;
  size_t column;
  bool by_position = false;
  Doubt doubt = Doubt::kNone;  // about any of the values so far

  double read(const Value& value) { return schema.read(column, value, by_position, doubt); }
  bool takes_numbers() const { return schema.takes_numbers(column, by_position); }
};

// Some rows of a vector, and where their features go: row `begin + i` at `out[i * stride]`.
struct Stretch {
  size_t begin, count;
  double* out;
  size_t stride = 1;

  double& operator[](size_t index) const { return out[index * stride]; }
};

// A view of a column that someone else owns.
class Vector {
 public:
  explicit Vector(size_t size) : size_(size) {}
  virtual ~Vector() = default;

  size_t size() const { return size_; }
  virtual Value at(size_t row, TextRoom& room) const = 0;

  // Writes the features of some rows. Throws std::invalid_argument for a value that does not fit.
  virtual void read(ColumnReader& reader, Stretch rows) const;
  // Copies some rows as doubles, with NaN for a missing one, if the vector's type is a number's.
  virtual bool copy_numbers(Stretch) const { return false; }
  // Returns the numbers as the engines can read them where they lie, if they can.
  virtual std::optional<Column> view() const { return std::nullopt; }

 private:
  size_t size_;
};

// Copies some rows as doubles, with NaN for a missing one. Returns false if any is not a number.
bool read_numbers(const Vector& vector, Stretch rows);

using VectorPointer = std::shared_ptr<const Vector>;

// What the numbers of a vector stand for.
struct Meaning {
  Value::Type type = Value::kFloat;  // or kBoolean, kTime or kDuration; kFloat is any plain number
  Zone zone = Zone::kUnknown;
  // For integers that are times or durations. The least int64 is then missing, as in NumPy.
  int64_t ticks_per_second = 1, seconds_per_tick = 1;
};

// Numbers of a C type, `stride` bytes apart. `kind` is 'i', 'u' or 'f'; null if there is no such
// type.
VectorPointer make_numbers(char kind, size_t item_bytes, const void* data, ptrdiff_t stride,
                           size_t size, Meaning meaning = {});

// A bit for each row, from the lowest bit of the first byte.
struct Bitmap {
  const uint8_t* bytes;
  size_t first;

  bool operator[](size_t row) const { return bytes[(first + row) / 8] >> (first + row) % 8 & 1; }
};

// The values of another vector, which are missing where their bit is 0.
VectorPointer make_masked(VectorPointer values, Bitmap is_present);
// The entries of `values` that `codes` pick. The code -1 is missing.
VectorPointer make_dictionary(VectorPointer codes, VectorPointer values);
// The rows of one vector after those of another.
VectorPointer make_chunked(std::vector<VectorPointer> chunks);

}  // namespace hornbeam
