// Turns Python rows into features without running Python code, for the ordinary kinds of value.
#include "bindings/common.hpp"
#include "score/scorer.hpp"

namespace hornbeam {
namespace {

// Room for a row, on the stack unless it is very wide.
class Scratch {
 public:
  explicit Scratch(size_t size) : heap_(size > kOnStack ? size : 0) {}
  double* data() { return heap_.empty() ? stack_ : heap_.data(); }

 private:
  static constexpr size_t kOnStack = 512;
  double stack_[kOnStack];
  std::vector<double> heap_;
};

}  // namespace

class RowReader {
 public:
  // Each column reads as None (a number), a dict (codes by label) or anything else (always ask).
  // `convert(column, value)` and `arrange(row)` deal with whatever is not ordinary, or raise.
  RowReader(py::tuple names, py::tuple label_codes, py::object convert, py::object arrange,
            py::tuple real_types, bool arrange_sequences)
      : names_(std::move(names)),
        label_codes_(std::move(label_codes)),
        real_types_(std::move(real_types)),
        convert_(std::move(convert)),
        arrange_(std::move(arrange)),
        width_(names_.size()),
        arrange_sequences_(arrange_sequences) {
    if (label_codes_.size() != width_)
      throw py::value_error("each column needs an entry in label_codes");
  }

  py::object predict(const Scorer& scorer, const Link& link, py::handle row,
                     py::handle offsets) const {
    if (scorer.column_count() != width_) throw py::value_error("not this model's reader");
    const size_t outputs = scorer.forest().output_count();
    Scratch scratch(width_ + 2 * outputs);
    double *features = scratch.data(), *predictions = features + width_;
    read(row, features, arrange_sequences_ && !PyDict_CheckExact(row.ptr()));
    double* shifts = offsets.is_none() ? nullptr : predictions + outputs;
    for (size_t k = 0; shifts && k < outputs; ++k) shifts[k] = offsets[py::int_(k)].cast<double>();
    scorer.predict_row(features, link, predictions, shifts);
    if (link.width(outputs) == 1) return py::float_(predictions[0]);
    py::tuple result(outputs);
    for (size_t k = 0; k < outputs; ++k) result[k] = py::float_(predictions[k]);
    return result;
  }

  Array<double> read_rows(const py::list& rows) const {
    Array<double> matrix({rows.size(), width_});
    for (py::ssize_t index = 0; index < matrix.shape(0); ++index) {
      const py::object row = rows[static_cast<size_t>(index)];
      read(row, matrix.mutable_data() + static_cast<size_t>(index) * width_, false);
    }
    return matrix;
  }

 private:
  void read(py::handle row, double* features, bool must_arrange) const {
    if ((must_arrange || !try_read(row, features)) && !try_read(arrange_(row), features)) {
      throw py::value_error("the row does not have the model's columns");
    }
  }

  bool try_read(py::handle row, double* features) const {
    PyObject* object = row.ptr();
    const bool is_dict = PyDict_CheckExact(object);
    if (!is_dict && !PyList_CheckExact(object) && !PyTuple_CheckExact(object)) return false;
    for (size_t column = 0; column < width_; ++column) {
      // Checked for each column, since converting a value may run code that changes the row.
      if (!is_dict && static_cast<size_t>(PySequence_Fast_GET_SIZE(object)) != width_) return false;
      PyObject* value = is_dict ? PyDict_GetItem(object, PyTuple_GET_ITEM(names_.ptr(), column))
                                : PySequence_Fast_GET_ITEM(object, column);
      if (!value) return false;
      features[column] = read_value(column, value);
    }
    return true;
  }

  double read_value(size_t column, PyObject* value) const {
    PyObject* codes = PyTuple_GET_ITEM(label_codes_.ptr(), column);
    if (value == Py_None) return kNan;
    if (codes == Py_None) {
      if (PyFloat_Check(value)) return PyFloat_AS_DOUBLE(value);
      if (is_real(value)) {
        const double number =
            PyLong_Check(value) ? PyLong_AsDouble(value) : PyFloat_AsDouble(value);
        if (!PyErr_Occurred()) return number;
        PyErr_Clear();
      }
    } else if (PyDict_CheckExact(codes) &&
               (PyUnicode_CheckExact(value) || PyFloat_Check(value) || is_real(value))) {
      PyObject* code = PyDict_GetItem(codes, value);
      if (code) return PyFloat_AsDouble(code);
      if (PyFloat_Check(value) && std::isnan(PyFloat_AS_DOUBLE(value))) return kNan;
    }
    return convert_(column, py::handle(value)).cast<double>();
  }

  bool is_real(PyObject* value) const {
    for (const py::handle type : real_types_) {
      if (type.ptr() == reinterpret_cast<PyObject*>(Py_TYPE(value))) return true;
    }
    return false;
  }

  py::tuple names_, label_codes_, real_types_;
  py::object convert_, arrange_;
  size_t width_;
  bool arrange_sequences_;
};

void bind_row_reader(py::module_& module) {
  py::class_<RowReader>(module, "RowReader")
      .def(py::init<py::tuple, py::tuple, py::object, py::object, py::tuple, bool>())
      .def("predict", &RowReader::predict)
      .def("read_rows", &RowReader::read_rows);
}

}  // namespace hornbeam
