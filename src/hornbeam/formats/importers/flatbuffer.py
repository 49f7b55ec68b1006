"""Reads the tables of a FlatBuffer, within its bounds and in time that its size bounds."""

import struct
from typing import Any

import numpy as np

from hornbeam._types import Array

# References may share their targets, but a sound buffer is not read more often than this.
_MOST_READINGS = 16


class Buffer:
    """The bytes of one FlatBuffer.

    Attributes:
        unknown: The slots in use that come after those that their table is known to have.
    """

    def __init__(self, content: memoryview) -> None:
        self._content, self._allowance = content, _MOST_READINGS * len(content) + 4096
        self.unknown: set[str] = set()

    def root(self, name: str, slots: int) -> "Table":
        return Table(self, self.follow(0), name, slots)

    def take(self, position: int, size: int) -> memoryview:
        self._allowance -= size
        if not 0 <= position <= position + size <= len(self._content):
            raise ValueError("a reference leads outside it")
        if self._allowance < 0:
            raise ValueError(f"it refers to its own bytes over {_MOST_READINGS} times")
        return self._content[position : position + size]

    def number(self, position: int, code: str) -> Any:
        return struct.unpack(f"<{code}", self.take(position, struct.calcsize(code)))[0]

    def follow(self, position: int) -> int:
        return position + int(self.number(position, "I"))


class Table:
    """A table, whose fields are read by the numbers of their slots."""

    def __init__(self, buffer: Buffer, position: int, name: str, slots: int) -> None:
        layout = position - buffer.number(position, "i")
        offsets = buffer.take(layout + 4, buffer.number(layout, "H") - 4)
        self._buffer = buffer
        self._places = {
            slot: position + offset
            for slot, (offset,) in enumerate(struct.iter_unpack("<H", offsets))
            if offset
        }
        buffer.unknown |= {f"slot {slot} of {name}" for slot in self._places if slot >= slots}

    def number(self, slot: int, code: str, default: float = 0) -> Any:
        """Reads a scalar of a type that `struct` has a code for."""
        return self._buffer.number(self._places[slot], code) if slot in self._places else default

    def array(self, slot: int, dtype: Any) -> Array:
        first, count = self._vector(slot)
        return np.frombuffer(self._buffer.take(first, count * np.dtype(dtype).itemsize), dtype)

    def text(self, slot: int) -> str:
        return self.array(slot, np.uint8).tobytes().decode(errors="replace")

    def texts(self, slot: int) -> list[str]:
        buffer = self._buffer
        stored = (buffer.take(at + 4, buffer.number(at, "I")) for at in self._references(slot))
        return [bytes(each).decode(errors="replace") for each in stored]

    def table(self, slot: int, name: str, slots: int) -> "Table":
        if slot not in self._places:
            raise KeyError(name)
        return Table(self._buffer, self._buffer.follow(self._places[slot]), name, slots)

    def tables(self, slot: int, name: str, slots: int) -> list["Table"]:
        return [Table(self._buffer, at, name, slots) for at in self._references(slot)]

    def count(self, slot: int) -> int:
        return self._vector(slot)[1]

    def _vector(self, slot: int) -> tuple[int, int]:
        """Finds a vector's first item, and their number."""
        if slot not in self._places:
            return 0, 0
        position = self._buffer.follow(self._places[slot])
        return position + 4, self._buffer.number(position, "I")

    def _references(self, slot: int) -> list[int]:
        first, offsets = self._vector(slot)[0], self.array(slot, "<u4").tolist()
        return [first + 4 * index + offset for index, offset in enumerate(offsets)]
