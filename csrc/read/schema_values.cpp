// Says what a value means in a schema's column, or why it can mean nothing there.
#include <cstdio>

#include "read/label_hash.hpp"
#include "read/schema.hpp"
#include "read/text.hpp"
#include "read/times.hpp"

namespace hornbeam {
namespace {

constexpr const char* kPlurals[] = {"numbers", "categories", "dates or times", "durations"};
constexpr const char* kTextForms[] = {"", "", ", or ISO 8601 text such as 2024-03-01T08:30:00Z",
                                      ", or ISO 8601 text such as PT1H30M"};

// Words are read only where training saw nothing but 0 and 1.
std::optional<Value> parse_flag(const ColumnSpec& spec, std::string_view text) {
  const auto is_truth = [](double number) { return number == 0 || number == 1; };
  if (!is_truth(spec.lowest) || !is_truth(spec.highest)) return std::nullopt;
  const std::optional<bool> truth = text == "0" || text == "1" ? text == "1" : parse_boolean(text);
  return truth ? std::optional(Value::of_boolean(*truth)) : std::nullopt;
}

// Returns the value as the kind that a column takes, if it is that or can only mean that.
std::optional<Value> as_kind(const ColumnSpec& spec, const Value& value) {
  if (value.type == Value::kText) {
    const std::string_view text = trim(value.text);
    if (spec.kind == Kind::kNumber) return parse_flag(spec, text);
    return spec.kind == Kind::kDatetime ? parse_time(text) : parse_duration(text);
  }
  const bool fits = (spec.kind == Kind::kDatetime && value.type == Value::kTime) ||
                    (spec.kind == Kind::kDuration && value.type == Value::kDuration);
  return fits ? std::optional(value) : std::nullopt;
}

// A time without a zone counts as UTC, which is wrong beside times that have another.
bool zones_clash(Zone trained, Zone given) {
  return (trained == Zone::kLocal && given == Zone::kNone) ||
         (trained == Zone::kNone && given == Zone::kLocal);
}

std::string print_number(const Value& value) {
  if (value.type == Value::kBoolean) return value.number == 0 ? "False" : "True";
  if (!value.text.empty()) return std::string(value.text.substr(0, 60));
  char printed[32];
  std::snprintf(printed, sizeof printed, "%.16g", value.number);
  return printed;
}

std::string describe(const Value& value, Kind wanted) {
  if (value.type == Value::kText) return "the text " + quote(value.text);
  if (value.type == Value::kTime) return "dates or times";
  if (value.type == Value::kDuration) return "durations";
  return wanted == Kind::kCategory ? "the number " + print_number(value) : "numbers";
}

}  // namespace

double Schema::convert(size_t column, const Value& value, Doubt& doubt) const {
  const ColumnSpec& spec = (*this)[column];
  if (spec.kind == Kind::kCategory) return read_category(column, value, doubt);
  const std::optional<Value> fitting = as_kind(spec, value);
  if (!fitting) refuse(column, value);
  if (zones_clash(spec.zone, fitting->zone)) doubt = Doubt::kTimeZone;
  return fitting->number;
}

double Schema::read_category(size_t column, const Value& value, Doubt& doubt) const {
  const ColumnSpec& spec = (*this)[column];
  if (spec.coding == Coding::kHashes) {
    const std::optional<double> hash = label_hash(value);
    if (!hash) refuse(column, value);
    return *hash;
  }
  const Categories& categories = *spec.categories;
  if (categories.labels().empty()) return kNan;  // no tree tells its values apart
  const std::optional<double> code = categories.match(value);
  // The library that the model came from takes a number for a code if its labels are text.
  if (has(kArraysHoldCodes) && value.is_number() && categories.has_only_text()) {
    if (code && *code == *code && *code != value.number) doubt = Doubt::kLabelOrCode;
    return value.number;
  }
  if (!code) refuse(column, value);
  return spec.or_unseen(*code);
}

void Schema::refuse(size_t column, const Value& value) const {
  const ColumnSpec& spec = (*this)[column];
  const auto kind = static_cast<size_t>(spec.kind);
  std::string message = "column " + describe(name(column)) + " holds " + describe(value, spec.kind);
  if (spec.coding == Coding::kHashes) {
    message += ", but a label of a CatBoost model is text or an integer";
  } else if (spec.coding == Coding::kCodesOnly) {
    message += ", but the model knows its labels only by their codes; import it with categories=";
  } else if (spec.kind == Kind::kCategory && value.is_number() &&
             spec.categories->could_be_numbers()) {
    message += ", which could be any of several labels; give it as text, or as a whole integer";
  } else if (spec.kind == Kind::kCategory) {
    message += ", but the model's categories are like " + describe(spec.categories->labels()[0]);
  } else {
    message += std::string(", but the model expects ") + kPlurals[kind] + kTextForms[kind];
  }
  throw std::invalid_argument(message);
}

std::string Schema::explain(size_t column, Doubt doubt) const {
  const std::string start = "column " + describe(name(column));
  if (doubt == Doubt::kLabelOrCode) {
    return start + " holds numbers, which this imported model takes for codes, though its labels " +
           "look like them; give labels as text";
  }
  if ((*this)[column].zone == Zone::kLocal) {
    return start + " has times without a zone, which are read as UTC, but in training they had " +
           "another zone; give them theirs";
  }
  return start + " has times with a zone, which are moved to UTC, but in training they had none; " +
         "take the zone off, or give them in UTC if training's were";
}

}  // namespace hornbeam
