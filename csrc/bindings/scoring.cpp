#include "bindings/common.hpp"
#include "runtime/container.hpp"
#include "score/explainer.hpp"
#include "score/forest_arrays.hpp"
#include "score/scorer.hpp"

namespace hornbeam {
namespace {

py::dict arrays_of(const Forest& forest) {
  py::dict result;
  to_arrays(forest).for_each(
      [&](const char* name, const auto& values, bool) { result[name] = to_array(values); });
  return result;
}

Forest forest_from(const py::dict& given) {
  ForestArrays arrays;
  arrays.for_each([&](const char* name, auto& values, bool is_optional) {
    if (is_optional && !given.contains(name)) return;
    using Wanted = Array<typename std::decay_t<decltype(values)>::value_type>;
    if (!given.contains(name) || !py::isinstance<Wanted>(given[name])) {
      throw py::value_error(std::string("invalid model: the array '") + name +
                            "' is absent or has the wrong type");
    }
    const auto array = given[name].template cast<Wanted>();
    values.resize(static_cast<size_t>(array.size()));
    if (array.size()) std::memcpy(values.data(), array.data(), static_cast<size_t>(array.nbytes()));
  });
  return from_arrays(std::move(arrays));
}

// The name, type number, whether it is optional, item count and byte offset of each array.
py::list list_arrays(const py::bytes& file) {
  const auto content = static_cast<std::string_view>(file);
  py::list entries;
  for (const StoredArray& array : unpack(content)) {
    entries.append(py::make_tuple(array.name, static_cast<int>(array.type), array.is_optional,
                                  array.count, array.bytes.data() - content.data()));
  }
  return entries;
}

Array<double> predict(const Scorer& scorer, py::handle features, const Link& link, size_t threads,
                      Engine engine, py::handle offsets) {
  const Table offset_table = offsets.is_none() ? Table{} : view_table(offsets);
  const Table table = view_table(features);
  Array<double> result({table.rows, link.width(scorer.forest().output_count())});
  double* out = result.mutable_data();
  const Table* given = offsets.is_none() ? nullptr : &offset_table;
  long_work([&] { scorer.predict(table, link, threads, engine, out, given); });
  return result;
}

Array<int32_t> find_leaves(const Scorer& scorer, py::handle features, size_t threads) {
  const Table table = view_table(features);
  Array<int32_t> result({table.rows, scorer.forest().trees.size()});
  int32_t* out = result.mutable_data();
  long_work([&] { scorer.find_leaves(table, threads, out); });
  return result;
}

// The values, the expected margins, and the columns as they were read.
py::tuple explain(const Scorer& scorer, py::handle features, size_t threads) {
  const Table table = view_table(features);
  Array<double> values({table.rows, table.columns.size(), scorer.forest().output_count()});
  Array<double> columns({table.columns.size(), table.rows});
  double *out = values.mutable_data(), *read = columns.mutable_data();
  const std::vector<double> expected = long_work([&] {
    const Explainer explainer(scorer.forest(), scorer.lookups());
    explainer.explain(table, threads, out);
    for (size_t index = 0; index < table.columns.size(); ++index) {
      table.columns[index].read(0, table.rows, read + index * table.rows);
    }
    return explainer.expected_margins();
  });
  return py::make_tuple(values, to_array(expected), columns);
}

template <class T>
std::vector<T> to_vector(py::handle object) {
  const auto array = object.cast<Array<T>>();
  return {array.data(), array.data() + array.size()};
}

Lookups lookups_from(const py::tuple& given, size_t column_count) {
  std::vector<LookupTable> tables;
  for (const py::handle table : given) {
    tables.push_back({table.attr("columns").cast<std::vector<uint32_t>>(),
                      to_vector<uint64_t>(table.attr("keys")),
                      to_vector<float>(table.attr("values"))});
  }
  return {std::move(tables), column_count};
}

Array<float> look_up(const Lookups& lookups, py::handle features) {
  const Table table = view_table(features);
  if (table.columns.size() != lookups.column_count()) throw py::value_error("wrong columns");
  Array<float> result({lookups.width(), table.rows});
  float* out = result.mutable_data();
  long_work([&] { lookups.write(table, 0, table.rows, out, table.rows); });
  return result;
}

}  // namespace

void bind_scoring(py::module_& module) {
  module.def("list_arrays", &list_arrays);

  py::class_<Forest, std::shared_ptr<Forest>>(module, "Forest")
      .def(py::init(&forest_from))
      .def("arrays", &arrays_of)
      .def("first_rounds", &Forest::first_rounds)
      .def_readonly("feature_count", &Forest::feature_count)
      .def_readonly("missing_value", &Forest::missing_value)
      .def_readonly("round_count", &Forest::round_count)
      .def_property_readonly("output_count", &Forest::output_count)
      .def_property_readonly("leaf_count", &Forest::leaf_count)
      .def_property_readonly("tree_count", [](const Forest& self) { return self.trees.size(); });

  py::class_<Link>(module, "Link")
      .def(py::init<const std::string&, double>(), "name"_a = "identity", "scale"_a = 1.0)
      .def_property_readonly("name", &Link::name)
      .def_property_readonly("scale", &Link::scale)
      .def("width", &Link::width)
      .def("apply", [](const Link& self, const Array<double>& margins) {
        const auto rows = static_cast<size_t>(margins.shape(0));
        const auto outputs = static_cast<size_t>(margins.shape(1));
        std::vector<double> values(margins.data(), margins.data() + margins.size());
        if (outputs) self.apply(values.data(), rows, outputs);
        return Array<double>({rows, std::min(outputs, self.width(outputs))}, values.data());
      });

  py::enum_<Engine>(module, "Engine")
      .value("AUTOMATIC", Engine::kAutomatic)
      .value("WALK", Engine::kWalk)
      .value("ROW", Engine::kRow)
      .value("BLOCK", Engine::kBlock);

  py::class_<Lookups, std::shared_ptr<Lookups>>(module, "Lookups")
      .def(py::init(&lookups_from))
      .def("values_of", &look_up);

  py::class_<Scorer>(module, "Scorer")
      .def(py::init<std::shared_ptr<Forest>, std::shared_ptr<Lookups>>(), "forest"_a.none(false),
           "lookups"_a = py::none())
      .def("predict", &predict, "features"_a, "link"_a, "threads"_a, "engine"_a,
           "offsets"_a = py::none())
      .def("explain", &explain)
      .def("find_leaves", &find_leaves);
}

}  // namespace hornbeam
