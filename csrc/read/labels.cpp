#include "read/labels.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "read/text.hpp"

namespace hornbeam {
namespace {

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

std::string describe(const Label& label) {
  return label.type == Label::kText ? quote(label.text) : label.text;
}

}  // namespace hornbeam
