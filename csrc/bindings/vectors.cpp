#include "bindings/vectors.hpp"

#include "bindings/python_values.hpp"
#include "read/times.hpp"

namespace hornbeam {
namespace {

void require_vector(const py::array& array) {
  if (array.ndim() != 1) throw py::value_error("a column must have one dimension");
}

PythonVector view_numbers(const py::array& array, Meaning meaning) {
  require_vector(array);
  const py::dtype dtype = array.dtype();
  const char kind = dtype.byteorder() == '>' ? '?' : dtype.kind();
  if (kind == 'b') meaning.type = Value::kBoolean;
  const VectorPointer numbers =
      make_numbers(kind == 'b'                  ? 'u'
                   : kind == 'M' || kind == 'm' ? 'i'
                                                : kind,
                   static_cast<size_t>(dtype.itemsize()), array.data(), array.strides(0),
                   static_cast<size_t>(array.size()), meaning);
  if (!numbers)
    throw py::type_error("the core cannot read arrays of " + std::string(py::str(dtype)));
  return {numbers, array};
}

// Reading a value may run code that changes the container, so each item is fetched with checks.
template <class Fetch>
class Objects final : public Vector {
 public:
  Objects(size_t size, py::object simplify, Fetch fetch)
      : Vector(size), simplify_(std::move(simplify)), values_(simplify_), fetch_(fetch) {}

  Value at(size_t row, TextRoom& room) const override {
    const py::object item = fetch_(static_cast<py::ssize_t>(row));
    return values_.read(item.ptr(), room);
  }

 private:
  py::object simplify_;
  mutable PythonValues values_;
  Fetch fetch_;
};

template <class Fetch>
PythonVector view_objects(const py::object& container, const py::object& simplify, Fetch fetch) {
  return {std::make_shared<Objects<Fetch>>(py::len(container), simplify, fetch), container, true};
}

py::object item_of(const py::object& sequence, py::ssize_t index) {
  PyObject* item = PySequence_GetItem(sequence.ptr(), index);
  if (!item) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(item);
}

py::object item_at(const py::object& row, const py::object& position) { return row[position]; }

// A key that a mapping lacks is missing, and is not given to its __missing__.
py::object entry_of(const py::object& row, const py::object& key) {
  if (!PyDict_CheckExact(row.ptr())) return row.attr("get")(key);
  PyObject* value = PyDict_GetItemWithError(row.ptr(), key.ptr());
  if (!value && PyErr_Occurred()) throw py::error_already_set();
  return py::reinterpret_borrow<py::object>(value ? value : Py_None);
}

py::object attribute_of(const py::object& row, const py::object& name) {
  PyObject* value = PyObject_GetAttr(row.ptr(), name.ptr());
  if (value) return py::reinterpret_steal<py::object>(value);
  if (!PyErr_ExceptionMatches(PyExc_AttributeError)) throw py::error_already_set();
  return PyErr_Clear(), py::none();
}

PythonVector of_objects(const py::object& values, const py::object& simplify) {
  return view_objects(values, simplify, [=](py::ssize_t row) { return item_of(values, row); });
}

// Views the columns of a list of rows, from each of which `field` takes the value for a key.
template <py::object (*field)(const py::object&, const py::object&)>
PythonVectors of_rows(const py::object& rows, const py::list& keys, const py::object& simplify) {
  PythonVectors columns;
  columns.items.reserve(keys.size());
  for (const py::handle each : keys) {
    const auto fetch = [rows, key = py::reinterpret_borrow<py::object>(each)](py::ssize_t row) {
      return field(item_of(rows, row), key);
    };
    columns.items.push_back(view_objects(rows, simplify, fetch));
  }
  return columns;
}

PythonVector of_times(const py::array& ticks, bool are_durations, int64_t per_second,
                      uint8_t zone) {
  if (per_second < 1) throw py::value_error("a second has at least one tick");
  return view_numbers(ticks,
                      {are_durations ? Value::kDuration : Value::kTime, Zone{zone}, per_second});
}

PythonVector of_dictionary(py::handle codes, py::handle values) {
  const PythonVector picks = as_vector(codes), entries = as_vector(values);
  return {make_dictionary(picks.vector, entries.vector), py::make_tuple(picks.owner, entries.owner),
          picks.needs_gil || entries.needs_gil};
}

PythonVector with_gaps(py::handle values, const py::array_t<bool, 0>& is_missing) {
  PythonVector result = as_vector(values);
  const size_t size = result.vector->size();
  require_vector(is_missing);
  if (static_cast<size_t>(is_missing.size()) != size)
    throw py::value_error("a mask has a wrong size");
  Array<uint8_t> bits(static_cast<py::ssize_t>(divide_up(size, 8)));
  uint8_t* bytes = std::fill_n(bits.mutable_data(), bits.size(), 0) - bits.size();
  const auto* flags = reinterpret_cast<const char*>(is_missing.data());
  for (size_t row = 0, step = static_cast<size_t>(is_missing.strides(0)); row < size; ++row) {
    bytes[row / 8] |= static_cast<uint8_t>(!flags[static_cast<ptrdiff_t>(row * step)] << row % 8);
  }
  result.vector = make_masked(result.vector, {bytes, 0});
  result.owner = py::make_tuple(result.owner, bits);
  return result;
}

py::object numbers_of(const PythonVector& self) {
  Array<double> numbers(static_cast<py::ssize_t>(self.vector->size()));
  if (read_numbers(*self.vector, {0, self.vector->size(), numbers.mutable_data()})) return numbers;
  return py::none();
}

}  // namespace

PythonVector as_vector(py::handle column) {
  if (!py::isinstance<py::array>(column)) return column.cast<const PythonVector&>();
  const auto array = py::reinterpret_borrow<py::array>(column);
  if ((array.dtype().kind() | 0x20) == 'm') throw py::type_error("times need a time_vector");
  return view_numbers(array, {});
}

std::vector<PythonVector> as_vectors(py::handle columns) {
  if (!py::isinstance<py::list>(columns)) return columns.cast<const PythonVectors&>().items;
  std::vector<PythonVector> vectors;
  vectors.reserve(py::len(columns));
  for (const py::handle column : columns) vectors.push_back(as_vector(column));
  return vectors;
}

void bind_vectors(py::module_& module) {
  import_value_types();
  module.def("zone_named",
             [](std::string_view name) { return static_cast<int>(zone_named(name)); });
  py::class_<PythonVector>(module, "Vector").def("numbers", &numbers_of);
  py::class_<PythonVectors>(module, "Vectors");
  module.def("object_vector", &of_objects);
  module.def("entry_vectors", &of_rows<entry_of>);
  module.def("item_vectors", &of_rows<item_at>);
  module.def("attribute_vectors", &of_rows<attribute_of>);
  module.def("time_vector", &of_times);
  module.def("dictionary_vector", &of_dictionary);
  module.def("masked_vector", &with_gaps);
}

}  // namespace hornbeam
