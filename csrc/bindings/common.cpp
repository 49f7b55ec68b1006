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
  throw py::type_error("the core cannot read arrays of " + std::string(py::str(py::handle(dtype))));
}

py::array as_array(py::handle object) {
  if (!py::isinstance<py::array>(object)) throw py::type_error("features must be arrays");
  return py::reinterpret_borrow<py::array>(object);
}

size_t append_dense(const py::array& array, std::vector<Column>& columns) {
  if (array.ndim() != 1 && array.ndim() != 2) throw py::value_error("features have a wrong shape");
  const Column first{static_cast<const char*>(array.data()), array.strides(0), number_type(array)};
  const py::ssize_t count = array.ndim() == 1 ? 1 : array.shape(1);
  const py::ssize_t step = array.ndim() == 1 ? 0 : array.strides(1);
  for (py::ssize_t index = 0; index < count; ++index) {
    columns.emplace_back(first).data += index * step;
  }
  return static_cast<size_t>(array.shape(0));
}

template <class T>
Array<T> exact_array(py::handle object) {
  if (!py::isinstance<Array<T>>(object)) throw py::type_error("sparse indices have a wrong type");
  return py::reinterpret_borrow<Array<T>>(object);
}

// The rows' indices are not trusted either: the core checks each where it uses it.
size_t append_sparse(py::handle sparse, std::vector<Column>& columns) {
  const py::array values = as_array(sparse.attr("values"));
  const auto rows = exact_array<int32_t>(sparse.attr("stored_rows"));
  const auto absent = sparse.attr("absent").cast<double>();
  const NumberType type = number_type(values);
  const std::vector<int64_t> starts = checked_bounds(exact_array<int64_t>(sparse.attr("starts")),
                                                     std::min(values.shape(0), rows.size()));
  for (size_t index = 0; index + 1 < starts.size(); ++index) {
    const int64_t start = starts[index];
    columns.push_back({static_cast<const char*>(values.data()) + start * values.strides(0),
                       values.strides(0), type, rows.data() + start,
                       static_cast<size_t>(starts[index + 1] - start), absent});
  }
  return sparse.attr("rows").cast<size_t>();
}

void append_columns(py::handle part, Table& table) {
  const bool is_first = table.columns.empty();
  const size_t rows = py::isinstance<py::array>(part) ? append_dense(as_array(part), table.columns)
                                                      : append_sparse(part, table.columns);
  if (!is_first && rows != table.rows) throw py::value_error("the columns differ in length");
  table.rows = rows;
}

}  // namespace

std::vector<int64_t> checked_bounds(const Array<int64_t>& bounds, int64_t size) {
  std::vector<int64_t> copy(bounds.data(), bounds.data() + bounds.size());
  if (copy.empty() || copy.front() < 0 || copy.back() > size ||
      !std::is_sorted(copy.begin(), copy.end())) {
    throw py::value_error("the bounds of columns or groups are out of order or out of range");
  }
  return copy;
}

Table view_table(py::handle features) {
  Table table;
  table.columns.reserve(32);
  if (py::isinstance<py::array>(features)) {
    append_columns(features, table);
  } else {
    static PyObject* const blocks = PyUnicode_InternFromString("blocks");
    for (const py::handle block : py::list(features.attr(blocks))) append_columns(block, table);
  }
  return table;
}

}  // namespace hornbeam
