// Reads Python's rows and columns through a schema.
#include "bindings/python_values.hpp"
#include "bindings/vectors.hpp"
#include "read/drift.hpp"
#include "score/scorer.hpp"

namespace hornbeam {
namespace {

// Up to this many rows, copying every column costs less than making an array for each.
constexpr size_t kFewRows = 256;
constexpr size_t kTaskRows = 1 << 14;
// A query engine's threads each bring a few thousand rows at a time.
constexpr size_t kMostRowsWithGil = 1024;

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

py::array borrow_column(const Column& column, size_t rows, py::handle owner) {
  constexpr const char* kDtypes[] = {"f8", "f4", "i8", "i4", "i2", "i1", "u1"};  // by NumberType
  py::array array(py::dtype(kDtypes[static_cast<size_t>(column.type)]),
                  {static_cast<py::ssize_t>(rows)}, {column.stride}, column.data, owner);
  array.attr("flags").attr("writeable") = false;
  return array;
}

// A column whose values are to be converted.
struct Conversion {
  ColumnReader reader;
  PythonVector source;
  double* out;
};

}  // namespace

class Reader {
 public:
  Reader(std::shared_ptr<Schema> schema, py::object simplify, py::object warn)
      : schema_(std::move(schema)), simplify_(std::move(simplify)), warn_(std::move(warn)) {}

  std::vector<size_t> locate(const py::iterable& given, bool may_go_by_position) const {
    std::vector<py::object> texts;
    std::vector<ColumnName> names;
    texts.reserve(py::len_hint(given)), names.reserve(texts.capacity());
    for (const py::handle name : given) {
      const bool is_integer = PyLong_Check(name.ptr());
      names.push_back({utf8_of(texts.emplace_back(py::str(name))), is_integer});
    }
    return schema_->locate(names, may_go_by_position);
  }

  std::optional<size_t> find(py::handle name) const {
    py::object text = py::str(name);
    return schema_->find({utf8_of(text), PyLong_Check(name.ptr()) != 0});
  }

  // Returns the features of the columns from `first` on, as blocks. Numbers stay where they lie.
  py::list read(size_t first, py::handle columns, size_t rows, bool by_position,
                size_t threads) const {
    std::vector<PythonVector> sources = as_vectors(columns);
    const size_t count = sources.size();
    require_columns(first, count);
    py::list blocks;
    double* next = rows <= kFewRows ? add_block(blocks, {rows, count}) : nullptr;
    std::vector<Conversion> conversions;
    conversions.reserve(count);
    for (size_t index = 0; index < count; ++index) {
      const ColumnReader reader{*schema_, first + index, by_position};
      PythonVector& source = sources[index];
      if (source.vector->size() != rows) throw py::value_error("the columns differ in length");
      if (const auto view = source.vector->view(); view && !next && reader.takes_numbers()) {
        blocks.append(borrow_column(*view, rows, source.owner));
      } else {
        double* out = next ? next + index * rows : add_block(blocks, {rows});
        conversions.push_back({reader, std::move(source), out});
      }
    }
    convert(conversions, rows, threads);
    for (const Conversion& each : conversions) report(each.reader);
    return blocks;
  }

  // Scores a dict that has every column, or a list, tuple or vector of numbers that is as long as
  // the model's columns. Returns None for any other row.
  py::object predict_row(const Scorer& scorer, const Link& link, py::handle row, py::handle offsets,
                         bool by_position) const {
    const FeaturePipeline& pipeline = scorer.pipeline();
    if (pipeline.column_count() != schema_->size())
      throw py::value_error("not this model's reader");
    const size_t outputs = scorer.forest().output_count();
    Scratch scratch(pipeline.input_count() + 2 * outputs);
    double *features = scratch.data(), *predictions = features + pipeline.input_count();
    if (!read_row(row, by_position, pipeline, features)) return py::none();
    double* shifts = offsets.is_none() ? nullptr : predictions + outputs;
    for (size_t k = 0; shifts && k < outputs; ++k) shifts[k] = offsets[py::int_(k)].cast<double>();
    scorer.predict_row(features, link, predictions, shifts);
    if (link.width(outputs) == 1) return py::float_(predictions[0]);
    py::tuple result(outputs);
    for (size_t k = 0; k < outputs; ++k) result[k] = py::float_(predictions[k]);
    return result;
  }

