#include "runtime/model.hpp"

#include "runtime/container.hpp"

namespace hornbeam {
namespace {

ModelSpec read_spec(std::string_view content) {
  ArrayReader reader(unpack(content));
  return ModelSpec(reader);
}

bool is_code(const ColumnSpec& spec, double code) {
  if (spec.coding == Coding::kHashes) return std::abs(code) <= 0x1p31 && code == std::trunc(code);
  const auto count = static_cast<double>(spec.categories->labels().size());
  return (code >= 0 && code < count && code == static_cast<uint32_t>(code)) ||
         code == spec.unseen_code();
}

}  // namespace

template <class Number>
Table view_rows(const Number* rows, size_t row_count, size_t width) {
  const NumberType type = sizeof(Number) == 8 ? NumberType::kFloat64 : NumberType::kFloat32;
  Table table{row_count, {}};
  table.columns.reserve(width);
  for (size_t column = 0; column < width; ++column) {
    table.columns.push_back({reinterpret_cast<const char*>(rows + column),
                             static_cast<ptrdiff_t>(width * sizeof(Number)), type});
  }
  return table;
}

template Table view_rows(const double*, size_t, size_t);

Model::Model(std::string_view content)
    : ModelSpec(read_spec(content)), scorer_(forest, transforms) {
  // The library that an imported model came from may give any number a meaning as a code.
  for (size_t index = 0; index < column_count(); ++index) {
    const bool is_category = (*schema)[index].kind == Kind::kCategory;
    if (is_category && !schema->takes_numbers(index, true)) checked_columns_.push_back(index);
  }
}

void Model::require_encodable() const {
  if (pipeline().texts().empty()) return;
  throw std::invalid_argument("the model reads column " +
                              describe(schema->name(pipeline().texts()[0].column)) +
                              " as text, which an encoded row cannot hold; use "
                              "hornbeam_row_predict or hornbeam_predict_arrow");
}

// A label in place of its code would otherwise be scored without complaint.
template <class Number>
void Model::check_codes(const Number* rows, size_t row_count) const {
  for (size_t row = 0; row < row_count; ++row, rows += column_count()) {
    for (const size_t index : checked_columns_) {
      const ColumnSpec& spec = (*schema)[index];
      if (std::is_same_v<Number, float> && spec.coding == Coding::kHashes) {
        throw std::invalid_argument("the codes of column " + describe(schema->name(index)) +
                                    " are hashes, which float32 cannot hold; use doubles");
      }
      if (std::isnan(rows[index]) || is_code(spec, rows[index])) continue;
      throw std::invalid_argument("column '" + schema->names()[index].text +
                                  "' holds no category code in row " + std::to_string(row) +
                                  "; use hornbeam_category_code");
    }
  }
}

void Model::check_offsets(const double* offsets, size_t row_count) const {
  if (!offsets && needs_offset) {
    throw std::invalid_argument(
        "an offset is required, as the model was trained with one: use hornbeam_score");
  }
  for (size_t index = 0; offsets && index < row_count * margin_count(); ++index) {
    if (std::isfinite(offsets[index])) continue;
    throw std::invalid_argument("the offset is not finite in row " +
                                std::to_string(index / margin_count()));
  }
}

template <class Number>
void Model::score(const Number* rows, const double* offsets, size_t row_count, const Link& applied,
                  double* out) const {
  check_codes(rows, row_count);
  check_offsets(offsets, row_count);
  if (row_count == 1) return scorer_.predict_row(rows, applied, out, offsets);
  score_inputs(view_rows(rows, row_count, column_count()), offsets, applied, out);
}

void Model::score_inputs(const double* row, const double* offsets, const Link& applied,
                         double* out) const {
  check_offsets(offsets, 1);
  scorer_.predict_row(row, applied, out, offsets);
}

void Model::score_inputs(const Table& table, const double* offsets, const Link& applied,
                         double* out) const {
  const Table shifts = offsets ? view_rows(offsets, table.rows, margin_count()) : Table{};
  scorer_.predict(table, applied, 1, Engine::kAutomatic, out, offsets ? &shifts : nullptr);
}

const std::vector<double>& Model::explain(const double* rows, size_t row_count,
                                          double* values) const {
  check_codes(rows, row_count);
  return explain_inputs(view_rows(rows, row_count, column_count()), values);
}

const std::vector<double>& Model::explain_inputs(const Table& table, double* values) const {
  const Explainer& explainer = scorer_.explainer();
  if (table.rows) explainer.explain(table, 1, values);
  return explainer.expected_margins();
}

void Model::intervals(const double* rows, const double* offsets, size_t row_count, double coverage,
                      double* bounds) const {
  if (!calibration) {
    throw std::invalid_argument("this model has no intervals; save the one that calibrate returns");
  }
  const size_t width = link.width(margin_count());
  std::vector<double> predictions(checked_product(row_count, width));
  if (row_count) score(rows, offsets, row_count, link, predictions.data());
  calibration->intervals(predictions.data(), row_count, width, link, coverage, bounds);
}

template void Model::score(const double*, const double*, size_t, const Link&, double*) const;
template void Model::score(const float*, const double*, size_t, const Link&, double*) const;

}  // namespace hornbeam
