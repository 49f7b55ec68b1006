#include "runtime/model_spec.hpp"

#include <algorithm>

#include "runtime/hornbeam.h"
#include "score/forest_arrays.hpp"
#include "transform/pipeline.hpp"

namespace hornbeam {
namespace {

constexpr uint8_t kAllSchemaFlags = 31;

std::vector<ModelColumn> read_columns(ArrayReader& reader) {
  const Categories distinct_names(read_labels(reader, "column_name"));
  if (distinct_names.has_duplicates()) refuse_model("two columns have the same name");
  const std::vector<Label>& names = distinct_names.labels();
  std::vector<Label> labels = read_labels(reader, "category");
  const auto kinds = reader.read<uint8_t>("column_kind", names.size());
  const auto counts = reader.read<uint32_t>("column_categories", names.size());
  std::vector<ModelColumn> columns;
  columns.reserve(names.size());
  auto next = std::make_move_iterator(labels.begin());
  size_t remaining = labels.size();
  for (size_t index = 0; index < names.size(); ++index) {
    const size_t count = counts[index];
    if (kinds[index] > HORNBEAM_DURATION || count > remaining) {
      refuse_model("its columns are malformed");
    }
    const auto end = next + static_cast<ptrdiff_t>(count);
    columns.push_back({names[index], kinds[index], Categories({next, end})});
    next = end, remaining -= count;
    if (columns.back().categories.has_duplicates()) {
      refuse_model("column '" + names[index].text + "' has a label twice");
    }
  }
  if (names.empty() || remaining) refuse_model("its columns are malformed");
  return columns;
}

Link read_link(ArrayReader& reader) {
  return Link(std::string(reader.read_text("link_name")), reader.read<double>("link_scale", 1)[0]);
}

}  // namespace

Forest read_forest(ArrayReader& reader) {
  ForestArrays arrays;
  arrays.for_each([&](const char* name, auto& values, bool is_optional) {
    using Item = typename std::decay_t<decltype(values)>::value_type;
    if (!is_optional || reader.has(name)) values = reader.read<Item>(name);
  });
  return from_arrays(std::move(arrays));
}

ModelSpec::ModelSpec(ArrayReader& reader)
    : columns(read_columns(reader)),
      schema_flags(reader.read<uint8_t>("schema_flags", 1)[0]),
      needs_offset(reader.has("offset_types")),
      offset_columns(needs_offset ? read_labels(reader, "offset") : std::vector<Label>{}),
      transforms(read_transforms(reader)),
      forest(std::make_shared<Forest>(read_forest(reader))),
      link(read_link(reader)),
      classes(read_labels(reader, "class")),
      decision_threshold(reader.read<double>("decision_threshold", 1)[0]) {
  // A newer kind of transform would otherwise show only as too few features.
  reader.require_all_known();
  if (schema_flags > kAllSchemaFlags) refuse_model("its columns are malformed");
  if (offset_columns.size() > 1) refuse_model("it has more than one offset column");
  const size_t derived = FeaturePipeline(transforms, columns.size()).derived_count();
  if (columns.size() + derived != forest->feature_count) {
    refuse_model("its columns do not match its features");
  }
  const size_t outputs = forest->output_count();
  if (!classes.empty() && classes.size() != outputs &&
      classes.size() != std::max<size_t>(outputs, 2)) {
    refuse_model("its classes do not match its outputs");
  }
}

}  // namespace hornbeam
