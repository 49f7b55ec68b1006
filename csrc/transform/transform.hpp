// A transform derives features from a model's columns. Each kind is one operator in this folder.
#pragma once

#include <memory>

#include "support/named_arrays.hpp"
#include "support/table.hpp"

namespace hornbeam {

// One transform's part of an array of its kind.
struct TransformArray {
  std::string name;  // without the kind
  ItemType type;
  std::vector<char> bytes;
};

// Reads the transforms of one kind. Each array `KIND_NAME` holds all their parts end to end.
class TransformReader {
 public:
  TransformReader(ArrayReader& arrays, std::string kind)
      : arrays_(arrays), kind_(std::move(kind)) {}

  // The next `count` items of an array. They last as long as the transform that is being read.
  template <class T>
  const T* take(const std::string& name, uint64_t count) {
    return reinterpret_cast<const T*>(take_bytes(name, item_type_of(T{}), sizeof(T), count));
  }

  std::vector<uint32_t> take_columns(uint32_t count) {
    const uint32_t* positions = take<uint32_t>("columns", count);
    return {positions, positions + count};
  }

  [[noreturn]] void refuse() const { refuse_model("a " + kind_ + " transform is malformed"); }

  // Whether the array `shape`, of which each transform takes a part, has any left.
  bool has_next() const;
  // Gives up what has been taken since the last call.
  std::vector<TransformArray> release() { return std::move(taken_); }
  void require_all_taken() const;

 private:
  const char* take_bytes(const std::string& name, ItemType type, size_t item_bytes, uint64_t count);

  ArrayReader& arrays_;
  std::string kind_;
  std::map<std::string, std::string_view> remaining_;
  std::vector<TransformArray> taken_;
};

// The base of the operators. A constructor takes its arrays from a TransformReader, refuses any
// that are unsound, and sets `columns` and `width`.
class Transform {
 public:
  virtual ~Transform() = default;

  std::string kind;
  std::vector<uint32_t> columns;  // the positions of its inputs
  size_t width = 0;               // how many features it makes
  std::vector<TransformArray> arrays;
};

// A transform of the numbers that the columns have been read as. All are, but that of text.
class ColumnTransform : public Transform {
 public:
  static constexpr size_t kBlockRows = 256;

  // Comes before `compute_row`, and for all the transforms first, so that their waits for memory
  // overlap. It may leave a note in `out`.
  virtual void start_row(const double* /*row*/, double* /*out*/) const {}
  // Writes the features of one row, given all the model's columns. It must not allocate.
  virtual void compute_row(const double* row, double* out) const = 0;
  // Writes feature k of up to kBlockRows rows from out[k * stride] on, with the same bits.
  virtual void compute_rows(const Table& table, size_t begin, size_t count, double* out,
                            size_t stride) const = 0;

  // Whether every feature fits a byte. The engines then read a block's from `compute_bytes`, so
  // that hundreds stay in the cache.
  virtual bool has_bytes() const { return false; }
  virtual void compute_bytes(const Table& /*table*/, size_t /*begin*/, size_t /*count*/,
                             uint8_t* /*out*/, size_t /*stride*/) const {}

  // Whether each feature is a sum of a term for each input, by which SHAP then credits them.
  virtual bool has_terms() const { return false; }
  virtual double term(size_t /*feature*/, size_t /*input*/, double /*value*/) const { return 0; }
};

using TransformList = std::vector<std::shared_ptr<const Transform>>;

// The names of the kinds, in the order in which a model has their transforms.
std::vector<std::string> transform_kinds();

// Reads every transform that the arrays hold. Throws std::invalid_argument if one is unsound.
TransformList read_transforms(ArrayReader& arrays);

}  // namespace hornbeam
