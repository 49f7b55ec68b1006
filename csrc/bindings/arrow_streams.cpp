// Takes Arrow data from Python's libraries, by the PyCapsule protocol.
#include "bindings/vectors.hpp"
#include "read/arrow.hpp"

// Arrow's specification fixes this definition.
struct ArrowArrayStream {
  int (*get_schema)(ArrowArrayStream*, ArrowSchema*);
  int (*get_next)(ArrowArrayStream*, ArrowArray*);
  const char* (*get_last_error)(ArrowArrayStream*);
  void (*release)(ArrowArrayStream*);
  void* private_data;
};

namespace hornbeam {
namespace {

// Makes an empty schema or array, which is released with its last owner.
template <class Struct>
std::shared_ptr<Struct> make_owned() {
  return {new Struct{}, [](Struct* owned) {
            if (owned->release) owned->release(owned);
            delete owned;
          }};
}

template <class Struct>
Struct* open_capsule(const py::object& capsule, const char* name) {
  auto* content = static_cast<Struct*>(PyCapsule_GetPointer(capsule.ptr(), name));
  if (!content) throw py::error_already_set();
  if (!content->release) throw py::value_error("the Arrow data has been read already");
  return content;
}

template <class Struct>
std::shared_ptr<Struct> take_from(const py::object& capsule, const char* name) {
  const std::shared_ptr<Struct> taken = make_owned<Struct>();
  std::swap(*taken, *open_capsule<Struct>(capsule, name));
  return taken;
}

}  // namespace

// Arrays of one type, whose rows follow each other.
struct ArrowChunks {
  std::shared_ptr<ArrowSchema> type;
  std::vector<std::shared_ptr<ArrowArray>> arrays;
  uint64_t rows = 0;

  void add(std::shared_ptr<ArrowArray> array) {
    rows +=
        is_record_batch(*type) ? checked_rows(*type, *array) : static_cast<size_t>(array->length);
    arrays.push_back(std::move(array));
  }

  // Views a column of record batches, or else the arrays themselves. Null if it cannot be read.
  VectorPointer view(std::optional<size_t> position) const {
    if (position &&
        (!is_record_batch(*type) || static_cast<int64_t>(*position) >= type->n_children)) {
      throw py::index_error("no such column");
    }
    if (!can_read(position ? *type->children[*position] : *type)) return nullptr;
    std::vector<VectorPointer> chunks;
    for (const auto& array : arrays) {
      chunks.push_back(position ? view_column(*type, *array, *position)
                                : view_arrow(*type, *array));
    }
    return make_chunked(std::move(chunks));
  }
};

// The stream stays in its capsule, so that another reader can take it if this one reads no rows.
class ArrowStream {
 public:
  explicit ArrowStream(py::object capsule)
      : capsule_(std::move(capsule)), type_(make_owned<ArrowSchema>()) {
    require_success(stream()->get_schema(stream(), type_.get()));
  }

  // Takes chunks until they have so many rows, or the stream ends. A source that computes its rows
  // `may_wait`, perhaps for Python's other threads.
  ArrowChunks take(uint64_t rows, bool may_wait) {
    ArrowChunks chunks{type_, {}};
    while (chunks.rows < rows && !has_ended_) {
      const auto array = make_owned<ArrowArray>();
      const auto next = [&, source = stream()] { return source->get_next(source, array.get()); };
      require_success(may_wait ? long_work(next) : next());
      has_ended_ = !array->release;
      if (!has_ended_) chunks.add(array);
      if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    }
    return chunks;
  }

 private:
  ArrowArrayStream* stream() const {
    return open_capsule<ArrowArrayStream>(capsule_, "arrow_array_stream");
  }

  void require_success(int status) const {
    if (status == 0) return;
    const char* given = stream()->get_last_error(stream());
    const std::string cause = given ? given : "error " + std::to_string(status);
    PyErr_Format(PyExc_ValueError, "the Arrow stream failed: %s", cause.c_str());
    throw py::error_already_set();
  }

  py::object capsule_;
  std::shared_ptr<ArrowSchema> type_;
  bool has_ended_ = false;
};

namespace {

py::object names_of(const ArrowChunks& chunks) {
  if (!is_record_batch(*chunks.type)) return py::none();
  const std::vector<ColumnName> names = column_names(*chunks.type);
  py::tuple result(names.size());
  for (size_t index = 0; index < names.size(); ++index) result[index] = py::str(names[index].text);
  return result;
}

py::object vector_of(const ArrowChunks& self, size_t position) {
  VectorPointer vector = self.view(position);
  if (!vector) return py::none();
  return py::cast(
      PythonVector{std::move(vector), py::cast(self, py::return_value_policy::reference)});
}

// Takes all of a stream whose rows are in memory.
ArrowChunks read_whole(py::object capsule) {
  return ArrowStream(std::move(capsule)).take(UINT64_MAX, false);
}

py::object vector_of_stream(py::object capsule) {
  auto chunks = std::make_unique<ArrowChunks>(read_whole(std::move(capsule)));
  VectorPointer vector = chunks->view(std::nullopt);
  if (!vector) return py::none();
  const py::capsule owner(chunks.get(), [](void* own) { delete static_cast<ArrowChunks*>(own); });
  chunks.release();
  return py::cast(PythonVector{std::move(vector), owner});
}

py::object vectors_of(const ArrowChunks& self, const std::vector<size_t>& positions) {
  const py::object owner = py::cast(self, py::return_value_policy::reference);
  PythonVectors columns;
  columns.items.reserve(positions.size());
  for (const size_t position : positions) {
    columns.items.push_back({self.view(position), owner});
    if (!columns.items.back().vector) return py::none();
  }
  return py::cast(std::move(columns));
}

}  // namespace

void bind_arrow(py::module_& module) {
  module.def("read_arrow", &read_whole);
  module.def("arrow_vector", &vector_of_stream);
  py::class_<ArrowChunks>(module, "ArrowChunks")
      .def(py::init([](const py::object& schema, const py::object& array) {
        ArrowChunks chunks{take_from<ArrowSchema>(schema, "arrow_schema"), {}};
        chunks.add(take_from<ArrowArray>(array, "arrow_array"));
        return chunks;
      }))
      .def_readonly("rows", &ArrowChunks::rows)
      .def("names", &names_of)
      .def("vector", &vector_of)
      .def("vectors", &vectors_of);
  py::class_<ArrowStream>(module, "ArrowStream")
      .def(py::init<py::object>())
      .def("take", &ArrowStream::take);
}

}  // namespace hornbeam
