"""Tells a row of column names from a row of data that was taken for one."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import Literal

import polars as pl

from hornbeam.cli import spellings
from hornbeam.cli.errors import InputError
from hornbeam.cli.header import Header, Rows, name_keys
from hornbeam.warn import warn_user

# A number, a word, or None if it is missing.
_Value = float | str | None
_Sign = Literal["name", "odd number", "usual number", "usual word", "new word"]
_YEARS = range(1800, 2200)


def refuse_data_as_header(header: Header, rows: Rows, expected: Collection[str]) -> None:
    """Refuses a header whose cells are like those of their columns."""
    cells = rows[header.line]
    others = {line: x for line, x in rows.items() if len(x) == len(cells) and x != cells}
    top, *body = _values([cells, *others.values()])
    signs = [_sign(value, column) for value, *column in zip(top, *body, strict=True)]
    counts, keys = Counter(signs), set(name_keys(expected))
    asked = {sign for sign, key in zip(signs, name_keys(cells), strict=True) if key in keys}
    if counts["name"] or "new word" in asked or not body:
        return
    numbers = [x for x in top if isinstance(x, float)]
    if not numbers:  # a column of ticks may repeat its own name
        is_data = not asked and counts["usual word"] > max(len(cells) / 2, 1)
    else:
        is_data = counts["usual number"] + counts["usual word"] > counts["odd number"]
    above = dict(zip(others, body, strict=True)).get(header.line - 1)
    follows_data = above and numbers and list(map(type, above)) == list(map(type, top))
    if not follows_data and (not is_data or _are_positions_or_years(numbers)):
        return
    advice = f"give --header-line 0 if there is no header, or --header-line {header.line} if it is"
    if follows_data or not _count_up(numbers):
        raise InputError(f"looks like data, not like a header; {advice}", header.line)
    warn_user(f"line {header.line} is read as the header, but could be data; {advice}")


def _values(rows: Sequence[Sequence[str]]) -> list[list[_Value]]:
    text = spellings.tidy(pl.Series([cell for row in rows for cell in row], dtype=pl.String))
    numbers = spellings.numbers(text, "point").fill_null(spellings.numbers(text, "comma"))
    is_missing = text.str.to_lowercase().is_in(spellings.MISSING_VALUES)
    cells = zip(text, numbers, is_missing, strict=True)
    flat = [None if gap else word if number is None else number for word, number, gap in cells]
    return [flat[start : start + len(rows[0])] for start in range(0, len(flat), len(rows[0]))]


def _sign(value: _Value, column: Sequence[_Value]) -> _Sign | None:
    """Says how a cell of the header compares with the other cells of its column."""
    numbers = [x for x in column if isinstance(x, float)]
    is_numeric = 2 * len(numbers) > sum(x is not None for x in column)
    if value is None:
        return None
    if isinstance(value, str):
        return "usual word" if value in column else "name" if is_numeric else "new word"
    if not is_numeric:
        return "odd number"
    low, high = min(numbers), max(numbers)
    reach = max(high - low, 1) * (1 + 10 / len(numbers))  # a few rows show little of the range
    is_whole_among_fractions = value.is_integer() and not any(x.is_integer() for x in numbers)
    is_usual = low - reach <= value <= high + reach and not is_whole_among_fractions
    return "usual number" if is_usual else "odd number"


def _are_positions_or_years(numbers: list[float]) -> bool:
    """Tells whether numbers are the 0, 1, 2 that pandas gives for names, or years in order."""
    are_years = all(x.is_integer() and int(x) in _YEARS for x in numbers)
    is_in_order = sorted(set(numbers)) in (numbers, numbers[::-1])
    return bool(numbers) and (numbers == list(range(len(numbers))) or (are_years and is_in_order))


def _count_up(numbers: list[float]) -> bool:
    """Tells whether numbers rise evenly, or are pandas' names with some left out."""
    steps = {round(second - first, 9) for first, second in pairwise(numbers)}
    if len(numbers) < 3 or min(steps) <= 0:
        return False
    return len(steps) == 1 or (numbers[0] == 0 and numbers[-1] < 1.5 * len(numbers))
