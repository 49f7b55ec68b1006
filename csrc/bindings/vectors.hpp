// A column that Python holds, as a vector of the core.
#pragma once

#include "bindings/common.hpp"
#include "read/vector.hpp"

namespace hornbeam {

struct PythonVector {
  VectorPointer vector;
  py::object owner;  // of the memory that it views
  bool needs_gil = false;
};

// Several at once, since a Python object for each would cost more than reading a few rows.
struct PythonVectors {
  std::vector<PythonVector> items;
};

// Takes Vectors as they are, or a list of what as_vector takes.
std::vector<PythonVector> as_vectors(py::handle columns);

// Takes a Vector as it is, or views a NumPy vector of numbers.
PythonVector as_vector(py::handle column);

}  // namespace hornbeam
