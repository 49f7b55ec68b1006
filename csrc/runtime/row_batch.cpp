#include "runtime/row_batch.hpp"

#include <algorithm>

namespace hornbeam {

RowBatch::RowBatch(const Model& model) : model_(model), is_given_(model.column_count()) {}

void RowBatch::add(const RowBuilder& row, const double* offsets, size_t offset_count) {
  const size_t margins = model_.margin_count(), width = model_.pipeline().input_count();
  if (&row.model() != &model_) throw std::invalid_argument("the row is another model's");
  if (rows_ == INT32_MAX) throw std::invalid_argument("there are over 2^31 - 1 rows");
  if (offset_count > 1 && offset_count != margins) {
    throw std::invalid_argument("a row needs one offset, or one for each margin");
  }
  if (offset_count == 0 && model_.needs_offset) {
    throw std::invalid_argument("an offset is required, as the model was trained with one");
  }
  if (!std::all_of(offsets, offsets + offset_count, [](double x) { return std::isfinite(x); })) {
    throw std::invalid_argument("the offset is not finite");
  }
  const double* features = row.features();
  inputs_.resize(checked_product(rows_ + 1, width));
  std::copy_n(features, width, inputs_.data() + rows_ * width);
  if (offset_count || !offsets_.empty()) offsets_.resize(checked_product(rows_ + 1, margins));
  for (size_t k = 0; offset_count && k < margins; ++k) {
    offsets_[rows_ * margins + k] = offsets[k % offset_count];
  }
  for (size_t column = 0; column < is_given_.size(); ++column) {
    is_given_[column] |= row.is_given(column);
    if (row.doubt(column) == Doubt::kNone || !warning_.empty()) continue;
    warning_ = model_.schema->explain(column, row.doubt(column));
  }
  ++rows_;
}

void RowBatch::require_columns() const {
  if (std::find(is_given_.begin(), is_given_.end(), 0) == is_given_.end()) return;
  model_.schema->refuse_absent([&](size_t column) { return !is_given_[column]; });
}

Table RowBatch::inputs() const {
  return view_rows(inputs_.data(), rows_, model_.pipeline().input_count());
}

void RowBatch::score(const Link& applied, double* out) const {
  if (rows_ == 0) return;
  require_columns();
  const double* offsets = offsets_.empty() ? nullptr : offsets_.data();
  if (rows_ == 1) return model_.score_inputs(inputs_.data(), offsets, applied, out);
  model_.score_inputs(inputs(), offsets, applied, out);
}

void RowBatch::classify(int32_t* classes) const {
  if (model_.classes.empty()) throw std::invalid_argument("this model has no classes");
  const size_t margins = model_.margin_count();
  const bool has_threshold = margins < model_.classes.size();
  std::vector<double> found(checked_product(rows_, margins));
  score(has_threshold || model_.link.is_calibrated() ? model_.link : model_.identity, found.data());
  for (const double *row = found.data(), *end = row + found.size(); row < end; row += margins) {
    *classes++ = has_threshold ? *row > model_.decision_threshold
                               : static_cast<int32_t>(std::max_element(row, row + margins) - row);
  }
}

const std::vector<double>& RowBatch::explain(double* values) const {
  if (rows_) require_columns();
  return model_.explain_inputs(inputs(), values);
}

}  // namespace hornbeam
