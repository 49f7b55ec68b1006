// A model's columns, and the one set of rules by which names and values are read for them.
#pragma once

#include <functional>
#include <memory>

#include "read/categories.hpp"

namespace hornbeam {

// The file and hornbeam.h have these numbers.
enum class Kind : uint8_t { kNumber, kCategory, kDatetime, kDuration };

// Whether a column of ids or free text has lost its unused labels, and the type that held them all.
enum class DroppedLabels : uint8_t { kNone, kNumbers, kText };

// How a column of an imported model gets its codes, if not as the positions of its labels.
enum class Coding : uint8_t {
  kLabels,
  kHashes,           // any label has a code: its hash
  kLabelsAndUnseen,  // the code after the last label's is for all that are unseen
  kCodesOnly         // a number that is the code of a label which the file does not have
};

struct ColumnSpec {
  // Returns the code of a label that is not listed.
  double unseen_code() const {
    const bool has_one = coding == Coding::kLabelsAndUnseen;
    return has_one ? static_cast<double>(categories->labels().size()) : kNan;
  }
  double or_unseen(double code) const { return code == code ? code : unseen_code(); }

  Kind kind = Kind::kNumber;
  Coding coding = Coding::kLabels;
  DroppedLabels dropped_labels = DroppedLabels::kNone;
  bool is_ordered = false;  // whether the codes of a category follow an order that the user gave
  // What training saw. An imported model does not know, and so rules nothing out.
  Zone zone = Zone::kUnknown;
  bool had_missing = true;
  double lowest = -kInfinity, highest = kInfinity;
  std::shared_ptr<const Categories> categories;  // only for a category
};

// Why a value that has been read may not mean what its sender thinks.
enum class Doubt : uint8_t { kNone, kTimeZone, kLabelOrCode };

// The name of one of a table's columns.
struct ColumnName {
  std::string_view text;
  bool is_integer = false;
};

class Schema {
 public:
  // The bits of the array `schema_flags`.
  enum Flag : uint8_t {
    kUnderscoredNames = 1,
    kArraysHoldCodes = 2,
    kAbsentIsMissing = 4,
    kByPosition = 8,
    kPartialLabels = 16
  };

  // Throws std::invalid_argument unless the arrays make a sound schema.
  explicit Schema(ArrayReader& reader);
  // Makes `size` columns that are named by position. The arrays have only those that are not plain
  // numbers, so that millions of columns cost little.
  Schema(ArrayReader& reader, size_t size, const ColumnSpec& others);

  size_t size() const { return spec_of_column_.size(); }
  uint8_t flags() const { return flags_; }
  const ColumnSpec& operator[](size_t column) const { return specs_[spec_of_column_[column]]; }
  Label name(size_t column) const;
  // Only a schema that stores its names has these.
  const std::vector<Label>& names() const { return names_->labels(); }

  // Finds the column of exactly this name, or else of one that differs only by type or by spaces.
  std::optional<size_t> find(ColumnName name) const;
  // Finds each column's position among a table's. Throws std::invalid_argument for one that is not
  // there, unless the model has no names and `may_go_by_position`.
  std::vector<size_t> locate(const std::vector<ColumnName>& names, bool may_go_by_position) const;
  // Throws std::invalid_argument with the names of the columns that are absent.
  [[noreturn]] void refuse_absent(const std::function<bool(size_t)>& is_absent) const;

  // Returns whether any number is the column's feature as it stands. `by_position` says that it
  // comes from an array or a sequence, where some libraries put codes for categories.
  bool takes_numbers(size_t column, bool by_position) const {
    const Kind kind = (*this)[column].kind;
    return kind == Kind::kNumber ||
           (by_position && kind == Kind::kCategory && has(kArraysHoldCodes));
  }

  // Returns a value's feature, and sets `doubt` if there is one. Throws std::invalid_argument for a
  // value that the column cannot take, and allocates only then.
  double read(size_t column, const Value& value, bool by_position, Doubt& doubt) const {
    if (value.type == Value::kMissing) return kNan;
    if (value.is_number() && takes_numbers(column, by_position)) return value.number;
    return convert(column, value, doubt);
  }

  std::string explain(size_t column, Doubt doubt) const;
  [[noreturn]] void refuse(size_t column, const Value& value) const;

 private:
  bool has(Flag flag) const { return flags_ & flag; }
  void read_specs(ArrayReader& reader);
  void read_training_record(ArrayReader& reader);
  std::optional<size_t> find_exactly(ColumnName name) const;
  double convert(size_t column, const Value& value, Doubt& doubt) const;
  double read_category(size_t column, const Value& value, Doubt& doubt) const;

  uint8_t flags_;
  std::optional<Categories> names_;
  std::vector<ColumnSpec> specs_;
  std::vector<uint32_t> spec_of_column_;
};

// Returns whether a name is one that pandas or Dask gives to an index that it stores as a column.
bool is_stored_index(std::string_view name);

}  // namespace hornbeam
