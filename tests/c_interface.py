"""The C library's functions, with the types that its header gives them."""

import ctypes
import re
from contextlib import contextmanager
from pathlib import Path

import hornbeam as hb

_TYPES = {
    "const char*": ctypes.c_char_p,
    "size_t": ctypes.c_size_t,
    "int": ctypes.c_int,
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