  // Returns each problem of a column as its number, its count of rows and the first of them.
  py::list check(size_t column, py::handle one_vector, bool by_position) const {
    require_columns(column, 1);
    const PythonVector source = as_vectors(one_vector).at(0);
    py::list findings;
    naming(column, [&] {
      for (const Finding& each : find_drift({*schema_, column, by_position}, *source.vector)) {
        findings.append(py::make_tuple(static_cast<int>(each.problem), each.count, each.first_row));
      }
    });
    return findings;
  }

  // Returns the code of each value in a category column. It refuses none, but gives NaN.
  Array<double> match(size_t column, py::handle values) const {
    require_columns(column, 1);
    const auto& categories = (*schema_)[column].categories;
    if (!categories) throw py::value_error("the column has no categories");
    const PythonVector source = as_vector(values);
    Array<double> codes(static_cast<py::ssize_t>(source.vector->size()));
    TextRoom room;
    for (size_t row = 0; row < source.vector->size(); ++row) {
      const Value value = source.vector->at(row, room);
      codes.mutable_data()[row] =
          value.type == Value::kMissing ? kNan : categories->match(value).value_or(kNan);
    }
    return codes;
  }

 private:
  static double* add_block(py::list& blocks, std::vector<size_t> shape) {
    py::array_t<double, py::array::f_style> block(std::move(shape));
    blocks.append(block);
    return block.mutable_data();
  }

  void require_columns(size_t first, size_t count) const {
    if (first > schema_->size() || count > schema_->size() - first) {
      throw py::index_error("the model has no such column");
    }
  }

  // Runs some reading, and puts the column's name to the TypeError of an object that is no value.
  template <class Work>
  void naming(const size_t& column, const Work& work) const {
    try {
      work();
    } catch (py::error_already_set& error) {
      if (!error.matches(PyExc_TypeError)) throw;
      const py::object name = to_python(schema_->name(column));
      PyErr_Format(PyExc_TypeError, "column %R holds %S", name.ptr(), error.value().ptr());
      throw py::error_already_set();
    }
  }

  void report(const ColumnReader& reader) const {
    if (reader.doubt != Doubt::kNone) warn_(schema_->explain(reader.column, reader.doubt));
  }

  void convert(std::vector<Conversion>& conversions, size_t rows, size_t threads) const {
    std::vector<Conversion*> without_gil;
    for (Conversion& each : conversions) {
      if (rows > kMostRowsWithGil && !each.source.needs_gil) {
        without_gil.push_back(&each);
        continue;
      }
      for (size_t begin = 0; begin < rows; begin += kTaskRows) {
        const Stretch stretch{begin, std::min(kTaskRows, rows - begin), each.out + begin};
        naming(each.reader.column, [&] { each.source.vector->read(each.reader, stretch); });
        if (begin && PyErr_CheckSignals() != 0) throw py::error_already_set();
      }
    }
    if (rows <= kTaskRows) threads = 1;
    if (!without_gil.empty()) long_work([&] { convert_on_threads(without_gil, rows, threads); });
  }

  static void convert_on_threads(const std::vector<Conversion*>& conversions, size_t rows,
                                 size_t threads) {
    const size_t parts = divide_up(rows, kTaskRows);
    std::vector<Doubt> doubts(conversions.size() * parts);
    parallel_for(doubts.size(), threads, [&](size_t task, size_t) {
      const Conversion& each = *conversions[task / parts];
      const size_t begin = task % parts * kTaskRows;
      ColumnReader reader = each.reader;
      each.source.vector->read(reader,
                               {begin, std::min(kTaskRows, rows - begin), each.out + begin});
      doubts[task] = reader.doubt;
    });
    for (size_t task = 0; task < doubts.size(); ++task) {
      if (doubts[task] != Doubt::kNone) conversions[task / parts]->reader.doubt = doubts[task];
    }
  }

