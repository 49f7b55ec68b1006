#include "read/categories.hpp"

#include <algorithm>
#include <cmath>

#include "read/text.hpp"
#include "read/times.hpp"

namespace hornbeam {
namespace {

std::optional<bool> truth_of(double number) {
  return number == 0 || number == 1 ? std::optional(number == 1) : std::nullopt;
}

std::optional<bool> truth_of(const Label& label) {
  if (label.type == Label::kText) return parse_boolean(trim(label.text));
  return truth_of(label.number.value_or(kNan));
}

// A column of whole numbers gains ".0" when pandas meets a gap in it.
std::string_view without_point_zero(std::string_view text) {
  const size_t size = text.size();
  const bool has_it = size > 2 && text.substr(size - 2) == ".0" &&
                      std::all_of(text.begin() + (text[0] == '-'), text.end() - 2, is_digit);
  return has_it ? text.substr(0, size - 2) : text;
}

}  // namespace

Categories::Categories(std::vector<Label> labels, bool is_partial)
    : labels_(std::move(labels)), is_partial_(is_partial) {
  index_labels();
  find_booleans();
}

void Categories::index_labels() {
  std::vector<TextIndex::Entry> texts, printed, trimmed;
  std::vector<NumberIndex::Entry> numbers, parsed;
  for (uint32_t code = 0; code < labels_.size(); ++code) {
    const Label& label = labels_[code];
    const std::string_view bare = trim(label.text);
    (label.type == Label::kText ? texts : printed).push_back({label.text, code});
    if (bare.size() < label.text.size()) trimmed.push_back({bare, code});
    if (label.number) {
      numbers.push_back({*label.number, code});
    } else if (const std::optional<double> number = parse_number(bare)) {
      parsed.push_back({*number, code});
    }
  }
  text_count_ = texts.size();
  by_number_ = NumberIndex(numbers);
  by_parsed_number_ = NumberIndex(std::move(parsed));
  by_trimmed_text_ = TextIndex(std::move(trimmed));
  // The text "3" comes before the number 3, and so is the one that is found.
  texts.insert(texts.end(), printed.begin(), printed.end());
  by_text_ = TextIndex(texts);
  const TextIndex by_printed(printed);
  for (size_t index = 0; index < texts.size(); ++index) {
    const TextIndex& own = index < text_count_ ? by_text_ : by_printed;
    has_duplicates_ |= own.find(texts[index].text).code != texts[index].code;
  }
  for (const auto& entry : numbers) has_duplicates_ |= by_number_.find(entry.number).count > 1;
}

// Short words count only as a pair, since F may be a sex and NO a country.
void Categories::find_booleans() {
  const bool is_pair = labels_.size() == 2 && truth_of(labels_[0]) && truth_of(labels_[1]);
  size_t counts[2] = {};
  for (uint32_t code = 0; code < labels_.size(); ++code) {
    const std::optional<bool> truth = truth_of(labels_[code]);
    const bool is_sure = is_pair || labels_[code].number || trim(labels_[code].text).size() > 3;
    if (truth && is_sure) boolean_codes_[*truth] = counts[*truth]++ ? kNan : code;
  }
  is_boolean_ = counts[0] < 2 && counts[1] < 2 && counts[0] + counts[1] == labels_.size();
}

double Categories::code_of_trimmed(std::string_view text) const {
  const std::string_view bare = trim(text);
  if (const Found plain = by_text_.find(bare); plain.count) return plain.code;
  const Found padded = by_trimmed_text_.find(bare);
  return padded.count == 1 ? padded.code : kNan;
}

std::optional<double> Categories::match(const Value& value) const {
  if (value.type != Value::kText) return match_number(value);
  if (const Found exact = by_text_.find(value.text); exact.count) return exact.code;
  return is_partial_ && has_only_text() ? kNan : match_text(trim(value.text));
}

std::optional<double> Categories::match_text(std::string_view text) const {
  if (const double code = code_of_trimmed(text); code == code) return code;
  if (const double code = code_of(without_point_zero(text)); code == code) return code;
  if (is_boolean_) {
    const std::optional<bool> word = parse_boolean(text);
    const auto truth = word ? word : truth_of(parse_number(text).value_or(kNan));
    if (truth) return boolean_codes_[*truth];
  }
  if (has_only_text()) return kNan;
  if (const auto number = parse_number(text)) return match_written_number(text, *number);
  // A time that serves as a label is kept as its seconds.
  const std::optional<Value> time = parse_time(text), span = parse_duration(text);
  if (time || span) {
    if (const double code = code_of((time ? time : span)->number); code == code) return code;
  }
  if (const auto truth = parse_boolean(text); truth && text.size() > 3) {
    if (const double code = boolean_codes_[*truth]; code == code) return code;
  }
  return text_count_ ? std::optional(kNan) : std::nullopt;
}

// A long integer has been looked for by its digits, and its nearest double could be another id.
double Categories::match_written_number(std::string_view text, double number) const {
  const bool is_rounded =
      std::abs(number) >= kExactIntegers && text.find_first_of("eEiI") == text.npos;
  return is_rounded ? kNan : code_of(number);
}

std::optional<double> Categories::match_number(const Value& value) const {
  const std::optional<double> unseen = could_be_numbers() ? std::optional(kNan) : std::nullopt;
  if (!value.text.empty()) {  // a long integer
    const double code = code_of_trimmed(value.text);
    return code == code ? code : unseen;
  }
  // As doubles, long ids that differ are equal.
  const bool is_rounded = std::abs(value.number) >= kExactIntegers;
  if (is_rounded && by_parsed_number_.find(value.number).count) return std::nullopt;
  if (const Found exact = by_number_.find(value.number); exact.count) return exact.code;
  if (!value.is_number()) return has_only_text() ? std::nullopt : unseen;
  const std::optional<bool> truth = truth_of(value.number);
  if (truth && (is_boolean_ || value.type == Value::kBoolean)) {
    if (const double code = boolean_codes_[*truth]; is_boolean_ || code == code) return code;
  }
  const Found parsed = by_parsed_number_.find(value.number);
  if (parsed.count > 1) return std::nullopt;
  return parsed.count ? parsed.code : unseen;
}

}  // namespace hornbeam
