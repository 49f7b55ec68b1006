#include "runtime/row_builder.hpp"

#include <algorithm>

namespace hornbeam {

RowBuilder::RowBuilder(const Model& model)
    : model_(model),
      features_(model.pipeline().input_count(), kNan),
      states_(model.column_count()) {}

void RowBuilder::clear() {
  std::fill(features_.begin(), features_.end(), kNan);
  std::fill(states_.begin(), states_.end(), kUnset);
  has_stray_value_ = false;
}

void RowBuilder::spoil(size_t column) {
  if (column >= states_.size()) {
    has_stray_value_ = true;
    throw std::invalid_argument("the model has no such column");
  }
  states_[column] = kRefused;
}

void RowBuilder::set(size_t column, const Value& value) {
  spoil(column);  // until the value has been read
  ColumnReader reader{*model_.schema, column};
  features_[column] = reader.read(value);
  refuse_grave_doubt(reader);
  model_.pipeline().read_text(column, value, features_.data());
  states_[column] = value.type == Value::kMissing      ? kMissing
                    : reader.doubt == Doubt::kTimeZone ? kSetWithOddZone
                                                       : kSet;
}

void RowBuilder::refuse(size_t column, const char* cause) {
  spoil(column);
  throw std::invalid_argument("column " + describe(model_.schema->name(column)) + ": " + cause);
}

const double* RowBuilder::features() const {
  if (has_stray_value_) {
    throw std::invalid_argument("the row was given a value for a column that the model lacks");
  }
  const auto refused = std::find(states_.begin(), states_.end(), kRefused);
  if (refused == states_.end()) return features_.data();
  const Label name = model_.schema->name(static_cast<size_t>(refused - states_.begin()));
  throw std::invalid_argument("the row's value for column " + describe(name) + " was refused");
}

Problems RowBuilder::problems(size_t column) const {
  const bool is_missing = states_[column] == kUnset || states_[column] == kMissing;
  return problems_of(*model_.schema, column, is_missing, features_[column], doubt(column));
}

void refuse_grave_doubt(const ColumnReader& reader) {
  if (reader.doubt != Doubt::kLabelOrCode) return;
  throw std::invalid_argument(reader.schema.explain(reader.column, reader.doubt));
}

}  // namespace hornbeam
