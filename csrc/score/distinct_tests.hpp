// Finds the distinct tests among a forest's splits.
#pragma once

#include "score/forest_arrays.hpp"

namespace hornbeam {

// Lists the tests in the order of the features, which is that of the caller's memory, and writes
// each split's number among them. The arrays of splits must agree in length.
TestArrays distinct_tests(const ForestArrays& forest, std::vector<uint32_t>& test_of_split);

}  // namespace hornbeam
