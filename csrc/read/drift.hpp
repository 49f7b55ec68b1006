// Finds where values differ from those that a model was trained on.
#pragma once

#include "read/vector.hpp"

namespace hornbeam {

// In the order in which a column's are reported. hornbeam.h has these numbers.
enum class Problem : uint8_t { kOutOfRange, kUnseenCategory, kMissingValue, kTimeZone };
constexpr size_t kProblemCount = 4;

// A set of problems, with a bit for each.
using Problems = uint8_t;

// Returns the problems of a value that has been read as `feature`, with that doubt.
Problems problems_of(const Schema& schema, size_t column, bool is_missing, double feature,
                     Doubt doubt);

struct Finding {
  size_t column;
  Problem problem;
  size_t count, first_row;
};

// Lists each problem that some of a column's rows have.
std::vector<Finding> find_drift(ColumnReader reader, const Vector& vector);

}  // namespace hornbeam
