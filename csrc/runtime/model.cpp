#include "runtime/model.hpp"

#include "runtime/hornbeam.h"
#include "score/forest_arrays.hpp"

namespace hornbeam {
namespace {

constexpr uint8_t kArraysHoldCodes = 2, kAllSchemaFlags = 31;
constexpr size_t kMostLookupFeatures = size_t{1} << 18;

// The next `count` items, if there are so many.
template <class T>
std::vector<T> take(const std::vector<T>& items, size_t& taken, size_t count) {
  if (count > items.size() - taken) refuse_model("the lengths of its arrays do not agree");
  taken += count;
  return {items.data() + taken - count, items.data() + taken};
}

std::vector<ModelColumn> read_columns(ArrayReader& reader) {
  const auto names = read_labels(reader, "column_name"), labels = read_labels(reader, "category");
  const auto kinds = reader.read<uint8_t>("column_kind", names.size());
  const auto counts = reader.read<uint32_t>("column_categories", names.size());
  std::vector<ModelColumn> columns;
  size_t taken = 0;
  for (size_t index = 0; index < names.size(); ++index) {
    if (kinds[index] > HORNBEAM_DURATION) refuse_model("its columns are malformed");
    columns.push_back(
        {names[index].text, kinds[index], Categories(take(labels, taken, counts[index]))});
  }
  if (names.empty() || taken != labels.size()) refuse_model("its columns are malformed");
  return columns;
}

Forest read_forest(ArrayReader& reader) {
  ForestArrays arrays;
  arrays.for_each([&](const char* name, auto& values, bool is_optional) {
    using Item = typename std::decay_t<decltype(values)>::value_type;
    if (!is_optional || reader.has(name)) values = reader.read<Item>(name);
  });
  return from_arrays(std::move(arrays));
}

std::vector<LookupTable> read_lookups(ArrayReader& reader) {
  if (!reader.has("lookup_shape")) return {};
  const auto shapes = reader.read<uint32_t>("lookup_shape");
  const auto columns = reader.read<uint32_t>("lookup_columns");
  const auto keys = reader.read<uint64_t>("lookup_keys");
  const auto values = reader.read<float>("lookup_values");
  std::vector<LookupTable> tables;
  size_t columns_taken = 0, keys_taken = 0, values_taken = 0, features = 0;
  for (size_t first = 0; first + 2 < shapes.size(); first += 3) {
    const size_t key_count = shapes[first + 1], width = shapes[first + 2];
    tables.push_back({take(columns, columns_taken, shapes[first]),
                      take(keys, keys_taken, key_count),
                      take(values, values_taken, (key_count + 1) * width)});
    features += width;
  }
  if (shapes.size() % 3 || features > kMostLookupFeatures || columns_taken != columns.size() ||
      keys_taken != keys.size() || values_taken != values.size()) {
    refuse_model("a look-up is malformed");
  }
  return tables;
}

Link read_link(ArrayReader& reader) {
  return Link(std::string(reader.read_text("link_name")), reader.read<double>("link_scale", 1)[0]);
}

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

}  // namespace

Model::Model(std::string_view content) {
  ArrayReader reader(content);
  columns = read_columns(reader);
  classes = read_labels(reader, "class");
  link = read_link(reader);
  decision_threshold = reader.read<double>("decision_threshold", 1)[0];
  needs_offset = reader.has("offset_types");
  if (needs_offset) offset_columns = read_labels(reader, "offset");
  const uint8_t flags = reader.read<uint8_t>("schema_flags", 1)[0];
  const auto forest = std::make_shared<Forest>(read_forest(reader));
  scorer_.emplace(forest, std::make_shared<Lookups>(read_lookups(reader), columns.size()));
  reader.require_all_known();

  if (flags > kAllSchemaFlags) refuse_model("its columns are malformed");
  if (offset_columns.size() > 1) refuse_model("it has more than one offset column");
  if (!classes.empty() && classes.size() != margin_count() &&
      classes.size() != std::max<size_t>(margin_count(), 2)) {
    refuse_model("its classes do not match its outputs");
  }
  // The library that an imported model came from may give any number a meaning as a code.
  for (size_t index = 0; index < columns.size() && !(flags & kArraysHoldCodes); ++index) {
    if (columns[index].kind == HORNBEAM_CATEGORY) checked_columns_.push_back(index);
  }
  scorer_->prepare_for_rows();
}

// A label in place of its code would otherwise be scored without complaint.
template <class Number>
void Model::check_codes(const Number* rows, size_t row_count) const {
  for (size_t row = 0; row < row_count; ++row, rows += columns.size()) {
    for (const size_t index : checked_columns_) {
      const double code = rows[index];
      const auto count = static_cast<double>(columns[index].categories.labels().size());
      if (std::isnan(code) || (code >= 0 && code < count && code == static_cast<uint32_t>(code))) {
        continue;
      }
      throw std::invalid_argument("column '" + columns[index].name +
                                  "' holds no category code in " + "row " + std::to_string(row) +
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
  if (row_count == 1) return scorer_->predict_row(rows, applied, out, offsets);
  const Table shifts = offsets ? view_rows(offsets, row_count, margin_count()) : Table{};
  scorer_->predict(view_rows(rows, row_count, columns.size()), applied, 1, Engine::kAutomatic, out,
                   offsets ? &shifts : nullptr);
}

template void Model::score(const double*, const double*, size_t, const Link&, double*) const;
template void Model::score(const float*, const double*, size_t, const Link&, double*) const;

}  // namespace hornbeam
