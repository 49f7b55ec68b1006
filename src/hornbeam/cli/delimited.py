"""Reads CSV and TSV as batches of text cells."""

import csv
from collections.abc import Collection, Iterator
from itertools import chain, islice
from typing import TextIO

import polars as pl

from hornbeam.cli.errors import InputError
from hornbeam.cli.header import FIRST_ROWS, LINE, Rows, best_headers, check_header
from hornbeam.cli.options import ReadOptions

_LONGEST_CELL = 2**24
# Cells go to polars in flat lists that fit the cache, which is several times as fast as by rows.
_CELLS_PER_CHUNK = 2**13


class DelimitedReader:
    """Reads the rows below a header with `csv`, which unlike polars tells each row's line."""

    def __init__(self, text: TextIO, expected: Collection[str], options: ReadOptions) -> None:
        csv.field_size_limit(_LONGEST_CELL)
        first = list(islice(text, FIRST_ROWS + (options.header_line or 0)))
        choices = {each: _first_rows(first, each) for each in _separators(options.separator)}
        headers = best_headers(choices, expected, options.header_line)
        self.separator, header = max(headers.items(), key=lambda pair: len(pair[1].names))
        check_header(header)
        self._text, self._names, self._skipped = text, header.names, options.skip_line or ()
        self._next_line, self._unread = header.line + 1, first[header.line :]
        names = first[max(header.line - 1, 0)]
        self._is_spaced = 0 < names.count(self.separator) == names.count(f"{self.separator} ")

    def batches(self, size: int) -> Iterator[pl.DataFrame]:
        """Yields batches of about `size` characters; more if wide, as each column has a cost."""
        yield self._parse(self._unread)
        while lines := self._text.readlines(size * (1 + len(self._names) // 200)):
            yield self._parse(lines)

    def _parse(self, lines: list[str]) -> pl.DataFrame:
        """Parses the rows that start in these lines. A quoted cell may run on past them."""
        reader = csv.reader(
            chain(lines, self._text),
            delimiter=self.separator,
            skipinitialspace=self._is_spaced,
            strict=True,
        )
        flat, cells, numbers, width = pl.Series(dtype=pl.String), [], [], len(self._names)
        while reader.line_num < len(lines):
            line = self._next_line + reader.line_num
            try:
                row = next(reader) or [""]
            except csv.Error as error:
                raise InputError(f"has a quote that does not pair up: {error}", line) from None
            if len(row) == width or (row := self._trim(row, line)):
                cells += row
                numbers.append(line)
            if len(cells) >= _CELLS_PER_CHUNK:
                flat, cells = flat.append(pl.Series(cells, dtype=pl.String)), []
        self._next_line += reader.line_num
        flat = flat.append(pl.Series(cells, dtype=pl.String)).rechunk()
        columns = {name: flat.gather_every(width, n) for n, name in enumerate(self._names)}
        return pl.DataFrame(columns | {LINE: pl.Series(numbers, dtype=pl.Int64)})

    def _trim(self, row: list[str], line: int) -> list[str]:
        """Drops a row's surplus cells if they are empty, and all of a blank or skipped row."""
        width = len(self._names)
        if line in self._skipped or not "".join(row).strip():
            return []
        if len(row) < width or "".join(row[width:]).strip():
            cause = f"has {len(row)} cells parted by {self.separator!r}, but the header has {width}"
            advice = f"correct it, or give --skip-line {line} or --separator"
            raise InputError(f"{cause}; {advice}", line)
        return row[:width]


def _separators(given: str | None) -> str:
    separator = "\t" if given in ("tab", "\\t") else given
    if separator is None:
        return ",;\t|"
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
        raise InputError(f"--separator takes one ASCII character, or 'tab', not {given!r}")
    return separator


def _first_rows(lines: list[str], separator: str) -> Rows:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ")
    return {reader.line_num: cells for cells in reader}  # noqa: B035
