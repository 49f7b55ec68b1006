"""The model file's outer layer: a header, named typed arrays and a checksum."""

import struct
import zlib
from collections.abc import Collection, Mapping

import numpy as np

from hornbeam._types import Array

# Like PNG's, it shows at once if the file was treated as text.
MAGIC = b"\x89HBM\r\n\x1a\n"
FORMAT_VERSION = 1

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


def unpack(content: bytes) -> tuple[dict[str, Array], set[str]]:
    """The arrays, and the names of those that a reader may skip."""
    count = _check_envelope(content)
    arrays: dict[str, Array] = {}
    optional = set()
    offset, end = _HEADER.size, len(content) - _CHECKSUM.size
    for _ in range(count):
        if offset + _ENTRY.size > end:
            raise ValueError("invalid model: it has fewer arrays than it says")
        raw_name, type_number, is_optional, items = _ENTRY.unpack_from(content, offset)
        name = raw_name.rstrip(b"\0").decode(errors="replace")
        offset += _ENTRY.size
        dtype = _TYPES[type_number] if type_number < len(_TYPES) else None
        if dtype is None or name in arrays or offset + items * dtype.itemsize > end:
            raise ValueError(f"invalid model: the array {name!r} is malformed")
        arrays[name] = np.frombuffer(content, dtype, items, offset)
        offset += -(-items * dtype.itemsize // 8) * 8
        optional |= {name} if is_optional else set()
    if offset != end:
        raise ValueError("invalid model: its arrays do not fill it")
    return arrays, optional


def _check_envelope(content: bytes) -> int:
    if len(content) < _HEADER.size + _CHECKSUM.size:
        raise ValueError(f"the model file is truncated: it has only {len(content)} bytes")
    magic, version, count, size = _HEADER.unpack_from(content)
    if magic != MAGIC:
        raise ValueError(
            "the model file is damaged or was altered, perhaps by a change of line ends"
            if magic.startswith(MAGIC[:4])
            else "this is not a model file, or it is damaged"
        )
    if size != len(content):
        raise ValueError(
            f"the model file is truncated or damaged: it has {len(content):,} bytes, not {size:,}"
        )
    body = memoryview(content)[: -_CHECKSUM.size]
    if _CHECKSUM.unpack_from(content, len(body))[0] != zlib.crc32(body):
        raise ValueError("the model file is damaged: its checksum does not match")
    if not 1 <= version <= FORMAT_VERSION:
        raise ValueError(
            f"the model file has format version {version}, and this release reads up to "
            f"{FORMAT_VERSION}; upgrade hornbeam"
        )
    return int(count)
