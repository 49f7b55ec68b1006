"""CSV and TSV, as batches of text cells."""

import csv
import re
from collections.abc import Collection, Iterator
from itertools import chain, islice
from typing import TextIO

import polars as pl

from hornbeam.cli.header import FIRST_ROWS, LINE, Header, Row, check_header, find_header
from hornbeam.cli.options import ReadOptions

_SEPARATORS = (",", ";", "\t", "|")
_LONGEST_CELL = 2**24


class Delimited:
    def __init__(self, text: TextIO, expected: Collection[str], options: ReadOptions) -> None:
        csv.field_size_limit(_LONGEST_CELL)
        self._text, self._skipped = text, options.skip_line or ()
        first = list(islice(text, FIRST_ROWS + (options.header_line or 0)))
        headers = {
            separator: find_header(_first_rows(first, separator), expected, options.header_line)
            for separator in _separators(options.separator)
        }
        self.separator = max(headers, key=lambda each: getattr(headers[each], "score", ()))
        self._header: Header = check_header(headers[self.separator], options.header_line)
        self._schema = dict.fromkeys(self._header.names, pl.String)
        self._line, self._unread = self._header.line, first[self._header.line :]
        names = first[max(self._line - 1, 0)]
        self._is_spaced = 0 < names.count(self.separator) == names.count(f"{self.separator} ")

    def batches(self, size: int) -> Iterator[pl.DataFrame]:
        """At least one, of about `size` characters; more if wide, as each column has a cost."""
        size *= 1 + len(self._schema) // 200
        yield self._parse(self._unread)
        while lines := self._text.readlines(size):
            yield self._parse(lines)

    def _parse(self, lines: list[str]) -> pl.DataFrame:
        if not self._are_regular(lines):
            return self._parse_irregular(lines)
        cells = pl.read_csv(
            "".join(lines).encode(), has_header=False, separator=self.separator, schema=self._schema
        )
        start, self._line = self._line + 1, self._line + len(lines)
        return cells.with_columns(pl.int_range(start, self._line + 1).alias(LINE))

    def _are_regular(self, lines: list[str]) -> bool:
        """Whether each line is one whole row, as polars needs to give the right line numbers."""
        if self._is_spaced or not lines or len(self._schema) == 1:
            return False
        text, separator = pl.Series(lines), f"\\x{ord(self.separator):02x}"
        if text.str.contains('"', literal=True).any():
            cell = f'(?:"(?:[^"]|"")*"|[^"{separator}]*)'
            if not text.str.contains(f"^{cell}(?:{separator}{cell})*\n?$").all():
                return False
            text = text.str.replace_all('"[^"]*"', "")
        counts = text.str.count_matches(self.separator, literal=True)
        return (counts == len(self._schema) - 1).all()

    def _parse_irregular(self, lines: list[str]) -> pl.DataFrame:
        """The standard library also takes blank lines, inch marks and cells of several lines."""
        reader = csv.reader(
            chain(lines, self._text),
            delimiter=self.separator,
            skipinitialspace=self._is_spaced,
            strict=True,
        )
        rows, numbers = [], []
        while reader.line_num < len(lines):
            line = self._line + reader.line_num + 1
            try:
                cells = next(reader)
            except csv.Error as error:
                raise ValueError(
                    f"line {line} has a quote that does not pair up: {error}"
                ) from None
            cells = cells or [""]
            is_full = len(cells) == len(self._schema)
            if line not in self._skipped and (is_full or "".join(cells).strip()):
                rows.append(cells if is_full else self._cut(cells, line))
                numbers.append(line)
        self._line += reader.line_num
        frame = pl.DataFrame(rows, schema=self._schema, orient="row")
        return frame.with_columns(pl.Series(LINE, numbers, pl.Int64))

    def _cut(self, cells: list[str], line: int) -> list[str]:
        """Only separators with nothing after them may be left over."""
        width = len(self._schema)
        if len(cells) < width or "".join(cells[width:]).strip():
            raise ValueError(
                f"line {line} has {len(cells)} cells parted by {self.separator!r}, but the header "
                f"has {width}; correct it, or give --skip-line {line} or --separator"
            )
        return cells[:width]


def _separators(given: str | None) -> tuple[str, ...]:
    if given is None:
        return _SEPARATORS
    separator = "\t" if given in ("tab", "\\t") else given
    if not re.fullmatch(r'[^"\r\n\x80-\U0010ffff]', separator):
        raise ValueError(f"--separator takes one ASCII character, or 'tab', not {given!r}")
    return (separator,)


def _first_rows(lines: list[str], separator: str) -> list[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ")
    return [Row(reader.line_num, cells) for cells in reader]
