"""Parses Universal Binary JSON, as far as XGBoost writes it."""

import struct
from typing import Any

import numpy as np

from hornbeam.formats.bounded_json import check_nesting

_NUMBERS = {
    marker.encode(): struct.Struct(f">{code}")
    for marker, code in zip("iUIlLdD", "bBhiqfd", strict=True)
}
_CONSTANTS = {b"T": True, b"F": False, b"Z": None}


def parse(content: bytes) -> Any:
    """Parses a document as `json.loads` would, but with packed arrays as NumPy arrays."""
    parser = _Parser(content)
    document = parser.value(0)
    if parser.remaining:
        raise ValueError("bytes follow its end")
    return document


class _Parser:
    def __init__(self, content: bytes) -> None:
        self._content = content
        self._offset = 0

    @property
    def remaining(self) -> int:
        return len(self._content) - self._offset

    def value(self, depth: int) -> Any:
        marker = self._take(1)
        if marker == b"{":
            return self._object(depth + 1)
        if marker == b"[":
            return self._array(depth + 1)
        if marker == b"S":
            return self._text()
        return _CONSTANTS[marker] if marker in _CONSTANTS else self._number(marker)

    def _take(self, count: int) -> bytes:
        if count > self.remaining:
            raise ValueError("it ends in the middle of a value")
        self._offset += count
        return self._content[self._offset - count : self._offset]

    def _skip(self, marker: bytes) -> bool:
        found = self._content.startswith(marker, self._offset)
        self._offset += found
        return found

    def _layout(self, marker: bytes) -> struct.Struct:
        if marker not in _NUMBERS:
            raise ValueError(f"byte {self._offset - 1:,} is not a type marker")
        return _NUMBERS[marker]

    def _number(self, marker: bytes) -> Any:
        layout = self._layout(marker)
        return layout.unpack(self._take(layout.size))[0]

    def _length(self) -> int:
        length = self._number(self._take(1))
        if not isinstance(length, int) or not 0 <= length <= self.remaining:
            raise ValueError("a length reaches past its end")
        return length

    def _text(self) -> str:
        return self._take(self._length()).decode()

    def _object(self, depth: int) -> dict[str, Any]:
        check_nesting(depth)
        members = {}
        while not self._skip(b"}"):
            key = self._text()
            members[key] = self.value(depth)
        return members

    def _array(self, depth: int) -> Any:
        check_nesting(depth)
        layout = self._layout(self._take(1)) if self._skip(b"$") else None
        if not self._skip(b"#"):
            raise ValueError("an array has no count")
        count = self._length()
        if layout is None:
            return [self.value(depth) for _ in range(count)]
        return np.frombuffer(self._take(count * layout.size), layout.format)
