// Keeps Python from reaching a C++ object that does not exist.
#pragma once

#include <pybind11/pybind11.h>

#include <memory>
#include <type_traits>

#include "grow/grower.hpp"
#include "runtime/model_spec.hpp"
#include "score/scorer.hpp"

namespace hornbeam {

struct ArrowChunks;
class ArrowStream;
struct PythonVector;
struct PythonVectors;
class Reader;
class TextMatrix;
struct SharedBinning;

template <class T, class... Listed>
constexpr bool kIsOneOf = (std::is_same_v<T, Listed> || ...);

// Every type that is given to py::class_.
template <class T>
constexpr bool kIsBound =
    kIsOneOf<T, ArrowChunks, ArrowStream, BinnedTable, Calibration, Forest, Grower, GrownTree,
             GrowthSettings, Link, ModelSpec, PythonVector, PythonVectors, Reader, Router, Sample,
             Schema, Scorer, SharedBinning, TextMatrix, Transform>;

// pybind11 would make a null pointer of None: as an argument, in a list, and even as `self`.
template <class Caster>
struct RefusingNone : Caster {
  bool load(pybind11::handle source, bool convert) {
    return !source.is_none() && Caster::load(source, convert);
  }
};

template <class T>
using SharedCaster = RefusingNone<pybind11::detail::copyable_holder_caster<T, std::shared_ptr<T>>>;

// Makes every object of the module's classes a constructed one: `__new__` runs the constructor, and
// the classes can be neither subclassed nor changed. Call it when all are bound.
void seal_classes(const pybind11::module_& module);

}  // namespace hornbeam

namespace pybind11::detail {

template <class T>
class type_caster<T, std::enable_if_t<hornbeam::kIsBound<T>>>
    : public hornbeam::RefusingNone<type_caster_base<T>> {};

template <>
class type_caster<std::shared_ptr<hornbeam::Forest>>
    : public hornbeam::SharedCaster<hornbeam::Forest> {};

template <>
class type_caster<std::shared_ptr<hornbeam::Schema>>
    : public hornbeam::SharedCaster<hornbeam::Schema> {};

template <>
class type_caster<std::shared_ptr<hornbeam::Transform>>
    : public hornbeam::SharedCaster<hornbeam::Transform> {};

}  // namespace pybind11::detail
