// Binds the training side of the core to Python: binning, the grower, loss kernels and reductions.
#include "bindings/common.hpp"
#include "collective/packing.hpp"
#include "grow/grower.hpp"
#include "grow/row_sums.hpp"
#include "support/loss_kernel.hpp"
#include "support/thread_pool.hpp"

namespace hornbeam {

// The handle through which Python owns a binning, as pybind11 would turn the bare vector into a
// list.
struct SharedBinning {
  std::shared_ptr<const Binning> features;
};

namespace {

using Doubles = Array<double>;
using Extents = std::vector<std::tuple<double, double, bool>>;
using Trees = std::vector<const GrownTree*>;

// Makes the shard of a worker with `local_rows` rows. The communicator must outlive it.
RowShard shard_of(py::handle communicator, size_t local_rows) {
  RowShard shard(local_rows);
  if (communicator.attr("is_local").cast<bool>()) return shard;
  shard.global_rows = communicator.attr("total_rows")(local_rows).cast<size_t>();
  shard.segments.clear();
  for (const auto& [begin, end, position] :
       communicator.attr("row_ranges")().cast<std::vector<std::array<size_t, 3>>>()) {
    shard.segments.push_back({begin, end, position});
  }
  if ((shard.segments.empty() ? 0 : shard.segments.back().end) != local_rows)
    throw py::value_error("wrong rows");
  shard.communicator = [communicator](int64_t* values, size_t count, size_t maxima) {
    const PythonCallback callback;
    const Array<int64_t> view(static_cast<py::ssize_t>(count), values, communicator);
    communicator.attr("allreduce")(view, maxima);
  };
  return shard;
}

Sample make_sample(py::handle communicator, size_t local_rows,
                   const std::optional<Doubles>& weights, std::optional<size_t> max_bins) {
  const RowShard shard = shard_of(communicator, local_rows);
  const double* weight_data = checked_data(weights, local_rows);
  const LongWork work;
  return {shard, weight_data, max_bins.value_or(kExactBins)};
}

// Without `extents`, the table has all the rows.
SharedBinning make_binning(py::handle features, const std::vector<int64_t>& category_counts,
                           const std::optional<Extents>& extents, const Sample& sample,
                           size_t least_rows, size_t threads) {
  const Table table = view_table(features);
  std::vector<Range> ranges;
  for (const auto& [lowest, highest, missing] : extents.value_or(Extents()))
    ranges.push_back({lowest, highest, missing});
  const LongWork work;
  if (!extents) ranges = find_ranges(table, threads);
  return {std::make_shared<Binning>(
      fit_binning(table, category_counts, ranges, sample, least_rows, threads))};
}

py::list ranges_of(py::handle features, size_t threads) {
  const Table table = view_table(features);
  py::list ranges;
  for (const Range& range : long_work([&] { return find_ranges(table, threads); })) {
    ranges.append(py::make_tuple(range.lowest, range.highest, range.has_missing));
  }
  return ranges;
}

BinnedTable make_binned_table(const py::iterable& batches, size_t rows,
                              const SharedBinning& binning, bool for_growing, size_t threads) {
  using Purpose = BinnedTable::Purpose;
  BinnedTable table(rows, binning.features, for_growing ? Purpose::kGrowing : Purpose::kRouting);
  for (const py::handle features : batches) {
    const Table batch = view_table(features);
    long_work([&] { table.append(batch, threads); });
  }
  if (!table.is_full()) throw py::value_error("the table has too few rows, or no features");
  return table;
}

void bind_binning(py::module_& module) {
  module.def("find_ranges", &ranges_of);
  py::class_<Sample>(module, "Sample")
      .def(py::init(&make_sample))
      .def_property_readonly("rows", [](const Sample& self) { return to_array(self.rows); })
      .def_property_readonly("weights", [](const Sample& self) { return to_array(self.weights); })
      .def("pooled", [](const Sample& self, size_t count, const Doubles& weights) {
        const double* first = checked_data<double>(weights, weights.size() ? count : 0);
        return self.pooled(count, {first, first + weights.size()});
      });
  py::class_<SharedBinning>(module, "Binning")
      .def(py::init(&make_binning))
      .def_property_readonly("columns", [](const SharedBinning& self) {
        std::vector<uint32_t> columns;
        for (const FeatureBins& bins : *self.features) columns.push_back(bins.column);
        return columns;
      });
  py::class_<BinnedTable>(module, "BinnedTable").def(py::init(&make_binned_table));
}

void bind_settings(py::module_& module) {
  py::class_<GrowthSettings>(module, "GrowthSettings")
      .def(py::init<>())
      .def_readwrite("fit_least_squares", &GrowthSettings::fit_least_squares)
      .def_readwrite("max_depth", &GrowthSettings::max_depth)
      .def_readwrite("max_leaves", &GrowthSettings::max_leaves)
      .def_readwrite("min_samples_leaf", &GrowthSettings::min_samples_leaf)
      .def_readwrite("min_samples_category", &GrowthSettings::min_samples_category)
      .def_readwrite("min_child_weight", &GrowthSettings::min_child_weight)
      .def_readwrite("reg_lambda", &GrowthSettings::reg_lambda)
      .def_readwrite("reg_alpha", &GrowthSettings::reg_alpha)
      .def_readwrite("reg_gamma", &GrowthSettings::reg_gamma)
      .def_readwrite("threshold_stride", &GrowthSettings::threshold_stride)
      .def_readwrite("split_noise", &GrowthSettings::split_noise)
      .def_readwrite("draws_by_path", &GrowthSettings::draws_by_path)
      .def_readwrite("symmetric", &GrowthSettings::symmetric)
      .def_readwrite("vector_leaves", &GrowthSettings::vector_leaves)
      .def_readwrite("balances_outputs", &GrowthSettings::balances_outputs)
      .def_readwrite("subsample", &GrowthSettings::subsample)
      .def_readwrite("colsample", &GrowthSettings::colsample)
      .def_readwrite("seed", &GrowthSettings::seed)
      .def_readwrite("histogram_bytes", &GrowthSettings::histogram_bytes)
      .def_readwrite("monotone", &GrowthSettings::monotone)
      .def_readwrite("interactions", &GrowthSettings::interactions);
}

void bind_trees(py::module_& module) {
  py::class_<GrownTree>(module, "Tree")
      .def_property(
          "leaf_values", [](const GrownTree& self) { return to_array(self.tree.leaf_values); },
          [](GrownTree& self, const Doubles& values) {
            const size_t size = self.tree.leaf_values.size();
            std::copy_n(checked_data<double>(values, size), size, self.tree.leaf_values.data());
          })
      .def_property_readonly("width", [](const GrownTree& self) { return self.tree.width; })
      .def("shrink", &GrownTree::shrink)
      .def("rounded", &GrownTree::rounded)
      .def("on_grid", &GrownTree::on_grid);
  module.def("constant_forest", &constant_forest, "features"_a, "initial_margins"_a,
             "leaf_width"_a = 1);
  module.def("extend_forest", &extend_forest);
}

Rounds grow(const std::vector<Grower*>& growers,
            const std::vector<std::pair<Doubles, std::optional<Doubles>>>& derivatives,
            uint32_t round) {
  std::vector<Gradients> inputs;
  for (size_t index = 0; index < growers.size(); ++index) {
    const size_t size = growers[index]->rows() * growers[index]->outputs();
    const auto& [gradients, hessians] = derivatives.at(index);
    inputs.push_back({checked_data<double>(gradients, size), checked_data(hessians, size)});
  }
  return long_work([&] { return Grower::grow_in_parallel(growers, inputs, round); });
}

void bind_grower(py::module_& module) {
  module.def("grow", &grow);
  module.def("profile_loops", [](const py::function& work) {
    LoopProfile profile;
    work();
    return py::make_tuple(profile.loops, profile.seconds, profile.longest_seconds);
  });
  py::class_<Grower>(module, "Grower")
      .def(py::init([](const BinnedTable& table, py::handle communicator,
                       const std::optional<Doubles>& weights, const GrowthSettings& settings,
                       size_t outputs, size_t threads, size_t trees_at_once) {
             return new Grower(table, shard_of(communicator, table.rows()),
                               checked_data(weights, table.rows()), settings, outputs, threads,
                               trees_at_once);
           }),
           "table"_a, "comm"_a, "weights"_a.noconvert(), "settings"_a, "outputs"_a, "threads"_a,
           "trees_at_once"_a, py::keep_alive<1, 2>(), py::keep_alive<1, 3>(),
           py::keep_alive<1, 4>())
      .def("leaf_of_row",
           [](const Grower& self, size_t output) {
             if (output >= self.outputs()) throw py::index_error("no such output");
             return Array<int32_t>(static_cast<py::ssize_t>(self.rows()), self.leaf_of_row(output));
           })
      .def(
          "add_leaves",
          [](Grower& self, const Trees& trees, Doubles margins) {
            double* data = checked_output(margins, self.rows() * self.outputs());
            const LongWork work;
            self.add_leaves(trees, data);
          },
          "trees"_a, "margins"_a.noconvert());

  py::class_<Router>(module, "Router")
      .def(py::init<const BinnedTable&, size_t>(), py::keep_alive<1, 2>())
      .def(
          "add_leaves",
          [](Router& self, const Trees& trees, Doubles margins) {
            size_t outputs = 0;
            for (const GrownTree* grown : trees)
              outputs = std::max<size_t>(outputs, grown->tree.output + grown->tree.width);
            double* data = checked_output(margins, self.rows() * outputs);
            const LongWork work;
            for (const GrownTree* grown : trees) self.add_leaves(*grown, {}, data);
          },
          "trees"_a, "margins"_a.noconvert());
}

// Calls work(values, threads) for the values of a GroupedRows in Python.
template <class Work>
Doubles by_group(const Doubles& values, const py::tuple& rows, const Work& work) {
  const auto [weights, groups, group_count, threads, communicator] =
      rows.cast<std::tuple<std::optional<Doubles>, std::optional<Array<int32_t>>, size_t, size_t,
                           py::object>>();
  const RowShard shard = shard_of(communicator, static_cast<size_t>(values.size()));
  const GroupedValues input{values.data(), checked_data(weights, shard.local_rows),
                            checked_data(groups, shard.local_rows), shard, group_count};
  return to_array(long_work([&, count = threads] { return work(input, count); }));
}

void run_loss_kernel(const py::capsule& capsule, const std::vector<double>& parameters,
                     const Doubles& target, const Doubles& margins, Doubles first,
                     std::optional<Doubles> second, const std::optional<Array<int64_t>>& bounds,
                     size_t threads) {
  const auto kernel = reinterpret_cast<LossKernel>(capsule.get_pointer());
  const auto outputs = static_cast<size_t>(margins.shape(0));
  const auto rows = static_cast<size_t>(margins.shape(1));
  if (target.shape(1) != margins.shape(1)) throw py::value_error("y and margin differ in length");
  const LossBatch all{target.data(),
                      margins.data(),
                      first.mutable_data(),
                      second ? checked_output(*second, rows * outputs) : nullptr,
                      rows,
                      outputs,
                      rows,
                      parameters.data(),
                      &vector_math()};
  if (!bounds) return long_work([&] { run_on_rows(kernel, all, threads); });
  const std::vector<int64_t> starts = checked_bounds(*bounds, margins.shape(1));
  long_work([&] { run_on_groups(kernel, all, starts.data(), starts.size() - 1, threads); });
}

void bind_row_work(py::module_& module) {
  module.def("run_loss_kernel", &run_loss_kernel, "kernel"_a, "parameters"_a, "target"_a,
             "margins"_a, "first"_a.noconvert(), "second"_a.noconvert(), "bounds"_a, "threads"_a);
  module.def("grouped_sums", [](const Doubles& values, const py::tuple& rows) {
    return by_group(values, rows, grouped_sums);
  });
  module.def("grouped_quantiles", [](const Doubles& values, const py::tuple& rows, double level) {
    return by_group(values, rows, [&](const GroupedValues& input, size_t threads) {
      return grouped_quantiles(input, level, threads);
    });
  });
}

void bind_packing(py::module_& module) {
  module.def("pack", [](const Array<int64_t>& values) {
    const MessagePacker packer(values.data(), static_cast<size_t>(values.size()));
    const py::bytes bytes(nullptr, packer.size());
    packer.write(PyBytes_AS_STRING(bytes.ptr()));
    return bytes;
  });
  module.def(
      "merge_packed",
      [](std::string_view bytes, Array<int64_t> values, size_t maxima) {
        merge_packed(bytes, values.mutable_data(), static_cast<size_t>(values.size()), maxima);
      },
      "bytes"_a, "values"_a.noconvert(), "maxima"_a);
}

}  // namespace

void bind_training(py::module_& module) {
  bind_binning(module);
  bind_settings(module);
  bind_trees(module);
  bind_grower(module);
  bind_row_work(module);
  bind_packing(module);
}

}  // namespace hornbeam
