"""Checks a Parquet file's page headers, as polars aborts the process on a negative count in one."""

import os
from contextlib import suppress
from typing import Any, BinaryIO

import polars as pl

# The numbers of fields in parquet.thrift: of the footer, of a column chunk, and of a page header.
_ROW_GROUPS, _COLUMNS, _METADATA = 4, 1, 3
_CHUNK_SIZE, _FIRST_DATA_PAGE, _DICTIONARY_PAGE = 7, 9, 11
_PAGE_SIZE, _PAGE_COUNTS = 3, (5, 7, 8)
# The types of Thrift's compact protocol.
_BOOLEANS, _INTEGERS, _BYTES, _LIST, _STRUCT = (1, 2), (4, 5, 6), 8, 9, 12
_FIXED_SIZES = {3: 1, 7: 8}
# What a broken structure raises here. polars then says what is wrong with it.
_UNPARSED = (
    LookupError,
    TypeError,
    AttributeError,
    ValueError,
    OSError,
    OverflowError,
    RuntimeError,
)


def check_pages(file: BinaryIO) -> None:
    seen: set[int] = set()
    with suppress(*_UNPARSED):
        file.seek(-8, os.SEEK_END)
        file.seek(-8 - int.from_bytes(file.read(4), "little"), os.SEEK_END)
        for group in _struct(file)[_ROW_GROUPS]:
            for column in group[_COLUMNS]:
                with suppress(*_UNPARSED):
                    _check_chunk(file, column[_METADATA], seen)
    file.seek(0)


def _check_chunk(file: BinaryIO, chunk: dict[int, Any], seen: set[int]) -> None:
    start = chunk.get(_DICTIONARY_PAGE) or chunk[_FIRST_DATA_PAGE]
    end = start + chunk[_CHUNK_SIZE]
    while start < end and start not in seen:
        seen.add(file.seek(start))
        header = _struct(file)
        counts = (x for field in _PAGE_COUNTS for x in header.get(field, {}).values())
        if any(isinstance(x, int) and not 0 <= x < 2**31 for x in counts):
            raise pl.exceptions.ComputeError("a page has an impossible number of values")
        start = file.tell() + header[_PAGE_SIZE]


def _struct(file: BinaryIO) -> dict[int, Any]:
    fields, number = {}, 0
    while kind := (byte := file.read(1)[0]) & 15:
        number = number + (byte >> 4) if byte >> 4 else _value(file, _INTEGERS[0])
        fields[number] = None if kind in _BOOLEANS else _value(file, kind)
    return fields


def _value(file: BinaryIO, kind: int) -> Any:
    """Reads an integer, a struct or a list, and skips anything else."""
    if kind in _INTEGERS:
        zigzag = _varint(file)
        return (zigzag >> 1) ^ -(zigzag & 1)
    if kind == _STRUCT:
        return _struct(file)
    if kind == _LIST:
        count, kind = divmod(file.read(1)[0], 16)
        return [_value(file, kind) for _ in range(_varint(file) if count == 15 else count)]
    if kind != _BYTES and kind not in _FIXED_SIZES:
        # Parquet has no such field. polars may skip it, and so reach pages that were not checked.
        raise pl.exceptions.ComputeError("its metadata has a field of an impossible type")
    file.seek((_varint(file) if kind == _BYTES else _FIXED_SIZES[kind]) - 1, os.SEEK_CUR)
    if not file.read(1):
        raise ValueError("the file ends here")
    return None


def _varint(file: BinaryIO) -> int:
    value = 0
    for shift in range(0, 70, 7):
        value |= ((byte := file.read(1)[0]) & 127) << shift
        if byte < 128:
            break
    return value
