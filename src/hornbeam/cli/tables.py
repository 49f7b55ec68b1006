"""Opens a file of any form as batches of rows, each with the number of its line."""

import gzip
import io
import os
import shutil
import sys
import tempfile
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from difflib import get_close_matches
from itertools import chain
from pathlib import Path
from typing import Any, NoReturn

import polars as pl

from hornbeam.cli import forms, limits
from hornbeam.cli.damage import collect, errors_from
from hornbeam.cli.delimited import DelimitedReader
from hornbeam.cli.errors import InputError, quoted
from hornbeam.cli.folders import scan_folder
from hornbeam.cli.header import LINE, name_keys
from hornbeam.cli.json_lines import read_json_lines
from hornbeam.cli.lines import LineReader
from hornbeam.cli.options import ReadOptions
from hornbeam.cli.parquet_pages import check_pages
from hornbeam.cli.rows import data_rows, without_skipped
from hornbeam.cli.workbook import read_workbook

BATCH_BYTES = 2**22
# The first this many cells settle how a streamed file spells its numbers and dates.
HEAD_CELLS, _HEAD_BYTES = 2**20, 2**27
_SAMPLE_BYTES = 2**20
# Comparing two names takes more than linear time.
_LONGEST_NAME_TO_COMPARE = 100


class InputTable:
    """The rows of a file or folder, read once. The `expected` names help to find the header."""

    # A query for all the rows of a folder, whose columns are read only when they are asked for.
    scan: pl.LazyFrame | None = None
    # Whether 1.234 is a fraction, unless something in the file says otherwise.
    prefers_point = True

    def __init__(self, path: str, expected: Collection[str], options: ReadOptions) -> None:
        self.name, self.options = "standard input" if path == "-" else path, options
        self._rest, first, rows, size = self._read(path, expected), [], 0, 0.0
        for batch in self._rest:
            first.append(batch)
            rows, size = rows + batch.height, size + batch.estimated_size()
            if rows * batch.width >= HEAD_CELLS or size >= _HEAD_BYTES:
                break
        self._first = pl.concat(first, how="diagonal")
        self._set_head(self._first.head(max(HEAD_CELLS // self._first.width, 1)))

    def _set_head(self, head: pl.DataFrame) -> None:
        self.head, self.names = head, [name for name in head.columns if name != LINE]
        self._exact_names, self._names_by_key = set(self.names), defaultdict(list)
        for name, key in zip(self.names, name_keys(self.names), strict=True):
            self._names_by_key[key].append(name)
            if name.startswith("^") and name.endswith("$"):  # polars takes it for a pattern
                cause = f"a column's name cannot be in ^ and $, as {quoted(name)} is"
                raise InputError(cause, source=self.name)

    def batches(self) -> Iterator[pl.DataFrame]:
        return chain([self._first], self._rest)

    def load(self) -> None:
        """Makes every row ready for `cells`. A file's rows are its head from then on."""
        if self.scan is None:
            self._first = pl.concat(self.batches(), how="diagonal")
            self._set_head(self._first)
        if self.head.is_empty():
            raise ValueError(f"{self.name} has no rows of data")

    def leave_out(self, lines: pl.Series) -> None:
        """Drops some rows of a loaded table."""
        is_kept = ~pl.col(LINE).is_in(lines.implode())
        self.head = self._first = self.head.filter(is_kept)
        self.scan = None if self.scan is None else self.scan.filter(is_kept)

    def cells(self, *names: str) -> pl.DataFrame:
        """Returns every row of a loaded table, with its line and at least these columns."""
        if self.scan is None:
            return self.head
        with errors_from(self.name):
            return collect(self.scan.select(LINE, *dict.fromkeys(names)))

    def each_column(self, names: Sequence[str]) -> Iterator[tuple[str, pl.DataFrame]]:
        """Yields each name with its `cells`. Short columns share a pass over a folder's files."""
        step = HEAD_CELLS // max(self.cells().height, 1) + 1
        for start in range(0, len(names), step):
            cells = self.cells(*names[start : start + step])
            yield from ((name, cells) for name in names[start : start + step])

    def has_values(self, name: str) -> bool:
        count = self.head[name].count()
        if not count and self.scan is not None:
            count = self.scan.select(pl.col(name).count()).collect(engine="streaming").item()
        return count > 0

    def matches(self, name: str) -> list[str]:
        """Returns the columns that a name could mean."""
        if name in self._exact_names:
            return [name]
        return self._names_by_key.get(name_keys([name])[0], [])

    def find(self, name: str) -> str:
        """Returns the table's own spelling of a column's name."""
        found = self.matches(name)
        if len(found) > 1:
            raise InputError(f"the column {name!r} could be any of {found}", source=self.name)
        if not found:
            raise ValueError(f"{self.name} has no column {name!r}; {self._hint(name)}")
        return found[0]

    def _hint(self, name: str) -> str:
        """Suggests what was meant by a name that no column has."""
        shown = ", ".join(repr(each[:40]) for each in self.names[:8])
        hint = f"it has {shown}{', ...' * (len(self.names) > 8)}"
        if name.isdecimal() and self.options.header_line != 0:
            return f"{hint}; if there is no header, --header-line 0 numbers the columns from 0"
        others = self.names if len(name) <= _LONGEST_NAME_TO_COMPARE else []
        nearest = get_close_matches(name, others, n=1, cutoff=0.75)
        return f"the nearest is {nearest[0]!r}" if nearest else hint

    def find_listed(self, words: Sequence[str] | None) -> list[str]:
        """Finds the columns of a repeated flag, each of whose values may be a list with commas."""
        lists = ([word] if self.matches(word) else word.split(",") for word in words or ())
        return list(dict.fromkeys(self.find(name) for names in lists for name in names))

    def refuse(self, batch: pl.DataFrame, name: str, wrong: pl.Series, cause: str) -> NoReturn:
        """Raises an error about the first cell of a column that is `wrong`."""
        row = wrong.arg_true()[0]
        shown = "nothing" if (value := batch[name][row]) is None else quoted(value)
        raise InputError(f"has {shown}, {cause}", batch[LINE][row], name, self.name)

    def _read(self, path: str, expected: Collection[str]) -> Iterator[pl.DataFrame]:
        with errors_from(self.name):
            if path != "-" and os.path.isdir(path):
                parts = scan_folder(Path(path))
                self.scan = without_skipped(pl.concat(parts), self.options)
                yield from _joined(chain.from_iterable(map(self._read_slices, parts)), HEAD_CELLS)
            else:
                with sys.stdin.buffer if path == "-" else open(path, "rb") as file:
                    yield from self._read_file(file, expected)

    def _read_file(
        self, file: Any, expected: Collection[str], layers: int = 0
    ) -> Iterator[pl.DataFrame]:
        """Reads a file in the form that its first bytes tell. It is inside `layers` of gzip."""
        stream, options = io.BufferedReader(file, _SAMPLE_BYTES), self.options
        forms.refuse_unread_form(sample := stream.peek())
        if sample.startswith(forms.GZIP_MAGIC):
            if layers == limits.GZIP_LAYERS:
                raise InputError(f"it has more than the limit of {layers} layers of gzip")
            yield from self._read_file(
                gzip.GzipFile("", "rb", fileobj=stream), expected, layers + 1
            )
        elif sample.startswith(forms.PARQUET_MAGIC):
            with _seekable(file, stream) as whole:  # its index is last
                check_pages(whole)
                yield from self._read_slices(pl.scan_parquet(whole).with_row_index(LINE, 1))
        elif sample.startswith((forms.ZIP_MAGIC, forms.XLS_MAGIC)):
            yield from data_rows([read_workbook(stream, expected, options)], options)
        else:
            yield from self._read_text(LineReader(stream, sample, options.encoding), expected)

    def _read_text(self, text: LineReader, expected: Collection[str]) -> Iterator[pl.DataFrame]:
        options = self.options
        if forms.is_json(text.sample):
            return _joined(read_json_lines(text, BATCH_BYTES, set(options.skip_line or ())))
        if options.separator is None:
            forms.refuse_libsvm(text.sample, options.header_line is None)
        reader = DelimitedReader(text, expected, options)
        self.prefers_point = reader.separator == ","
        return data_rows(_joined(reader.batches(BATCH_BYTES)), options)

    def _read_slices(self, rows: pl.LazyFrame) -> Iterator[pl.DataFrame]:
        """Collects a query slice by slice, since polars reads far ahead when it streams."""
        yield (empty := collect(rows.clear()))
        start, step = 0, max(BATCH_BYTES // empty.width, 1)
        while (batch := collect(rows.slice(start, step))).height:
            yield without_skipped(batch, self.options)
            start += step


def _joined(batches: Iterable[pl.DataFrame], least_cells: int = 0) -> Iterator[pl.DataFrame]:
    """Joins batches that are wide or small, since each column of each batch has a cost."""
    parts, cells = [], 0
    for batch in batches:
        parts.append(batch)
        cells += batch.height * batch.width
        is_tall = len(parts) > min(batch.width // 200, 15) or cells >= 4 * BATCH_BYTES
        if is_tall and cells >= least_cells:
            yield pl.concat(parts, how="diagonal", rechunk=True)
            parts, cells = [], 0
    if parts:
        yield pl.concat(parts, how="diagonal", rechunk=True)


def _seekable(file: Any, stream: Any) -> Any:
    """Returns a file on disk at its start: itself, or a temporary copy of its `stream`."""
    if not isinstance(file, io.BufferedReader) or not file.seekable():
        file = tempfile.TemporaryFile()  # noqa: SIM115
        shutil.copyfileobj(stream, file)
    file.seek(0)
    return file
