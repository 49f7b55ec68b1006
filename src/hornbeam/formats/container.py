"""The model file's outer layer: a header, named typed arrays and a checksum.

This writes it. The core checks and reads it, for Python as for C: see `_core.unpack`.
"""

import struct
import zlib
from collections.abc import Collection, Mapping

import numpy as np

from hornbeam._types import Array

# Like PNG's, it shows at once if the file was treated as text.
MAGIC = b"\x89HBM\r\n\x1a\n"
FORMAT_VERSION = 2

_HEADER = struct.Struct("<8sIIQ")  # magic, version, array count, file size
_ENTRY = struct.Struct("<30sBBQ")  # name, type, whether it is optional, item count
_CHECKSUM = struct.Struct("<I")
_TYPES = [np.dtype(code) for code in ("u1", "<i4", "<u4", "<u8", "<f8", "<f4")]


def pack(arrays: Mapping[str, Array], optional: Collection[str]) -> bytes:
    body = bytearray()
    for name, array in arrays.items():
        dtype = array.dtype.newbyteorder("<")
        body += _ENTRY.pack(name.encode(), _TYPES.index(dtype), name in optional, array.size)
        body += array.astype(dtype, copy=False).tobytes()
        body += bytes(-len(body) % 8)
    size = _HEADER.size + len(body) + _CHECKSUM.size
    content = _HEADER.pack(MAGIC, FORMAT_VERSION, len(arrays), size) + body
    return content + _CHECKSUM.pack(zlib.crc32(content))
