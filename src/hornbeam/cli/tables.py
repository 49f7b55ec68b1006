"""Opens a file of any form as batches of rows, each with the number of its line."""

import codecs
import gzip
import io
import os
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from itertools import chain
from pathlib import Path
from typing import Any, NoReturn

import chardet
import polars as pl
from fastexcel import FastExcelError

from hornbeam.cli.delimited import DelimitedReader
from hornbeam.cli.errors import InputError
from hornbeam.cli.folders import PARQUET_MAGIC, scan_folder
from hornbeam.cli.header import LINE, name_key
from hornbeam.cli.json_lines import read_json_lines
from hornbeam.cli.options import ReadOptions
from hornbeam.cli.rows import data_rows, without_skipped
from hornbeam.cli.workbook import read_workbook

BATCH_BYTES = 2**22
# The first this many cells settle how a streamed file spells its numbers and dates.
HEAD_CELLS = 2**20
_SAMPLE_BYTES = 2**20
_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# An object, or an array of them, perhaps after a comment.
_JSON_START = re.compile(r'\s*(?:(?://|#|```).*\s*)?\[?\s*\{\s*["}]')
# A table has too little prose to tell other code pages from Windows-1252.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252")
_DAMAGE = (EOFError, zlib.error, gzip.BadGzipFile, pl.exceptions.PolarsError, FastExcelError)


