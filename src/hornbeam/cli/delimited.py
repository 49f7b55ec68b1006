"""Reads CSV and TSV as batches of text cells."""

import csv
from collections.abc import Collection, Iterator
from itertools import chain

import polars as pl

from hornbeam.cli import limits
from hornbeam.cli.errors import InputError
from hornbeam.cli.header import FIRST_ROWS, LINE, Rows, best_headers, check_header
from hornbeam.cli.headerless import refuse_data_as_header
from hornbeam.cli.lines import LineReader
from hornbeam.cli.options import ReadOptions
from hornbeam.cli.spellings import is_filler

# Fewer lines are searched for the header if they are very long.
_FIRST_CHARACTERS = 2**21
# Cells go to polars in flat lists that fit the cache, which is several times as fast as by rows.
_CELLS_PER_CHUNK = 2**13


class DelimitedReader:
    """Reads the rows below a header with `csv`, which unlike polars tells each row's line."""

    def __init__(self, text: LineReader, expected: Collection[str], options: ReadOptions) -> None:
        first = _first_lines(text, options.header_line or 0)
        choices = {each: _first_rows(first, each) for each in _separators(options.separator)}
        headers = best_headers(choices, expected, options.header_line)
        self.separator, header = max(headers.items(), key=lambda pair: len(pair[1].names))
        if options.header_line is None:
            refuse_data_as_header(header, choices[self.separator], expected)
        check_header(header)
        self._text, self._names, self._options = text, header.names, options
        self._next_line, self._unread = header.line + 1, first[header.line :]
        names = first[max(header.line - 1, 0)]
        self._is_spaced = 0 < names.count(self.separator) == names.count(f"{self.separator} ")

    def batches(self, size: int) -> Iterator[pl.DataFrame]:
        """Yields batches of about `size` characters."""
        yield self._parse(self._unread)
        while lines := self._text.read(size):
            yield self._parse(lines)

    def _parse(self, lines: list[str]) -> pl.DataFrame:
        """Parses the rows that start in these lines. A quoted cell may run on past them."""
        csv.field_size_limit(limits.CELL_CHARACTERS)
        reader = csv.reader(
            chain(lines, self._run_on()),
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
                raise InputError(_why_unparsed(error), line) from None
            if len(row) == width or (row := self._trim(row, line)):
                cells += row
                numbers.append(line)
            if len(cells) >= _CELLS_PER_CHUNK:
                flat, cells = flat.append(pl.Series(cells, dtype=pl.String)), []
        self._next_line += reader.line_num
        flat = flat.append(pl.Series(cells, dtype=pl.String)).rechunk()
        columns = {name: flat.gather_every(width, n) for n, name in enumerate(self._names)}
        return pl.DataFrame(columns | {LINE: pl.Series(numbers, dtype=pl.Int64)})

    def _run_on(self) -> Iterator[str]:
        """Yields more lines for a row whose quotes are still open."""
        length, most = 0, limits.LINE_CHARACTERS
        while lines := self._text.read():
            if (length := length + len(lines[0])) > most:
                raise csv.Error(f"its row is longer than the limit of {most:,} characters")
            yield lines[0]

    def _trim(self, row: list[str], line: int) -> list[str]:
        """Drops a row's surplus cells if they are empty, and all of a blank or skipped row."""
        width = len(self._names)
        if line in (self._options.skip_line or ()) or not "".join(row).strip():
            return []
        if len(row) > width and not "".join(row[width:]).strip():
            return row[:width]
        advice = f"correct it, or give --skip-line {line} or --separator"
        if len(row) <= limits.COLUMNS and is_filler(row, self._options):
            if self._options.skip_unusable:
                return ["-"] * width  # to be counted with the filler of the right width
            advice = "--skip-unusable leaves out every row of filler"
        cause = f"has {len(row)} cells parted by {self.separator!r}, but the header has {width}"
        raise InputError(f"{cause}; {advice}", line)


def _why_unparsed(error: csv.Error) -> str:
    if "field limit" in str(error):
        return f"has {limits.LONG_CELL}, or a quote that does not pair up"
    return f"has a quote that does not pair up: {error}"


def _separators(given: str | None) -> str:
    separator = "\t" if given in ("tab", "\\t") else given
    if separator is None:
        return ",;\t|"
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
        raise InputError(f"--separator takes one ASCII character, or 'tab', not {given!r}")
    return separator


def _first_lines(text: LineReader, header_line: int) -> list[str]:
    first: list[str] = []
    length = 0
    while len(first) < header_line + FIRST_ROWS and length < _FIRST_CHARACTERS:
        if not (lines := text.read()):
            break
        first += lines
        length += len(lines[0]) if len(first) > header_line else 0
    return first


def _first_rows(lines: list[str], separator: str) -> Rows:
    csv.field_size_limit(2**31 - 1)  # with the wrong separator, a whole line is one cell
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ")
    return {reader.line_num: cells[: limits.COLUMNS + 1] for cells in reader}  # noqa: B035
