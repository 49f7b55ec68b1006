// Matches a table's column names to a schema's.
#include <algorithm>

#include "read/schema.hpp"
#include "read/text.hpp"

namespace hornbeam {
namespace {

constexpr size_t kAbsent = SIZE_MAX, kMostNamesListed = 5;

std::optional<size_t> to_position(double code) {
  return code == code ? std::optional(static_cast<size_t>(code)) : std::nullopt;
}

std::optional<size_t> parse_position(std::string_view digits, size_t size) {
  size_t position = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), position);
  const bool is_plain = error == std::errc() && end == digits.data() + digits.size() &&
                        (digits[0] != '0' || digits.size() == 1);
  return is_plain && position < size ? std::optional(position) : std::nullopt;
}

std::vector<size_t> positions_without_index(const std::vector<ColumnName>& names, size_t wanted) {
  std::vector<size_t> positions;
  for (size_t position = 0; position < names.size(); ++position) {
    if (names.size() == wanted || !is_stored_index(names[position].text)) {
      positions.push_back(position);
    }
  }
  if (positions.size() == wanted) return positions;
  throw std::invalid_argument("X has " + std::to_string(positions.size()) +
                              " features, but hornbeam is expecting " + std::to_string(wanted) +
                              " features as input");
}

}  // namespace

bool is_stored_index(std::string_view name) {
  constexpr std::string_view kStart = "__index_level_";
  if (name == "__null_dask_index__") return true;
  return name.size() > kStart.size() + 2 && name.substr(0, kStart.size()) == kStart &&
         name.substr(name.size() - 2) == "__" &&
         std::all_of(name.begin() + kStart.size(), name.end() - 2, is_digit);
}

std::optional<size_t> Schema::find_exactly(ColumnName name) const {
  if (!names_) return name.is_integer ? parse_position(name.text, size()) : std::nullopt;
  std::optional<size_t> found = to_position(names_->code_of(name.text));
  if (found && name.is_integer && names()[*found].type == Label::kText) {
    return to_position(names_->code_of(parse_number(name.text).value_or(kNan)));
  }
  return found && !name.is_integer && names()[*found].type != Label::kText ? std::nullopt : found;
}

std::optional<size_t> Schema::find(ColumnName name) const {
  if (const std::optional<size_t> exact = find_exactly(name)) return exact;
  if (!names_) return parse_position(trim(name.text), size());
  if (has(kUnderscoredNames) && name.text.find(' ') != name.text.npos) {
    std::string underscored(name.text);
    std::replace(underscored.begin(), underscored.end(), ' ', '_');
    if (const auto found = to_position(names_->code_of(underscored))) return found;
  }
  return to_position(names_->code_of_trimmed(name.text));
}

std::vector<size_t> Schema::locate(const std::vector<ColumnName>& names,
                                   bool may_go_by_position) const {
  std::vector<size_t> positions(size(), kAbsent);
  std::vector<bool> is_exact(size());
  std::optional<size_t> contested;  // a column that two names fit equally well
  for (const bool exactly : {true, false}) {
    for (size_t position = 0; position < names.size(); ++position) {
      const auto column = exactly ? find_exactly(names[position]) : find(names[position]);
      if (!column || (!exactly && is_exact[*column])) continue;
      if (positions[*column] != kAbsent) contested = column;
      positions[*column] = position, is_exact[*column] = exactly;
    }
    if (std::count(positions.begin(), positions.end(), kAbsent)) continue;
    if (!contested) return positions;
    throw std::invalid_argument("column " + describe(name(*contested)) + " appears more than once");
  }
  if (!has(kByPosition) || !may_go_by_position) {
    refuse_absent([&](size_t column) { return positions[column] == kAbsent; });
  }
  return positions_without_index(names, size());
}

void Schema::refuse_absent(const std::function<bool(size_t)>& is_absent) const {
  std::string listed;
  size_t count = 0;
  for (size_t column = 0; column < size(); ++column) {
    if (!is_absent(column) || ++count > kMostNamesListed) continue;
    listed += (count > 1 ? ", " : " ") + describe(name(column));
  }
  if (count > kMostNamesListed)
    listed += " and " + std::to_string(count - kMostNamesListed) + " more";
  throw std::invalid_argument(
      (count > 1 ? "the model needs the columns" : "the model needs the column") + listed);
}

}  // namespace hornbeam
