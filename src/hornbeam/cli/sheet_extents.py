"""Finds how far a sheet's values reach, from the part of a zipped workbook that stores it.

XML is scanned with patterns, since an XML parser stops at slips that the workbook's own parser
forgives, such as a control character.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache, reduce

# The tag of a row or a cell, its place if it states one, and whether a value follows.
_XLSX_TAG = re.compile(
    rb"""<(?:[\w.-]*+:)?(row|c)\b(?!:)(?:[^<]*?\sr\s*+=\s*+["']([A-Za-z]{0,9})0*+(\d{0,12}))?"""
    rb"[^<]*+(?=(<(?!/|(?:[\w.-]*+:)?(?:row|c)\b))?)"
)
_ODS_TAG = re.compile(rb"<table:(?:covered-)?table(-row|-cell|)(?![\w-])([^<]*+)")
_ODS_REPEATS = re.compile(rb"""-repeated\s*+=\s*+["']\+?0*+(\d{1,12})""")
# The kind and the length of a record, each in seven bits a byte.
_XLSB_RECORD = re.compile(rb"([\x80-\xff]?.)([\x80-\xff]{0,3}.)", re.DOTALL)
_XLSB_ROW, _XLSB_VALUES = 0, range(2, 12)


@dataclass
class Extent:
    """The last row and column that hold a value, from 1, and the number of stored values."""

    rows: int = 0
    columns: int = 0
    values: int = 0

    def add(self, row: int, column: int) -> None:
        self.values += 1
        if row > self.rows:
            self.rows = row
        if column > self.columns:
            self.columns = column


def xlsx_extent(chunks: Iterable[bytes]) -> Extent:
    extent, row, column = Extent(), 0, 0
    for chunk in chunks:
        for tag, letters, digits, has_value in _XLSX_TAG.findall(chunk):
            if tag == b"row":
                row, column = int(digits or row + 1), 0
                continue
            column = _column_number(letters) if letters else column + 1
            if has_value:
                extent.add(int(digits or row + (not row)), column)
    return extent


@lru_cache(2**14)
def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("@"), letters.upper(), 0)


def ods_extents(chunks: Iterable[bytes]) -> Iterator[Extent]:
    """Yields the extent of each sheet. A tag may stand for many rows or cells."""
    extent, row, column = Extent(), 0, 0
    for chunk in chunks:
        for tag, attributes in _ODS_TAG.findall(chunk):
            count = int(found[1]) if (found := _ODS_REPEATS.search(attributes)) else 1
            if not tag:
                yield extent
                extent, row = Extent(), 0
            elif tag == b"-row":
                row, column = row + count, 0
            else:
                column += count
                if b"value" in attributes:
                    extent.add(row, column)
    yield extent


def xlsb_extent(content: bytes) -> Extent:
    """Walks the records of a binary sheet. That of a row or a value starts with its place."""
    extent, row, start = Extent(), 1, 0
    while found := _XLSB_RECORD.match(content, start):
        kind, start = _varint(found[1]), found.end()
        place = int.from_bytes(content[start : start + 4], "little") + 1
        if kind == _XLSB_ROW:
            row = place
        elif kind in _XLSB_VALUES:
            extent.add(row, place)
        start += _varint(found[2])
    return extent


@lru_cache(2**10)
def _varint(digits: bytes) -> int:
    return sum((digit & 0x7F) << 7 * place for place, digit in enumerate(digits))
