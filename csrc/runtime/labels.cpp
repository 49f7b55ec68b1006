#include "runtime/labels.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>

#include "support/numbers.hpp"

namespace hornbeam {
namespace {

// strtod would follow the host program's locale, so it gets the digits without a decimal point.
std::optional<double> parse_number(std::string text) {
  if (const size_t point = text.find('.'); point != text.npos) {
    const size_t mark = std::min(text.find('e', point), text.size());
    const double exponent = mark < text.size() ? std::atof(&text[mark + 1]) : 0;
    if (!(std::abs(exponent) < 1000)) return std::nullopt;
    const auto shifted = static_cast<long>(exponent) - static_cast<long>(mark - point - 1);
    text = text.erase(mark).erase(point, 1) + "e" + std::to_string(shifted);
  }
  char* end;
  const double number = std::strtod(text.c_str(), &end);
  if (text.empty() || end != text.c_str() + text.size() || std::isnan(number)) return std::nullopt;
  return number;
}

// Only the digits that Python prints are taken, so that equal integers have equal text.
std::optional<Label> make_integer(std::string text) {
  const size_t first = text.rfind('-', 0) == 0, digits = text.size() - first;
  if (!digits || text.find_first_not_of("0123456789", first) != text.npos ||
      (text[first] == '0' && text != "0")) {
    return std::nullopt;
  }
  const double number = std::strtod(text.c_str(), nullptr);
  char printed[320];
  const bool is_exact =
      digits <= 15 || (std::snprintf(printed, sizeof printed, "%.0f", number), text == printed);
  return Label{std::move(text), Label::kInteger, is_exact ? std::optional(number) : std::nullopt};
}

std::optional<Label> make_label(uint8_t type, std::string text) {
  if (type == Label::kText) return Label{std::move(text), Label::kText, std::nullopt};
  if (type == Label::kInteger) return make_integer(std::move(text));
  const std::optional<double> number =
      type == Label::kBoolean ? text == "True" : parse_number(text);
  if (type > Label::kBoolean || !number) return std::nullopt;
  return Label{std::move(text), static_cast<Label::Type>(type), number};
}

bool is_fraction(double number) { return std::isfinite(number) && number != std::floor(number); }

}  // namespace

std::vector<Label> read_labels(ArrayReader& reader, const std::string& prefix) {
  const auto types = reader.read<uint8_t>(prefix + "_types");
  const auto ends = reader.read<uint64_t>(prefix + "_ends", types.size());
  const std::string_view text = reader.read_text(prefix + "_text");
  const std::string problem = "the " + prefix + " labels are malformed";
  if (!std::is_sorted(ends.begin(), ends.end()) ||
      text.size() != (ends.empty() ? 0 : ends.back())) {
    refuse_model(problem);
  }
  std::vector<Label> labels;
  labels.reserve(types.size());
  for (size_t index = 0, begin = 0, end; index < types.size(); ++index, begin = end) {
    end = static_cast<size_t>(ends[index]);
    auto label = make_label(types[index], std::string(text.substr(begin, end - begin)));
    if (!label) refuse_model(problem);
    labels.push_back(std::move(*label));
  }
  return labels;
}

Categories::Categories(std::vector<Label> labels) : labels_(std::move(labels)) {
  for (uint32_t code = 0; code < labels_.size(); ++code) {
    by_text_.push_back(code);
    if (labels_[code].number) by_number_.push_back(code);
  }
  const auto sort_by = [&](std::vector<uint32_t>& codes, const auto& key) {
    std::sort(codes.begin(), codes.end(), [&](auto a, auto b) { return key(a) < key(b); });
    const auto are_equal = [&](auto a, auto b) { return key(a) == key(b); };
    has_duplicates_ |= std::adjacent_find(codes.begin(), codes.end(), are_equal) != codes.end();
  };
  // The text "3" comes before the number 3, and so is the one that is found.
  sort_by(by_text_, [&](uint32_t code) {
    return std::pair(std::string_view(labels_[code].text), labels_[code].type != Label::kText);
  });
  sort_by(by_number_, [&](uint32_t code) { return *labels_[code].number; });
}

double Categories::code_of(std::string_view text) const {
  const auto found = std::partition_point(by_text_.begin(), by_text_.end(),
                                          [&](uint32_t code) { return labels_[code].text < text; });
  return found != by_text_.end() && labels_[*found].text == text ? *found : kNan;
}

// As in Python, 0.1 is the same label whether or not it has been through float32.
double Categories::code_of(double number) const {
  const auto narrowed = static_cast<float>(number);
  const auto narrow = [&](uint32_t code) { return static_cast<float>(*labels_[code].number); };
  auto code = std::partition_point(by_number_.begin(), by_number_.end(),
                                   [&](uint32_t each) { return *labels_[each].number < number; });
  if (code != by_number_.end() && *labels_[*code].number == number) return *code;
  if (!is_fraction(number)) return kNan;
  code = std::partition_point(by_number_.begin(), by_number_.end(),
                              [&](uint32_t each) { return narrow(each) <= narrowed; });
  while (code != by_number_.begin() && narrow(*--code) == narrowed) {
    const double known = *labels_[*code].number;
    if (is_fraction(known)) return narrowed == number || narrowed == known ? *code : kNan;
  }
  return kNan;
}

}  // namespace hornbeam
