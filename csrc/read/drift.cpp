#include "read/drift.hpp"

#include <algorithm>

namespace hornbeam {
namespace {

Problems only_if(bool holds, Problem problem) {
  return static_cast<Problems>(holds << static_cast<int>(problem));
}

}  // namespace

Problems problems_of(const Schema& schema, size_t column, bool is_missing, double feature,
                     Doubt doubt) {
  const ColumnSpec& spec = schema[column];
  if (is_missing) return only_if(!spec.had_missing, Problem::kMissingValue);
  if (spec.kind != Kind::kCategory) {
    return only_if(feature < spec.lowest || feature > spec.highest, Problem::kOutOfRange) |
           only_if(doubt == Doubt::kTimeZone, Problem::kTimeZone);
  }
  if (spec.coding == Coding::kHashes) return 0;  // which labels training saw is not known
  // An imported model may be given codes, which need not be in range.
  const auto count = static_cast<double>(spec.categories->labels().size());
  const bool is_known = feature >= 0 && feature < count;
  return only_if(!is_known && !spec.categories->is_partial(), Problem::kUnseenCategory);
}

std::vector<Finding> find_drift(ColumnReader reader, const Vector& vector) {
  std::vector<Finding> findings;
  for (uint8_t problem = 0; problem < kProblemCount; ++problem) {
    findings.push_back({reader.column, static_cast<Problem>(problem), 0, 0});
  }
  TextRoom room;
  for (size_t row = 0; row < vector.size(); ++row) {
    reader.doubt = Doubt::kNone;
    const Value value = vector.at(row, room);
    const double feature = reader.read(value);
    const Problems problems = problems_of(reader.schema, reader.column,
                                          value.type == Value::kMissing, feature, reader.doubt);
    for (size_t problem = 0; problems >> problem; ++problem) {
      if (problems >> problem & 1 && !findings[problem].count++) findings[problem].first_row = row;
    }
  }
  const auto is_empty = [](const Finding& finding) { return finding.count == 0; };
  findings.erase(std::remove_if(findings.begin(), findings.end(), is_empty), findings.end());
  return findings;
}

}  // namespace hornbeam
