"""Locates the installed C library and its header."""

import os
import sys

_FOLDER = os.path.dirname(os.path.abspath(__file__))


def get_include() -> str:
    """Returns the folder that holds `hornbeam.h`, for a C compiler's `-I`.

    Examples:
        >>> flags = ["-I", hb.get_include(), hb.get_library()]
    """
    return os.path.join(_FOLDER, "include")


def get_library() -> str:
    """Returns the path of the shared C library, which scores models without Python."""
    suffix = {"darwin": "dylib", "win32": "dll"}.get(sys.platform, "so")
    return os.path.join(_FOLDER, "lib", f"libhornbeam.{suffix}")
