// One row of a model's columns, filled in a value at a time.
#pragma once

#include "read/drift.hpp"
#include "runtime/model.hpp"

namespace hornbeam {

// Only the constructor and an error allocate.
class RowBuilder {
 public:
  // The model must outlive it.
  explicit RowBuilder(const Model& model);

  const Model& model() const { return model_; }
  void clear();

  // Throws std::invalid_argument for a value that the column cannot take.
  void set(size_t column, const Value& value);
  // Throws std::invalid_argument with the cause. The row has no features until the column is set.
  [[noreturn]] void refuse(size_t column, const char* cause);

  // Returns the model's inputs. Throws std::invalid_argument if a value was refused, lest it pass
  // for missing.
  const double* features() const;
  // Whether the column has been set, if only to missing.
  bool is_given(size_t column) const { return states_[column] != kUnset; }
  Doubt doubt(size_t column) const {
    return states_[column] == kSetWithOddZone ? Doubt::kTimeZone : Doubt::kNone;
  }
  Problems problems(size_t column) const;

 private:
  enum State : uint8_t { kUnset, kMissing, kSet, kSetWithOddZone, kRefused };

  void spoil(size_t column);

  const Model& model_;
  std::vector<double> features_;
  std::vector<State> states_;
  bool has_stray_value_ = false;  // one for a column that the model lacks
};

// Throws std::invalid_argument for a doubt that C, which has no warnings, must not pass over.
void refuse_grave_doubt(const ColumnReader& reader);

}  // namespace hornbeam
