"""The C library's functions, with the types that its header gives them."""

import ctypes
import datetime
import re
from contextlib import contextmanager
from pathlib import Path

import numpy as np

import hornbeam as hb

_TYPES = {
    "const char*": ctypes.c_char_p,
    "size_t": ctypes.c_size_t,
    "int": ctypes.c_int,
    "int64_t": ctypes.c_int64,
    "double": ctypes.c_double,
    "void": None,
}
library = ctypes.CDLL(hb.get_library())
_header = Path(hb.get_include(), "hornbeam.h").read_text()
for _result, _name, _arguments in re.findall(r"\nHORNBEAM_API (.+) (\w+)\(([^)]*)\)", _header):
    _types = [each.strip().rpartition(" ")[0] for each in _arguments.split(",") if each != "void"]
    getattr(library, _name).argtypes = [_TYPES.get(each, ctypes.c_void_p) for each in _types]
    getattr(library, _name).restype = _TYPES[_result]


@contextmanager
def opened(content):
    """The library's model, or a ValueError with its status and message."""
    model = ctypes.c_void_p(1)
    if status := library.hornbeam_load_bytes(content, len(content), ctypes.byref(model)):
        assert model.value is None
        raise ValueError(f"{status}: {library.hornbeam_last_error().decode(errors='replace')}")
    try:
        yield model
    finally:
        library.hornbeam_free(model)


class Finding(ctypes.Structure):
    _fields_ = (
        ("column", ctypes.c_size_t),
        ("problem", ctypes.c_int),
        ("count", ctypes.c_size_t),
        ("first_row", ctypes.c_size_t),
    )


def require(status):
    if status:
        raise ValueError(library.hornbeam_last_error().decode())


def findings_of(check, *arguments):
    """What one of the checks finds, as tuples."""
    room, count = (Finding * 32)(), ctypes.c_size_t()
    require(check(*arguments, room, len(room), ctypes.byref(count)))
    return [(x.column, x.problem, x.count, x.first_row) for x in room[: count.value]]


@contextmanager
def exported(batch):
    """The addresses of an Arrow batch's schema and array, which stay the caller's."""
    pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    schema, array = batch.__arrow_c_array__()
    yield pointer(schema, b"arrow_schema"), pointer(array, b"arrow_array")


def predict_arrow(model, batch):
    out = np.empty((len(batch), library.hornbeam_output_count(model)))
    with exported(batch) as pointers:
        require(library.hornbeam_predict_arrow(model, *pointers, out.ctypes.data))
    return out[:, 0] if out.shape[1] == 1 else out


class Row:
    """A row builder, which gives each Python value to the setter for its type."""

    def __init__(self, model):
        self.model, self.handle = model, ctypes.c_void_p()
        require(library.hornbeam_row_new(model, ctypes.byref(self.handle)))

    def __del__(self):
        library.hornbeam_row_free(self.handle)

    def set(self, name, value):
        name = str(name).encode()
        column = library.hornbeam_find_column(self.model, name, len(name))
        setter, *arguments = _setter_for(value)
        return getattr(library, f"hornbeam_row_set_{setter}")(self.handle, column, *arguments)

    def predict(self, values=None):
        if values is not None:
            library.hornbeam_row_clear(self.handle)
            for name, value in values.items():
                require(self.set(name, value))
        out = ctypes.c_double()
        require(library.hornbeam_row_predict(self.handle, ctypes.byref(out)))
        return out.value


def _setter_for(value):
    microseconds, tick = 3, datetime.timedelta(microseconds=1)
    if isinstance(value, datetime.datetime):
        start = datetime.datetime(1970, 1, 1, tzinfo=value.tzinfo and datetime.UTC)
        return "time", (value - start) // tick, microseconds
    if isinstance(value, datetime.date):
        return "time", (value - datetime.date(1970, 1, 1)).days * 86_400, 1
    if isinstance(value, datetime.timedelta):
        return "duration", value // tick, microseconds
    if isinstance(value, str):
        return "text", value.encode(), len(value.encode())
    setters = {bool: "boolean", int: "integer", float: "number"}
    return ("missing",) if value is None else (setters[type(value)], value)
