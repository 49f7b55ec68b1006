// Python's objects as the core's values.
#pragma once

#include "bindings/common.hpp"
#include "read/labels.hpp"
#include "read/value.hpp"

namespace hornbeam {

// Reads the ordinary kinds of object itself, and has Python simplify any other.
class PythonValues {
 public:
  // `simplify` is hornbeam.data.values.simplify, which must outlive this.
  explicit PythonValues(py::handle simplify) : simplify_(simplify) {}

  // The text of the result lasts until the next call.
  Value read(PyObject* object, TextRoom& room) {
    if (PyFloat_CheckExact(object)) return Value::of_float(PyFloat_AS_DOUBLE(object));
    return object == Py_None ? Value{} : read_other(object, room);
  }

 private:
  Value read_other(PyObject* object, TextRoom& room);
  std::optional<Value> read_ordinary(TextRoom& room);
  Value read_integer(TextRoom& room);

  py::handle simplify_;
  py::object kept_;  // the object that is being read, which its container might let go
};

// Views a str as UTF-8, in which a lone surrogate takes its usual three bytes. That may need a new
// object, which then takes the place of `text`.
std::string_view utf8_of(py::object& text);

py::object to_python(const Label& label);
py::tuple to_python(const std::vector<Label>& labels);

// Finds the types that PythonValues knows. Call it once, on import.
void import_value_types();

}  // namespace hornbeam
