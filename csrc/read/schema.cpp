// Reads a schema from a model's arrays.
#include "read/schema.hpp"

#include <numeric>

namespace hornbeam {
namespace {

constexpr uint8_t kAllFlags = 31;

[[noreturn]] void refuse_columns() { refuse_model("its columns are malformed"); }

bool suits(Coding coding, Kind kind, uint32_t label_count) {
  if (coding == Coding::kHashes) return kind == Kind::kCategory && !label_count;
  if (coding == Coding::kLabelsAndUnseen) return kind == Kind::kCategory && label_count;
  return coding == Coding::kLabels || (coding == Coding::kCodesOnly && kind == Kind::kNumber);
}

}  // namespace

Schema::Schema(ArrayReader& reader)
    : flags_(reader.read<uint8_t>("schema_flags", 1)[0]),
      names_(std::in_place, read_labels(reader, "column_name")) {
  if (names_->has_duplicates()) refuse_model("two columns have the same name");
  read_specs(reader);
  if (specs_.empty()) refuse_columns();
  spec_of_column_.resize(specs_.size());
  std::iota(spec_of_column_.begin(), spec_of_column_.end(), 0);
}

Schema::Schema(ArrayReader& reader, size_t size, const ColumnSpec& others)
    : flags_(reader.read<uint8_t>("schema_flags", 1)[0]),
      names_(std::in_place, read_labels(reader, "column_name")) {
  read_specs(reader);
  spec_of_column_.assign(size, static_cast<uint32_t>(specs_.size()));
  for (uint32_t listed = 0; listed < specs_.size(); ++listed) {
    const double position = names()[listed].number.value_or(-1);
    if (position < 0 || position >= static_cast<double>(size)) refuse_columns();
    spec_of_column_[static_cast<size_t>(position)] = listed;
  }
  specs_.push_back(others);
  names_.reset();
}

void Schema::read_specs(ArrayReader& reader) {
  std::vector<Label> labels = read_labels(reader, "category");
  const auto kinds = reader.read<uint8_t>("column_kind", names().size());
  const auto counts = reader.read<uint32_t>("column_categories", names().size());
  const auto read_or_zeros = [&](const char* name) {
    const size_t count = names().size();
    return reader.has(name) ? reader.read<uint8_t>(name, count) : std::vector<uint8_t>(count);
  };
  const auto dropped = read_or_zeros("column_dropped_labels");
  const auto codings = read_or_zeros("column_coding");
  specs_.resize(kinds.size());
  auto next = std::make_move_iterator(labels.begin());
  size_t remaining = labels.size();
  for (size_t index = 0; index < specs_.size(); ++index) {
    ColumnSpec& spec = specs_[index];
    spec.kind = static_cast<Kind>(kinds[index]);
    spec.dropped_labels = static_cast<DroppedLabels>(dropped[index]);
    spec.coding = static_cast<Coding>(codings[index]);
    if (!suits(spec.coding, spec.kind, counts[index])) refuse_columns();
    if (spec.kind > Kind::kDuration || counts[index] > remaining) refuse_columns();
    if (spec.dropped_labels > DroppedLabels::kText) refuse_columns();
    if (spec.kind != Kind::kCategory && !counts[index]) continue;
    const auto end = next + static_cast<ptrdiff_t>(counts[index]);
    spec.categories =
        std::make_shared<Categories>(std::vector(next, end), has(kPartialLabels) || dropped[index]);
    next = end, remaining -= counts[index];
    if (spec.categories->has_duplicates()) {
      refuse_model("column " + describe(names()[index]) + " has a label twice");
    }
  }
  if (remaining || flags_ > kAllFlags) refuse_columns();
  read_training_record(reader);
}

void Schema::read_training_record(ArrayReader& reader) {
  const size_t count = specs_.size();
  if (reader.has("column_lowest")) {
    const auto lowest = reader.read<double>("column_lowest", count);
    const auto highest = reader.read<double>("column_highest", count);
    const auto had_missing = reader.read<uint8_t>("column_had_missing", count);
    for (size_t index = 0; index < count; ++index) {
      specs_[index].lowest = lowest[index], specs_[index].highest = highest[index];
      specs_[index].had_missing = had_missing[index];
    }
  }
  if (reader.has("column_ordered")) {
    const auto ordered = reader.read<uint8_t>("column_ordered", count);
    for (size_t index = 0; index < count; ++index) specs_[index].is_ordered = ordered[index];
  }
  if (reader.has("column_zone")) {
    const auto zones = reader.read<uint8_t>("column_zone", count);
    for (size_t index = 0; index < count; ++index) {
      specs_[index].zone = static_cast<Zone>(zones[index]);
      if (specs_[index].zone > Zone::kLocal) refuse_columns();
    }
  }
}

Label Schema::name(size_t column) const {
  if (names_) return names()[column];
  return {std::to_string(column), Label::kInteger, static_cast<double>(column)};
}

}  // namespace hornbeam
