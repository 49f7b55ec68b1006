"""Finds the row of column names, and the column that a name means."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

# Each batch has this column. No name in a header can equal it, as those are stripped.
LINE = " line"
UNNAMED = "unnamed column "
# A header is looked for in this many rows.
FIRST_ROWS = 50


class Row(NamedTuple):
    line: int
    cells: Sequence[str | None]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell and cell.strip()]


class Header(NamedTuple):
    line: int
    names: list[str]
    # Of several ways to read a file, the one whose header has the highest score is right.
    score: tuple[int, ...]


def is_unnamed(name: str) -> bool:
    """pandas, Dask and R save their row numbers in a column with no name, or a made-up one."""
    return name.startswith((UNNAMED, "__index_level_", "__null_dask_index__"))


def name_key(name: str) -> str:
    """What is left of a name without its letter case, spaces and underscores."""
    return re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", name).casefold())


def find_header(rows: Sequence[Row], expected: Collection[str], line: int | None) -> Header | None:
    """The first row with the most expected names. Titles and notes are narrower than a table."""
    rows = [row for row in rows if row.filled]
    candidates = [row for row in rows if line in (None, 0, row.line)]
    if not candidates:
        return None
    keys, widest = set(map(name_key, expected)), max(len(row.filled) for row in rows)
    widths = Counter(len(row.cells) for row in rows)

    def score(row: Row) -> tuple[int, ...]:
        known = len(keys.intersection(map(name_key, row.filled)))
        is_table = len(row.cells) > 1 and 2 * widths[len(row.cells)] > len(rows)
        return known, is_table, 2 * len(row.filled) > widest

    best = max(candidates, key=score)
    if line == 0:
        names = [str(position) for position in range(len(best.cells))]
        return Header(0, names, (*score(best)[1:], len(names)))
    return Header(best.line, _names(best), (*score(best), len(best.cells)))


def _names(row: Row) -> list[str]:
    names = (unicodedata.normalize("NFC", (cell or "").strip()) for cell in row.cells)
    return [name or f"{UNNAMED}{number}" for number, name in enumerate(names, 1)]


def check_header(header: Header | None, line: int | None) -> Header:
    if header is None:
        raise ValueError(f"line {line} has no column names" if line else "the file is empty")
    if any("\0" in name for name in header.names):
        raise ValueError("it is not a table, or needs an --encoding such as utf-16-le")
    for name, count in Counter(header.names).items():
        if count > 1:
            raise ValueError(
                f"line {header.line} has the column name {name!r} twice; rename one, or give "
                "--header-line if the names are on another line"
            )
    return header
