#include "runtime/record_batch.hpp"

#include <algorithm>

#include "read/text.hpp"
#include "runtime/row_builder.hpp"

namespace hornbeam {
namespace {

// Enough rows to pay for setting up the engines, and few enough features to stay in the cache.
constexpr size_t kMostRowsAtOnce = 4096, kMostFeaturesAtOnce = size_t{1} << 20;

}  // namespace

RecordBatch::RecordBatch(const Model& model, const ArrowSchema& type, const ArrowArray& batch)
    : model_(model),
      type_(type),
      batch_(batch),
      rows_(checked_rows(type, batch)),
      names_(column_names(type)) {
  for (const size_t position : model.schema->locate(names_, true))
    columns_.push_back(view(position));
}

VectorPointer RecordBatch::view(size_t position) const {
  const ArrowSchema& type = *type_.children[position];
  if (can_read(type)) return view_column(type_, batch_, position);
  throw std::invalid_argument("column " + quote(names_[position].text) +
                              " has an Arrow type that cannot be read, with the format " +
                              quote(type.format ? type.format : "") + "; cast it to text");
}

void RecordBatch::read(size_t column, Stretch rows) const {
  ColumnReader reader{*model_.schema, column};
  columns_[column]->read(reader, rows);
  refuse_grave_doubt(reader);
}

void RecordBatch::encode(double* out) const {
  for (size_t column = 0; column < columns_.size(); ++column) {
    read(column, {0, rows_, out + column, columns_.size()});
  }
}

// A lone column serves every margin. The result is empty if the batch has none.
std::vector<double> RecordBatch::read_offsets() const {
  if (model_.offset_columns.empty()) return {};
  const std::string_view wanted = model_.offset_columns[0].text;
  const auto find = [&](auto matches) {
    return std::find_if(names_.begin(), names_.end(), matches);
  };
  auto named = find([&](ColumnName name) { return name.text == wanted; });
  if (named == names_.end())
    named = find([&](ColumnName name) { return trim(name.text) == trim(wanted); });
  if (named == names_.end()) return {};
  const size_t margins = model_.margin_count();
  std::vector<double> offsets(checked_product(rows_, margins));
  const VectorPointer column = view(static_cast<size_t>(named - names_.begin()));
  for (size_t margin = 0; margin < margins; ++margin) {
    if (read_numbers(*column, {0, rows_, offsets.data() + margin, margins})) continue;
    throw std::invalid_argument("the offset in column " + quote(named->text) + " must be numbers");
  }
  return offsets;
}

void RecordBatch::score(const double* offsets, const Link& applied, double* out) const {
  if (rows_ == 0) return;
  const std::vector<double> own_offsets = offsets ? std::vector<double>() : read_offsets();
  if (!own_offsets.empty()) offsets = own_offsets.data();
  model_.check_offsets(offsets, rows_);
  const size_t margins = model_.margin_count(), inputs = model_.pipeline().input_count();
  const size_t most_rows =
      std::min({rows_, kMostRowsAtOnce, divide_up(kMostFeaturesAtOnce, inputs)});
  Buffer<double> features(most_rows * inputs);
  Table table;
  for (size_t column = 0; column < inputs; ++column) {
    const auto* data = reinterpret_cast<const char*>(&features[column * most_rows]);
    table.columns.push_back({data, sizeof(double), NumberType::kFloat64});
  }
  for (size_t begin = 0; begin < rows_; begin += most_rows) {
    table.rows = std::min(most_rows, rows_ - begin);
    for (size_t column = 0; column < columns_.size(); ++column) {
      read(column, {begin, table.rows, &features[column * most_rows]});
    }
    for (const auto& [text, column, position] : model_.pipeline().texts()) {
      text->compute(*columns_[column], begin, table.rows, &features[position * most_rows],
                    most_rows);
    }
    model_.score_inputs(table, offsets ? offsets + begin * margins : nullptr, applied,
                        out + begin * applied.width(margins));
  }
}

std::vector<Finding> RecordBatch::check() const {
  std::vector<Finding> findings;
  for (size_t column = 0; column < columns_.size(); ++column) {
    const std::vector<Finding> own = find_drift({*model_.schema, column}, *columns_[column]);
    findings.insert(findings.end(), own.begin(), own.end());
  }
  return findings;
}

}  // namespace hornbeam