  bool read_row(py::handle row, bool by_position, const FeaturePipeline& pipeline,
                double* features) const {
    PyObject* object = row.ptr();
    const size_t width = schema_->size();
    PythonValues values(simplify_);
    TextRoom room;
    const auto read = [&](ColumnReader& reader, const Value& value) {
      pipeline.read_text(reader.column, value, features);
      return reader.read(value);
    };
    const auto from_objects = [&](bool in_order, const auto& fetch) {
      return read_values(in_order, features, [&](ColumnReader& reader, double& feature) {
        PyObject* item = fetch(reader.column);
        // The commonest case needs no Value, which would cost more than reading it.
        if (item && PyFloat_CheckExact(item) && reader.takes_numbers()) {
          feature = PyFloat_AS_DOUBLE(item);
        } else if (item) {
          feature = read(reader, values.read(item, room));
        }
        return item != nullptr;
      });
    };
    if (PyDict_CheckExact(object)) {
      PyObject* names = keys().ptr();
      return from_objects(false, [&](size_t column) {
        return PyDict_GetItem(object, PyTuple_GET_ITEM(names, column));
      });
    }
    if (PyList_CheckExact(object) || PyTuple_CheckExact(object)) {
      // Checked for each column, since reading a value may run code that changes the row.
      return from_objects(by_position, [&](size_t column) {
        const bool fits = static_cast<size_t>(PySequence_Fast_GET_SIZE(object)) == width;
        return fits ? PySequence_Fast_GET_ITEM(object, column) : nullptr;
      });
    }
    const VectorPointer numbers = view_row(row);
    return numbers &&
           read_values(by_position, features, [&](ColumnReader& reader, double& feature) {
             feature = read(reader, numbers->at(reader.column, room));
             return true;
           });
  }

  // Views a plain array of the usual numbers, one for each column, or returns null.
  VectorPointer view_row(py::handle row) const {
    if (Py_TYPE(row.ptr()) != py::detail::npy_api::get().PyArray_Type_) return nullptr;
    const auto array = py::reinterpret_borrow<py::array>(row);
    const py::dtype dtype = array.dtype();
    const auto size = static_cast<size_t>(array.size());
    if (array.ndim() != 1 || size != schema_->size() || dtype.byteorder() == '>') return nullptr;
    return make_numbers(dtype.kind(), static_cast<size_t>(dtype.itemsize()), array.data(),
                        array.strides(0), size);
  }

  // Calls fetch(reader, feature) for each column, which returns false if the row lacks it.
  template <class Fetch>
  bool read_values(bool by_position, double* features, const Fetch& fetch) const {
    std::vector<ColumnReader> doubted;
    size_t column = 0;
    naming(column, [&] {
      for (; column < schema_->size(); ++column) {
        ColumnReader reader{*schema_, column, by_position};
        if (!fetch(reader, features[column])) return;
        if (reader.doubt != Doubt::kNone) doubted.push_back(reader);
      }
    });
    if (column < schema_->size()) return false;
    for (const ColumnReader& reader : doubted) report(reader);
    return true;
  }

  // Made on first use, since a model may have millions of columns and never see a dict.
  const py::object& keys() const {
    if (keys_) return keys_;
    py::tuple names(schema_->size());
    for (size_t column = 0; column < names.size(); ++column) {
      PyObject* name = to_python(schema_->name(column)).release().ptr();
      if (PyUnicode_Check(name)) PyUnicode_InternInPlace(&name);
      names[column] = py::reinterpret_steal<py::object>(name);
    }
    if (!keys_) keys_ = names;  // another thread may have been quicker
    return keys_;
  }

  std::shared_ptr<Schema> schema_;
  py::object simplify_, warn_;
  mutable py::object keys_;
};

void bind_reader(py::module_& module) {
  module.def("is_stored_index", &is_stored_index);
  py::class_<Reader>(module, "Reader")
      .def(py::init<std::shared_ptr<Schema>, py::object, py::object>())
      .def("find", &Reader::find)
      .def("locate", &Reader::locate)
      .def("read", &Reader::read)
      .def("predict_row", &Reader::predict_row)
      .def("check", &Reader::check)
      .def("match", &Reader::match);
}

}  // namespace hornbeam
