"""Where the installed C library is."""

import os
import sys

_FOLDER = os.path.dirname(os.path.abspath(__file__))


def get_include() -> str:
    """The folder that holds `hornbeam.h`."""
    return os.path.join(_FOLDER, "include")


def get_library() -> str:
    """The path of the shared library, which needs no Python."""
    suffix = {"darwin": "dylib", "win32": "dll"}.get(sys.platform, "so")
    return os.path.join(_FOLDER, "lib", f"libhornbeam.{suffix}")
