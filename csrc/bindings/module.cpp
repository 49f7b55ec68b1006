#include "bindings/common.hpp"
#include "support/isa.hpp"
#include "support/math.hpp"

namespace hornbeam {
namespace {

template <void (*VectorMath::*function)(double*, size_t)>
Array<double> apply_to_copy(const Array<double>& values) {
  Array<double> result(std::vector<py::ssize_t>(values.shape(), values.shape() + values.ndim()),
                       values.data());
  (vector_math().*function)(result.mutable_data(), static_cast<size_t>(result.size()));
  return result;
}

}  // namespace

PYBIND11_MODULE(_core, module) {
  module.doc() = "hornbeam's compiled core; _core.pyi lists what it offers.";
  module.def("active_isa", [] { return isa_name(active_isa()); });
  module.def("supported_isas", &supported_isas);
  module.def("use_isa", &use_isa);
  module.def("exp", &apply_to_copy<&VectorMath::exp>);
  module.def("log", &apply_to_copy<&VectorMath::log>);
  bind_model(module);
  bind_scoring(module);
  bind_vectors(module);
  bind_arrow(module);
  bind_reader(module);
  bind_text(module);
  bind_training(module);
  seal_classes(module);
  find_main_thread();
}

}  // namespace hornbeam
