// What the bindings share: pybind11, and conversions of arrays.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <optional>

#include "bindings/classes.hpp"
#include "bindings/gil.hpp"
#include "support/table.hpp"

namespace hornbeam {

namespace py = pybind11;
using namespace pybind11::literals;

template <class T>
using Array = py::array_t<T, py::array::c_style>;

// Views an array, or a FeatureMatrix that is in memory. `features` must outlive the result.
Table view_table(py::handle features);

// Copies the bounds of consecutive ranges, so that no other thread can change them once they are
// checked. Throws unless they never fall, and lie from 0 to `size`.
std::vector<int64_t> checked_bounds(const Array<int64_t>& bounds, int64_t size);

// The array's data, or null for None. Throws unless it has `size` items.
template <class T>
const T* checked_data(const std::optional<Array<T>>& array, size_t size) {
  if (!array) return nullptr;
  if (static_cast<size_t>(array->size()) != size)
    throw py::value_error("an array has a wrong size");
  return array->data();
}

inline double* checked_output(Array<double>& array, size_t size) {
  checked_data<double>(array, size);
  return array.mutable_data();
}

template <class T>
Array<T> to_array(const std::vector<T>& values) {
  return Array<T>(static_cast<py::ssize_t>(values.size()), values.data());
}

// These run once, at import. Optimising them for size makes them quicker to compile.
[[gnu::cold]] void bind_model(py::module_& module);
[[gnu::cold]] void bind_scoring(py::module_& module);
[[gnu::cold]] void bind_vectors(py::module_& module);
[[gnu::cold]] void bind_arrow(py::module_& module);
[[gnu::cold]] void bind_reader(py::module_& module);
[[gnu::cold]] void bind_text(py::module_& module);
[[gnu::cold]] void bind_training(py::module_& module);

}  // namespace hornbeam
