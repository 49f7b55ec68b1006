"""Opens a file of any form as batches of rows, each with the number of its line."""

import gzip
import io
import os
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from difflib import get_close_matches
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl

from hornbeam.cli.delimited import Delimited
from hornbeam.cli.folders import PARQUET_MAGIC, scan_folder
from hornbeam.cli.header import LINE, name_key
from hornbeam.cli.json_lines import read_json_lines
from hornbeam.cli.options import ReadOptions
from hornbeam.cli.rows import data_rows
from hornbeam.cli.text import open_text
from hornbeam.cli.workbook import read_workbook

BATCH_BYTES = 2**22
# The first this many cells settle how a streamed file spells its numbers and dates.
HEAD_CELLS = 2**20
_SAMPLE_BYTES = 2**20
_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# An object, or an array of them, perhaps after a comment.
_JSON_START = re.compile(r'\s*(?:(?://|#|```).*\s*)?\[?\s*\{\s*["}]')


class InputTable:
    """A file's rows, which can be gone through once."""

    # All the rows, if they can be read again and need not be loaded.
    scan: pl.LazyFrame | None = None

    def __init__(
        self, name: str, batches: Iterator[pl.DataFrame], options: ReadOptions, prefers_point: bool
    ) -> None:
        self.name, self.options = name, options
        # Whether 1.234 is a fraction, unless something in the file says otherwise.
        self.prefers_point = prefers_point
        self._batches, first = batches, []
        for batch in batches:
            first.append(batch)
            if sum(each.height for each in first) * batch.width >= HEAD_CELLS:
                break
        self._first = pl.concat(first, how="diagonal")
        for each in self._first.columns:
            if each.startswith("^") and each.endswith("$"):  # polars takes it for a pattern
                raise ValueError(f"{name}: a column's name cannot be in ^ and $, as {each!r} is")
        self.head = self._first.head(max(HEAD_CELLS // self._first.width, 1))
        self.names = [name for name in self._first.columns if name != LINE]

    def batches(self) -> Iterator[pl.DataFrame]:
        return chain([self._first], self._batches)

    def load(self) -> None:
        """Makes every row ready for `cells`. They are the head from then on."""
        self.head = self._first = pl.concat(self.batches(), how="diagonal")
        self.names = [name for name in self.head.columns if name != LINE]
        if self.head.is_empty():
            raise ValueError(f"{self.name} has no rows below its column names")

    def cells(self, *names: str) -> pl.DataFrame:
        """Every row, with its line and at least these columns."""
        return self.head

    def has_values(self, name: str) -> bool:
        return bool(self.head[name].count())

    def matches(self, name: str) -> list[str]:
        if name in self.names:
            return [name]
        return [each for each in self.names if name_key(each) == name_key(name)]

    def find(self, name: str) -> str:
        """The table's own spelling of a column's name."""
        found = self.matches(name)
        if len(found) > 1:
            raise ValueError(f"{self.name}: the column {name!r} could be any of {found}")
        if not found:
            shown = ", ".join(repr(each[:40]) for each in self.names[:8])
            hint = f"it has {shown}{', ...' * (len(self.names) > 8)}"
            for nearest in get_close_matches(name, self.names, n=1, cutoff=0.75):
                hint = f"the nearest is {nearest!r}"
            raise ValueError(f"{self.name} has no column {name!r}; {hint}")
        return found[0]

    def find_listed(self, words: Sequence[str] | None) -> list[str]:
        """The columns of a repeated flag, each of whose values may be a list with commas."""
        lists = ([word] if self.matches(word) else word.split(",") for word in words or ())
        return list(dict.fromkeys(self.find(name) for names in lists for name in names))


class Folder(InputTable):
    """Several Parquet files as one table, of which only the columns that are asked for are read."""

    scan: pl.LazyFrame

    def __init__(self, name: str, options: ReadOptions) -> None:
        with _naming(name):
            parts = scan_folder(Path(name))
        batches = (batch for part in parts for batch in _in_slices(part, options))
        super().__init__(name, _named(name, batches), options, prefers_point=True)
        self.scan = _without_skipped(pl.concat(parts), options)

    def load(self) -> None:
        if self.head.is_empty():
            raise ValueError(f"{self.name} has no rows")

    def cells(self, *names: str) -> pl.DataFrame:
        with _naming(self.name):
            return self.scan.select(LINE, *dict.fromkeys(names)).collect()

    def has_values(self, name: str) -> bool:
        count = self.scan.select(pl.col(name).count())
        return super().has_values(name) or bool(count.collect(engine="streaming").item())


@contextmanager
def open_table(path: str, expected: Collection[str], options: ReadOptions) -> Iterator[InputTable]:
    """The content tells the form. The `expected` column names help to find the header."""
    if path != "-" and os.path.isdir(path):
        yield Folder(path, options)
        return
    name = "standard input" if path == "-" else path
    with ExitStack() as stack:
        with _naming(name):
            file = sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb"))
            batches, prefers_point = _open_batches(file, expected, options, stack)
        yield InputTable(name, _named(name, batches), options, prefers_point)


def _open_batches(
    file: Any, expected: Collection[str], options: ReadOptions, stack: ExitStack
) -> tuple[Iterator[pl.DataFrame], bool]:
    sample = file.read(_SAMPLE_BYTES)
    stream = io.BufferedReader(_Rewound(sample, file))
    if sample.startswith(b"\x1f\x8b"):
        return _open_batches(gzip.GzipFile(fileobj=stream), expected, options, stack)
    if sample.startswith(PARQUET_MAGIC):
        if not isinstance(file, io.BufferedReader) or not file.seekable():  # its index is last
            file = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            shutil.copyfileobj(stream, file)
        file.seek(0)
        rows = pl.scan_parquet(file, row_index_name=LINE, row_index_offset=1)
        return _in_slices(rows, options), True
    if sample.startswith(_WORKBOOK_MAGIC):
        return data_rows(iter([read_workbook(stream.read(), expected, options)]), options), True
    text = open_text(stream, sample, options.encoding)
    if _JSON_START.match(sample.decode(text.encoding, "ignore")):
        return read_json_lines(text, BATCH_BYTES, options.skip_line or ()), True
    table = Delimited(text, expected, options)
    return data_rows(table.batches(BATCH_BYTES), options), table.separator == ","


class _Rewound(io.RawIOBase):
    """A stream from its start again, which a pipe cannot seek to."""

    def __init__(self, sample: bytes, rest: Any) -> None:
        self._sample, self._rest = io.BytesIO(sample), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._sample.readinto(buffer) or int(self._rest.readinto(buffer))


def _in_slices(rows: pl.LazyFrame, options: ReadOptions) -> Iterator[pl.DataFrame]:
    empty = rows.clear().collect()
    yield empty
    # Slices, since polars reads far ahead when it streams to a slower consumer.
    start, step = 0, max(BATCH_BYTES // empty.width, 1)
    while (batch := rows.slice(start, step).collect()).height:
        yield _without_skipped(batch.lazy(), options).collect()
        start += step


def _without_skipped(rows: pl.LazyFrame, options: ReadOptions) -> pl.LazyFrame:
    return rows.filter(~pl.col(LINE).is_in(options.skip_line)) if options.skip_line else rows


def _named(name: str, batches: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    with _naming(name):
        yield from batches


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError as error:
        shown = error.object[max(error.start - 10, 0) : error.end + 10]
        raise ValueError(
            f"{name}: {shown!r} is not {error.encoding}; give --encoding, such as cp1252"
        ) from None
    except (EOFError, zlib.error, gzip.BadGzipFile, pl.exceptions.PolarsError) as error:
        raise ValueError(f"{name} is cut short or damaged: {str(error).splitlines()[0]}") from None
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None