class InputTable:
    """The rows of a file or folder, read once. The `expected` names help to find the header."""

    # A query for all the rows of a folder, whose columns are read only when they are asked for.
    scan: pl.LazyFrame | None = None
    # Whether 1.234 is a fraction, unless something in the file says otherwise.
    prefers_point = True

    def __init__(self, path: str, expected: Collection[str], options: ReadOptions) -> None:
        self.name, self.options = "standard input" if path == "-" else path, options
        self._rest, first, rows = self._read(path, expected), [], 0
        for batch in self._rest:
            first.append(batch)
            rows += batch.height
            if rows * batch.width >= HEAD_CELLS:
                break
        self._first = pl.concat(first, how="diagonal")
        self.head = self._first.head(max(HEAD_CELLS // self._first.width, 1))
        self.names = [name for name in self.head.columns if name != LINE]
        for name in self.names:
            if name.startswith("^") and name.endswith("$"):  # polars takes it for a pattern
                cause = f"a column's name cannot be in ^ and $, as {name!r} is"
                raise InputError(cause, source=self.name)

    def batches(self) -> Iterator[pl.DataFrame]:
        return chain([self._first], self._rest)

    def load(self) -> None:
        """Makes every row ready for `cells`. A file's rows are its head from then on."""
        if self.scan is None:
            self.head = self._first = pl.concat(self.batches(), how="diagonal")
            self.names = [name for name in self.head.columns if name != LINE]
        if self.head.is_empty():
            raise ValueError(f"{self.name} has no rows of data")

    def cells(self, *names: str) -> pl.DataFrame:
        """Returns every row of a loaded table, with its line and at least these columns."""
        if self.scan is None:
            return self.head
        with _errors_from(self.name):
            return self.scan.select(LINE, *dict.fromkeys(names)).collect()

    def has_values(self, name: str) -> bool:
        count = self.head[name].count()
        if not count and self.scan is not None:
            count = self.scan.select(pl.col(name).count()).collect(engine="streaming").item()
        return count > 0

    def matches(self, name: str) -> list[str]:
        """Returns the columns that a name could mean."""
        if name in self.names:
            return [name]
        return [each for each in self.names if name_key(each) == name_key(name)]

    def find(self, name: str) -> str:
        """Returns the table's own spelling of a column's name."""
        found = self.matches(name)
        if len(found) > 1:
            raise InputError(f"the column {name!r} could be any of {found}", source=self.name)
        if not found:
            shown = ", ".join(repr(each[:40]) for each in self.names[:8])
            hint = f"it has {shown}{', ...' * (len(self.names) > 8)}"
            for nearest in get_close_matches(name, self.names, n=1, cutoff=0.75):
                hint = f"the nearest is {nearest!r}"
            raise ValueError(f"{self.name} has no column {name!r}; {hint}")
        return found[0]

    def find_listed(self, words: Sequence[str] | None) -> list[str]:
        """Finds the columns of a repeated flag, each of whose values may be a list with commas."""
        lists = ([word] if self.matches(word) else word.split(",") for word in words or ())
        return list(dict.fromkeys(self.find(name) for names in lists for name in names))

    def refuse(self, batch: pl.DataFrame, name: str, wrong: pl.Series, cause: str) -> NoReturn:
        """Raises an error about the first cell of a column that is `wrong`."""
        row = wrong.arg_true()[0]
        shown = "nothing" if (value := batch[name][row]) is None else repr(str(value)[:60])
        raise InputError(f"has {shown}, {cause}", batch[LINE][row], name, self.name)

    def _read(self, path: str, expected: Collection[str]) -> Iterator[pl.DataFrame]:
        with _errors_from(self.name):
            if path != "-" and os.path.isdir(path):
                parts = scan_folder(Path(path))
                self.scan = without_skipped(pl.concat(parts), self.options)
                yield from chain.from_iterable(map(self._read_slices, parts))
            else:
                with sys.stdin.buffer if path == "-" else open(path, "rb") as file:
                    yield from self._read_file(file, expected)

    def _read_file(self, file: Any, expected: Collection[str]) -> Iterator[pl.DataFrame]:
        """Reads a file in the form that its first bytes tell."""
        stream, options = io.BufferedReader(file, _SAMPLE_BYTES), self.options
        sample = stream.peek()
        if sample.startswith(b"\x1f\x8b"):
            yield from self._read_file(gzip.GzipFile(fileobj=stream, mode="rb"), expected)
        elif sample.startswith(PARQUET_MAGIC):
            with _seekable(file, stream) as whole:  # its index is last
                yield from self._read_slices(pl.scan_parquet(whole).with_row_index(LINE, 1))
        elif sample.startswith(_WORKBOOK_MAGIC):
            yield from data_rows([read_workbook(stream.read(), expected, options)], options)
        else:
            text = _open_text(stream, sample, options.encoding)
            if _JSON_START.match(sample.decode(text.encoding, "ignore")):
                yield from read_json_lines(text, BATCH_BYTES, options.skip_line or ())
            else:
                reader = DelimitedReader(text, expected, options)
                self.prefers_point = reader.separator == ","
                yield from data_rows(reader.batches(BATCH_BYTES), options)

    def _read_slices(self, rows: pl.LazyFrame) -> Iterator[pl.DataFrame]:
        """Collects a query slice by slice, since polars reads far ahead when it streams."""
        yield (empty := rows.clear().collect())
        start, step = 0, max(BATCH_BYTES // empty.width, 1)
        while (batch := rows.slice(start, step).collect()).height:
            yield without_skipped(batch, self.options)
            start += step


def _seekable(file: Any, stream: Any) -> Any:
    """Returns a file on disk at its start: itself, or a temporary copy of its `stream`."""
    if not isinstance(file, io.BufferedReader) or not file.seekable():
        file = tempfile.TemporaryFile()  # noqa: SIM115
        shutil.copyfileobj(stream, file)
    file.seek(0)
    return file


def _open_text(stream: Any, sample: bytes, encoding: str | None) -> io.TextIOWrapper:
    """Decodes a stream that starts with `sample`. Every line end becomes a newline."""
    detected = chardet.detect(sample, max_bytes=_SAMPLE_BYTES, include_encodings=_ENCODINGS)
    try:
        name = codecs.lookup(encoding or detected["encoding"] or "utf-8").name
        return io.TextIOWrapper(stream, "utf-8-sig" if name == "utf-8" else name)
    except LookupError:
        raise InputError(f"--encoding {encoding!r} is not known") from None


@contextmanager
def _errors_from(source: str) -> Iterator[None]:
    """Turns the errors of readers and their libraries into an `InputError` with this source."""
    try:
        yield
    except InputError as error:
        error.source = source
        raise
    except UnicodeDecodeError as error:
        shown = error.object[max(error.start - 10, 0) : error.end + 10]
        cause = f"it is not a table in {error.encoding}, as it has {shown!r}; give --encoding"
        raise InputError(cause, source=source) from None
    except _DAMAGE as error:
        cause = f"it is cut short or damaged: {str(error).splitlines()[0]}"
        raise InputError(cause, source=source) from None
    except ValueError as error:
        raise InputError(str(error), source=source) from None
