#include "bindings/python_values.hpp"

#include <datetime.h>

#include "read/times.hpp"

namespace hornbeam {
namespace {

constexpr int64_t kMicrosecondsInSecond = 1'000'000;

// These references are never given up, as the interpreter may end before this module.
PyTypeObject *numpy_floating, *numpy_integer, *numpy_boolean, *numpy_timedelta;
PyObject *utcoffset_name, *value_name;

py::object checked(PyObject* result) {
  if (!result) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(result);
}

int64_t whole_seconds(PyObject* span) {
  return PyDateTime_DELTA_GET_DAYS(span) * kSecondsInDay + PyDateTime_DELTA_GET_SECONDS(span);
}

int64_t midnight_of(PyObject* date) {
  return kSecondsInDay * days_since_1970(PyDateTime_GET_YEAR(date), PyDateTime_GET_MONTH(date),
                                         PyDateTime_GET_DAY(date));
}

// Returns how many microseconds a datetime's clock is ahead of UTC, if it has a zone.
std::optional<int64_t> offset_of(PyObject* time) {
  PyObject* zone = PyDateTime_DATE_GET_TZINFO(time);
  if (zone == Py_None) return std::nullopt;
  if (zone == PyDateTime_TimeZone_UTC) return 0;
  // Asking the zone takes half as long as asking the time, which looks up this name afresh.
  const py::object offset = checked(PyObject_CallMethodOneArg(zone, utcoffset_name, time));
  if (offset.is_none()) return std::nullopt;
  if (!PyDelta_Check(offset.ptr()) || std::abs(whole_seconds(offset.ptr())) > kSecondsInDay) {
    throw py::value_error("a time's zone gives no offset of less than a day");
  }
  return whole_seconds(offset.ptr()) * kMicrosecondsInSecond +
         PyDateTime_DELTA_GET_MICROSECONDS(offset.ptr());
}

Zone zone_at(std::optional<int64_t> offset) {
  return !offset ? Zone::kNone : *offset ? Zone::kLocal : Zone::kUtc;
}

Value read_datetime(PyObject* time) {
  const int64_t seconds = midnight_of(time) + PyDateTime_DATE_GET_HOUR(time) * 3600 +
                          PyDateTime_DATE_GET_MINUTE(time) * 60 + PyDateTime_DATE_GET_SECOND(time);
  const std::optional<int64_t> offset = offset_of(time);
  const int64_t ticks =
      seconds * kMicrosecondsInSecond + PyDateTime_DATE_GET_MICROSECOND(time) - offset.value_or(0);
  return Value::of_seconds(Value::kTime, ticks_to_seconds(ticks, kMicrosecondsInSecond),
                           zone_at(offset));
}

// pandas' times have their nanoseconds as `value`, in the years that 64 bits can count.
std::optional<Value> read_pandas_time(PyObject* time) {
  const bool is_span = PyDelta_Check(time);
  if (std::strcmp(Py_TYPE(time)->tp_name, is_span ? "Timedelta" : "Timestamp")) return std::nullopt;
  const auto value = py::reinterpret_steal<py::object>(PyObject_GetAttr(time, value_name));
  const int64_t ticks = value ? PyLong_AsLongLong(value.ptr()) : -1;
  if (ticks == -1 && PyErr_Occurred()) return PyErr_Clear(), std::nullopt;
  const double seconds = ticks_to_seconds(ticks, kNanosecondsInSecond);
  if (is_span) return Value::of_seconds(Value::kDuration, seconds);
  return Value::of_seconds(Value::kTime, seconds, zone_at(offset_of(time)));
}

std::optional<Value> read_time(PyObject* object) {
  if (PyDateTime_CheckExact(object)) return read_datetime(object);
  if (PyDate_CheckExact(object)) {
    return Value::of_seconds(Value::kTime, static_cast<double>(midnight_of(object)), Zone::kNone);
  }
  if (PyDelta_CheckExact(object)) {
    const int64_t part = PyDateTime_DELTA_GET_MICROSECONDS(object);
    const double seconds = to_seconds(whole_seconds(object), part, kMicrosecondsInSecond);
    return Value::of_seconds(Value::kDuration, seconds);
  }
  return PyDateTime_Check(object) || PyDelta_Check(object) ? read_pandas_time(object)
                                                           : std::nullopt;
}

}  // namespace

Value PythonValues::read_other(PyObject* object, TextRoom& room) {
  kept_ = py::reinterpret_borrow<py::object>(object);
  if (const std::optional<Value> value = read_ordinary(room)) return *value;
  kept_ = simplify_(kept_);
  if (kept_.is_none()) return {};
  if (!py::isinstance<py::tuple>(kept_)) return read_ordinary(room).value();
  const auto [is_time, seconds, zone] = kept_.cast<std::tuple<bool, double, uint8_t>>();
  return Value::of_seconds(is_time ? Value::kTime : Value::kDuration, seconds, Zone{zone});
}

std::optional<Value> PythonValues::read_ordinary(TextRoom& room) {
  PyObject* object = kept_.ptr();
  const auto is_a = [&](PyTypeObject* type) { return PyObject_TypeCheck(object, type); };
  if (PyUnicode_Check(object)) return Value::of_text(utf8_of(kept_));
  if (PyBool_Check(object)) return Value::of_boolean(object == Py_True);
  if (PyLong_Check(object)) return read_integer(room);
  if (const std::optional<Value> time = read_time(object)) return time;
  if (PyFloat_Check(object) || is_a(numpy_floating)) return Value::of_float(py::float_(kept_));
  if (is_a(numpy_boolean)) return Value::of_boolean(py::bool_(kept_));
  if (!is_a(numpy_integer) || is_a(numpy_timedelta)) return std::nullopt;
  kept_ = checked(PyNumber_Index(object));
  return read_integer(room);
}

Value PythonValues::read_integer(TextRoom& room) {
  int overflow;
  const int64_t integer = PyLong_AsLongLongAndOverflow(kept_.ptr(), &overflow);
  if (!overflow) return Value::of_integer(integer, room);
  Value value{Value::kInteger, Zone::kUnknown, PyLong_AsDouble(kept_.ptr()), {}};
  if (PyErr_Occurred()) PyErr_Clear(), value.number = overflow * kInfinity;
  // Python refuses to print thousands of digits, and so no label has as many.
  PyObject* digits = PyNumber_ToBase(kept_.ptr(), 10);
  if (!digits) return PyErr_Clear(), value;
  value.text = utf8_of(kept_ = checked(digits));
  return value;
}

std::string_view utf8_of(py::object& text) {
  Py_ssize_t size;
  if (const char* bytes = PyUnicode_AsUTF8AndSize(text.ptr(), &size)) {
    return {bytes, static_cast<size_t>(size)};
  }
  PyErr_Clear();
  text = checked(PyUnicode_AsEncodedString(text.ptr(), "utf-8", "surrogatepass"));
  return {PyBytes_AS_STRING(text.ptr()), static_cast<size_t>(PyBytes_GET_SIZE(text.ptr()))};
}

py::object to_python(const Label& label) {
  if (label.type == Label::kFloat) return py::float_(*label.number);
  if (label.type == Label::kBoolean) return py::bool_(*label.number != 0);
  const auto size = static_cast<py::ssize_t>(label.text.size());
  PyObject* made = label.type == Label::kInteger
                       ? PyLong_FromString(label.text.c_str(), nullptr, 10)
                       : PyUnicode_DecodeUTF8(label.text.data(), size, "surrogatepass");
  if (made) return py::reinterpret_steal<py::object>(made);
  PyErr_Clear();
  refuse_model("a name or label is malformed");
}

py::tuple to_python(const std::vector<Label>& labels) {
  py::tuple result(labels.size());
  for (size_t index = 0; index < labels.size(); ++index) result[index] = to_python(labels[index]);
  return result;
}

void import_value_types() {
  if (!(PyDateTime_IMPORT)) throw py::error_already_set();
  const auto type_named = [numpy = py::module_::import("numpy")](const char* name) {
    return reinterpret_cast<PyTypeObject*>(py::object(numpy.attr(name)).release().ptr());
  };
  numpy_floating = type_named("floating"), numpy_integer = type_named("integer");
  numpy_boolean = type_named("bool_"), numpy_timedelta = type_named("timedelta64");
  utcoffset_name = PyUnicode_InternFromString("utcoffset");
  value_name = PyUnicode_InternFromString("value");
}

}  // namespace hornbeam
