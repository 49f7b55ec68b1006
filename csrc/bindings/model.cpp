// A model's parts between Python and the core: its arrays, its forest and its transforms.
#include "bindings/python_values.hpp"
#include "runtime/container.hpp"
#include "runtime/forest_file.hpp"
#include "runtime/model_spec.hpp"
#include "score/forest_arrays.hpp"
#include "transform/text.hpp"

namespace hornbeam {
namespace {

// In the order of ItemType.
constexpr const char* kItemDtypes[] = {"u1", "i4", "u4", "u8", "f8", "f4"};

py::dtype dtype_of(ItemType type) { return py::dtype(kItemDtypes[static_cast<size_t>(type)]); }

// The dict must outlive the result.
std::vector<NamedArray> view_arrays(const py::dict& given) {
  std::vector<NamedArray> arrays;
  for (const auto& [key, value] : given) {
    const auto name = key.cast<std::string>();
    if (!py::isinstance<py::array>(value)) throw py::type_error(name + " must be an array");
    const auto array = py::reinterpret_borrow<py::array>(value);
    const auto type =
        std::find_if(std::begin(kItemDtypes), std::end(kItemDtypes),
                     [&](const char* each) { return array.dtype().equal(py::dtype(each)); });
    if (type == std::end(kItemDtypes) || !(array.flags() & py::array::c_style)) {
      refuse_model("the array '" + name + "' is malformed");
    }
    const std::string_view bytes(static_cast<const char*>(array.data()),
                                 static_cast<size_t>(array.nbytes()));
    arrays.push_back({name, static_cast<ItemType>(type - kItemDtypes), false,
                      static_cast<size_t>(array.size()), bytes});
  }
  return arrays;
}

// A read-only array over memory that `owner` keeps.
py::array borrow_array(ItemType type, std::string_view bytes, py::handle owner) {
  const py::dtype dtype = dtype_of(type);
  const auto count = static_cast<py::ssize_t>(bytes.size()) / dtype.itemsize();
  py::array array(dtype, {count}, {}, bytes.data(), owner);
  array.attr("flags").attr("writeable") = false;
  return array;
}

// Each array of a model file by its name, and the names of the optional ones.
py::tuple unpack_file(const py::bytes& file) {
  py::dict arrays;
  py::set optional;
  for (const NamedArray& array : unpack(static_cast<std::string_view>(file))) {
    arrays[py::str(array.name)] = borrow_array(array.type, array.bytes, file);
    if (array.is_optional) optional.add(array.name);
  }
  return py::make_tuple(arrays, optional);
}

ModelSpec read_spec(const py::dict& given, const std::set<std::string>& optional,
                    const std::optional<std::shared_ptr<Schema>>& schema) {
  std::vector<NamedArray> arrays = view_arrays(given);
  for (NamedArray& array : arrays) array.is_optional = optional.count(array.name) != 0;
  ArrayReader reader(arrays);
  return ModelSpec(reader, schema.value_or(nullptr));
}

// Each column as the fields of Python's Column.
py::list columns_of(const Schema& schema) {
  py::list columns;
  for (size_t index = 0; index < schema.size(); ++index) {
    const ColumnSpec& spec = schema[index];
    const py::tuple labels = spec.categories ? to_python(spec.categories->labels()) : py::tuple();
    columns.append(py::make_tuple(to_python(schema.name(index)), static_cast<int>(spec.kind),
                                  labels, spec.lowest, spec.highest, spec.had_missing));
  }
  return columns;
}

// Returns one member of each column by position, unless it is 0.
template <auto Member>
py::dict by_position(const Schema& schema) {
  py::dict found;
  for (size_t index = 0; index < schema.size(); ++index) {
    if (const int value = static_cast<int>(schema[index].*Member)) found[py::int_(index)] = value;
  }
  return found;
}

void bind_schema(py::module_& module) {
  py::class_<Schema, std::shared_ptr<Schema>>(module, "Schema")
      .def(py::init([](const py::dict& given, std::optional<uint32_t> size, bool others_are_zero) {
        ColumnSpec others;
        if (others_are_zero) others.lowest = others.highest = 0, others.had_missing = false;
        ArrayReader reader(view_arrays(given));
        return size ? std::make_shared<Schema>(reader, *size, others)
                    : std::make_shared<Schema>(reader);
      }))
      .def_property_readonly("flags", &Schema::flags)
      .def("columns", &columns_of)
      .def("ordered", &by_position<&ColumnSpec::is_ordered>)
      .def("codings", &by_position<&ColumnSpec::coding>)
      .def("zones", &by_position<&ColumnSpec::zone>)
      .def("dropped_labels", &by_position<&ColumnSpec::dropped_labels>);
}

Array<double> intervals(const Calibration& self, const Array<double>& predictions, const Link& link,
                        double coverage) {
  const auto rows = static_cast<size_t>(predictions.shape(0));
  const auto width = static_cast<size_t>(predictions.shape(1));
  if (!width) throw py::value_error("there are no predictions");
  Array<double> bounds({rows, size_t{2}});
  self.intervals(predictions.data(), rows, width, link, coverage, bounds.mutable_data());
  return bounds;
}

void bind_calibration(py::module_& module) {
  py::class_<Calibration>(module, "Calibration")
      .def(py::init([](const Array<double>& scores, double least_spread) {
        return Calibration({scores.data(), scores.data() + scores.size()}, least_spread);
      }))
      .def("scores", [](const Calibration& self) { return to_array(self.scores); })
      .def_readonly("least_spread", &Calibration::least_spread)
      .def("intervals", &intervals);
}

// pybind11 cannot hold a pointer to const.
std::vector<std::shared_ptr<Transform>> for_python(const TransformList& transforms) {
  std::vector<std::shared_ptr<Transform>> result;
  for (const auto& each : transforms) result.push_back(std::const_pointer_cast<Transform>(each));
  return result;
}

void bind_transforms(py::module_& module) {
  py::class_<Transform, std::shared_ptr<Transform>>(module, "Operator")
      .def_readonly("kind", &Transform::kind)
      .def_readonly("width", &Transform::width)
      .def_property_readonly(
          "reads_text",
          [](const Transform& self) { return dynamic_cast<const TextScore*>(&self) != nullptr; })
      .def_property_readonly(
          "columns", [](const Transform& self) { return py::tuple(py::cast(self.columns)); })
      .def("arrays", [](const py::object& self) {
        py::dict arrays;
        for (const auto& [name, type, bytes] : self.cast<const Transform&>().arrays) {
          arrays[py::str(name)] = borrow_array(type, {bytes.data(), bytes.size()}, self);
        }
        return arrays;
      });
  module.def("transform_kinds", &transform_kinds);
  module.def("read_transforms", [](const py::dict& given) {
    ArrayReader reader(view_arrays(given));
    const TransformList transforms = read_transforms(reader);
    reader.require_all_known();
    return for_python(transforms);
  });
}

// The arrays that the model file has for a forest, and the names of the optional ones.
py::tuple packed_arrays(const Forest& forest) {
  py::dict arrays;
  py::set optional;
  write_forest(forest, [&](const NamedArray& array) {
    const auto count = static_cast<py::ssize_t>(array.count);
    arrays[py::str(array.name)] = py::array(dtype_of(array.type), {count}, {}, array.bytes.data());
    if (array.is_optional) optional.add(array.name);
  });
  return py::make_tuple(arrays, optional);
}

void bind_forest(py::module_& module) {
  py::class_<Forest, std::shared_ptr<Forest>>(module, "Forest")
      .def(py::init([](const py::dict& given) {
        ArrayReader reader(view_arrays(given));
        return read_forest(reader);
      }))
      .def("arrays",
           [](const Forest& self) {
             py::dict arrays;
             to_arrays(self).for_each([&](const char* name, const auto& items, bool) {
               arrays[name] = to_array(items);
             });
             return arrays;
           })
      .def("packed_arrays", &packed_arrays)
      .def("first_rounds",
           [](const Forest& self, size_t rounds) { return from_arrays(to_arrays(self, rounds)); })
      .def_readonly("feature_count", &Forest::feature_count)
      .def_property_readonly("missing_value",
                             [](const Forest& self) { return self.tests.missing_value; })
      .def_readonly("round_count", &Forest::round_count)
      .def_property_readonly("output_count", &Forest::output_count)
      .def_property_readonly("leaf_count", &Forest::leaf_count)
      .def_property_readonly("tree_count", [](const Forest& self) { return self.trees.size(); });
}

}  // namespace

void bind_model(py::module_& module) {
  bind_forest(module);
  bind_transforms(module);
  bind_schema(module);
  bind_calibration(module);
  module.def("unpack", &unpack_file);
  py::class_<ModelSpec>(module, "StoredModel")
      .def(py::init(&read_spec), "arrays"_a, "optional"_a, "schema"_a = py::none())
      .def_property_readonly("schema", [](const ModelSpec& self) { return self.schema; })
      .def_property_readonly("calibration", [](const ModelSpec& self) { return self.calibration; })
      .def_property_readonly("metadata",
                             [](const ModelSpec& self) {
                               return py::make_tuple(to_python(self.metadata_keys),
                                                     to_python(self.metadata_values));
                             })
      .def_readonly("needs_offset", &ModelSpec::needs_offset)
      .def_property_readonly("offset_columns",
                             [](const ModelSpec& self) { return to_python(self.offset_columns); })
      .def_property_readonly("transforms",
                             [](const ModelSpec& self) { return for_python(self.transforms); })
      .def_property_readonly("forest", [](const ModelSpec& self) { return self.forest; })
      .def_property_readonly("link", [](const ModelSpec& self) { return Link(self.link); })
      .def_property_readonly("classes",
                             [](const ModelSpec& self) { return to_python(self.classes); })
      .def_readonly("decision_threshold", &ModelSpec::decision_threshold);
}

}  // namespace hornbeam
