#include "bindings/classes.hpp"

namespace hornbeam {
namespace {

namespace py = pybind11;

// Python goes on to call __init__, which pybind11 ignores for an object that is constructed.
PyObject* construct(PyTypeObject* type, PyObject* arguments, PyObject* keywords) {
  PyObject* self = type->tp_base->tp_new(type, arguments, keywords);
  if (self && type->tp_init(self, arguments, keywords) != 0) Py_CLEAR(self);
  return self;
}

// __new__(cls, *arguments, **keywords), bound to the class.
PyObject* call_new(PyObject* type, PyObject* arguments, PyObject* keywords) {
  const Py_ssize_t count = PyTuple_GET_SIZE(arguments);
  if (count == 0 || PyTuple_GET_ITEM(arguments, 0) != type) {
    return PyErr_Format(PyExc_TypeError, "__new__ of %R makes only that class", type);
  }
  const auto rest = py::reinterpret_steal<py::object>(PyTuple_GetSlice(arguments, 1, count));
  return rest ? PyObject_Call(type, rest.ptr(), keywords) : nullptr;
}

PyMethodDef new_method{"__new__",
                       reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(call_new)),
                       METH_VARARGS | METH_KEYWORDS, nullptr};

// copyreg calls the first class that has a built-in __new__ bound to itself, unless that is the
// object's own, which it refuses to pickle. Otherwise it would call pybind11's base, which aborts.
void seal(py::handle bound) {
  const auto method = py::reinterpret_steal<py::object>(PyCFunction_New(&new_method, bound.ptr()));
  if (!method) throw py::error_already_set();
  bound.attr("__new__") = method;
  auto* type = reinterpret_cast<PyTypeObject*>(bound.ptr());
  type->tp_new = construct;
  type->tp_flags = (type->tp_flags & ~Py_TPFLAGS_BASETYPE) | Py_TPFLAGS_IMMUTABLETYPE;
  PyType_Modified(type);
}

}  // namespace

void seal_classes(const py::module_& module) {
  for (const auto& [name, value] : py::dict(module.attr("__dict__"))) {
    if (PyType_Check(value.ptr()) && !PyExceptionClass_Check(value.ptr())) seal(value);
  }
}

}  // namespace hornbeam
