#include "bindings/common.hpp"

namespace hornbeam {
namespace {

NumberType number_type(const py::array& array) {
  const py::dtype dtype = array.dtype();
  const char kind = dtype.byteorder() == '>' ? '?' : dtype.kind();
  const py::ssize_t size = dtype.itemsize();
  if (kind == 'f' && size == 8) return NumberType::kFloat64;
  if (kind == 'f' && size == 4) return NumberType::kFloat32;
  if (kind == 'i' && size == 8) return NumberType::kInt64;
  if (kind == 'i' && size == 4) return NumberType::kInt32;
  if (kind == 'i' && size == 2) return NumberType::kInt16;
  if (kind == 'i' && size == 1) return NumberType::kInt8;
  if ((kind == 'u' || kind == 'b') && size == 1) return NumberType::kUint8;
  throw py::type_error("the core cannot read arrays of " + std::string(py::str(dtype)));
}

py::array as_array(py::handle object, py::ssize_t dimensions) {
  if (!py::isinstance<py::array>(object)) throw py::type_error("features must be arrays");
  auto array = py::reinterpret_borrow<py::array>(object);
  if (array.ndim() != dimensions) throw py::value_error("a feature array has a wrong shape");
  return array;
}

}  // namespace

Table view_table(py::handle features) {
  Table table;
  if (!py::isinstance<py::list>(features)) {
    const py::array matrix = as_array(features, 2);
    const NumberType type = number_type(matrix);
    const auto* data = static_cast<const char*>(matrix.data());
    table.rows = static_cast<size_t>(matrix.shape(0));
    table.columns.reserve(static_cast<size_t>(matrix.shape(1)));
    for (py::ssize_t column = 0; column < matrix.shape(1); ++column) {
      table.columns.push_back({data + column * matrix.strides(1), matrix.strides(0), type});
    }
    return table;
  }
  for (const py::handle item : features) {
    const py::array column = as_array(item, 1);
    const auto rows = static_cast<size_t>(column.shape(0));
    if (!table.columns.empty() && rows != table.rows) {
      throw py::value_error("the columns differ in length");
    }
    table.rows = rows;
    table.columns.push_back(
        {static_cast<const char*>(column.data()), column.strides(0), number_type(column)});
  }
  return table;
}

}  // namespace hornbeam
