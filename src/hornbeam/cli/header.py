"""Finds the row of column names, and the column that a name means."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import Literal, NamedTuple

import polars as pl

from hornbeam.cli import limits
from hornbeam.cli.errors import InputError, quoted
from hornbeam.cli.spellings import LONGEST_WORD

# Each batch has this column. No name in a header can equal it, as those are stripped.
LINE = " line"
# A header is looked for in this many rows.
FIRST_ROWS = 50
_UNNAMED = "unnamed column "
# The cells of the first rows, by line.
Rows = dict[int, list[str]]


class Header(NamedTuple):
    """A row of column names. The higher its score, the more it looks like one."""

    line: int
    names: list[str]
    score: tuple[int, ...]


def is_unnamed(name: str) -> bool:
    """Tells whether a column has no real name, like the row numbers of pandas, Dask and R."""
    return name.startswith((_UNNAMED, "__index_level_", "__null_dask_index__"))


def name_keys(names: Iterable[str]) -> list[str]:
    """Returns names without their letter case, spaces and underscores."""
    forms = _normalized((name[:LONGEST_WORD] for name in names), "NFKC")
    return ["".join(name.casefold().replace("_", "").split()) for name in forms]


def _normalized(names: Iterable[str], form: Literal["NFC", "NFKC"]) -> list[str]:
    # `unicodedata` takes quadratic time on a run of accents.
    return pl.Series(list(names), dtype=pl.String).str.normalize(form).to_list()


def best_headers(
    choices: Mapping[str, Rows], expected: Collection[str], line: int | None
) -> dict[str, Header]:
    """Returns the separators or sheets that tie for the best header, each with its header."""
    keys = set(name_keys(expected))
    found = {choice: x for choice, rows in choices.items() if (x := _find(rows, keys, line))}
    if not found:
        raise InputError("has no column names", line) if line else InputError("the file is empty")
    best = max(header.score for header in found.values())
    return {choice: header for choice, header in found.items() if header.score == best}


def _find(rows: Rows, keys: set[str], given: int | None) -> Header | None:
    """Finds the first row with the most expected names. Titles are narrower than a table."""
    filled = {line: x for line, cells in rows.items() if (x := list(filter(str.strip, cells)))}
    widest = max(map(len, filled.values()), default=0)
    widths = Counter(len(rows[line]) for line in filled)

    def score(line: int) -> tuple[int, ...]:
        known = len(keys.intersection(name_keys(filled[line])))
        is_table = len(rows[line]) > 1 and 2 * widths[len(rows[line])] > len(filled)
        return known, is_table, 2 * len(filled[line]) > widest

    best = max((line for line in filled if given in (None, 0, line)), key=score, default=None)
    if best is None:
        return None
    if given == 0:
        return Header(0, list(map(str, range(len(rows[best])))), score(best)[1:])
    names = _normalized(map(str.strip, rows[best]), "NFC")
    return Header(best, [x or f"{_UNNAMED}{n}" for n, x in enumerate(names, 1)], score(best))


def check_header(header: Header) -> None:
    """Refuses names that are too many, not text, or not distinct."""
    if len(header.names) > limits.COLUMNS:
        raise InputError(f"it has {limits.MANY_COLUMNS}")
    if any("\0" in name for name in header.names):
        raise InputError("it is not a table, or needs an --encoding such as utf-16-le")
    name, count = Counter(header.names).most_common(1)[0]
    if count > 1:
        advice = "give --header-line N if the names are on line N, or --header-line 0 for none"
        cause = f"has the column name {quoted(name)} twice; rename one, or {advice}"
        raise InputError(cause, header.line)
