#include "bindings/common.hpp"
#include "score/scorer.hpp"

namespace hornbeam {
namespace {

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

// Returns the SHAP values, the expected margins, and the interaction values of no pairs or of all.
py::tuple explain(const Scorer& scorer, py::handle features, size_t threads, bool with_pairs) {
  const Table table = view_table(features);
  const size_t columns = scorer.pipeline().column_count(), outputs = scorer.forest().output_count();
  Array<double> values({table.rows, columns, outputs});
  Array<double> pairs({table.rows, columns, with_pairs ? columns : 0, outputs});
  double *out = values.mutable_data(), *pairs_out = with_pairs ? pairs.mutable_data() : nullptr;
  const std::vector<double> expected = long_work([&] {
    const Explainer& explainer = scorer.explainer();
    explainer.explain(table, threads, out, pairs_out);
    return explainer.expected_margins();
  });
  return py::make_tuple(values, to_array(expected), pairs);
}

// Copies some columns, or all, as (columns, rows).
Array<double> read_columns(py::handle features,
                           const std::optional<std::vector<size_t>>& positions) {
  const Table table = view_table(features);
  const size_t count = positions ? positions->size() : table.columns.size();
  Array<double> result({count, table.rows});
  double* out = result.mutable_data();
  long_work([&] {
    for (size_t i = 0; i < count; ++i) {
      table.columns.at(positions ? (*positions)[i] : i).read(0, table.rows, out + i * table.rows);
    }
  });
  return result;
}

using Operators = std::vector<std::shared_ptr<Transform>>;

TransformList to_list(const Operators& operators) { return {operators.begin(), operators.end()}; }

// The features that the transforms derive from numbers, as (features, rows).
Array<double> derive_features(const Operators& operators, py::handle columns) {
  const Table table = view_table(columns);
  const FeaturePipeline pipeline(to_list(operators), table.columns.size());
  Array<double> result({pipeline.feature_count() - pipeline.input_count(), table.rows});
  double* out = result.mutable_data();
  long_work([&] { pipeline.derive(table, 0, table.rows, out, table.rows); });
  return result;
}

}  // namespace

void bind_scoring(py::module_& module) {
  module.def("read_columns", &read_columns, "features"_a, "positions"_a = py::none());
  module.def("derive_features", &derive_features);

  py::class_<Link>(module, "Link")
      .def(py::init<const std::string&, double>(), "name"_a = "identity", "scale"_a = 1.0)
      .def_property_readonly("name", &Link::name)
      .def_property_readonly("scale", &Link::scale)
      .def_property_readonly("range", &Link::range)
      .def_property_readonly("is_calibrated", &Link::is_calibrated)
      .def_property_readonly("slope", &Link::slope)
      .def_property_readonly("shifts", &Link::shifts)
      .def("calibrated", &Link::calibrated)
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
      .value("BLOCK", Engine::kBlock)
      .def("__reduce__", [](const py::object& self) {
        return py::make_tuple(py::type::of(self), py::make_tuple(py::int_(self)));
      });

  py::class_<Scorer>(module, "Scorer")
      .def(py::init([](std::shared_ptr<Forest> forest, const Operators& transforms) {
             const LongWork work;
             return std::make_unique<Scorer>(std::move(forest), to_list(transforms));
           }),
           "forest"_a, "transforms"_a = py::tuple())
      .def("predict", &predict, "features"_a, "link"_a, "threads"_a, "engine"_a,
           "offsets"_a = py::none())
      .def("explain", &explain, "features"_a, "threads"_a, "with_pairs"_a.noconvert())
      .def("find_leaves", &find_leaves);
}

}  // namespace hornbeam
