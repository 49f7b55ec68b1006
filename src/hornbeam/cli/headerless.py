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
    """Refuses a header whose cells are like those of their columns, or warns if it is in doubt."""
    cells, keys = rows[header.line], set(name_keys(expected))
    others = {line: x for line, x in rows.items() if len(x) == len(cells) and x != cells}
    top, *body = _values([cells, *others.values()])
    signs = [_sign(value, column) for value, *column in zip(top, *body, strict=True)]
    asked = {key: sign for key, sign in zip(name_keys(cells), signs, strict=True) if key in keys}
    # A name that could be a column's position may have been meant as one.
    are_names = bool(asked.keys() - map(str, range(len(cells) + 1)))
    has_every_name = are_names and len(asked) == len(keys) > 1
    if not body or has_every_name or "name" in signs or "new word" in asked.values():
        return
    numbers = [x for x in top if isinstance(x, float)]
    above = dict(zip(others, body, strict=True)).get(header.line - 1, [])
    follows_data = numbers and list(map(type, above)) == list(map(type, top))
    if not follows_data and not _is_like_data(Counter(signs), numbers, bool(asked)):
        return
    advice = f"give --header-line 0 for no header, or --header-line {header.line} to confirm it"
    if follows_data or not _could_be_names(numbers, are_names):
        raise InputError(f"looks like data, not like a header; {advice}", header.line)
    warn_user(f"line {header.line} is read as the header, but could be data; {advice}")


def _is_like_data(signs: Counter[_Sign | None], numbers: list[float], has_expected: bool) -> bool:
    if not numbers:  # a column of ticks may repeat its own name
        return not has_expected and signs["usual word"] > max(signs.total() / 2, 1)
    is_usual = signs["usual number"] + signs["usual word"] > signs["odd number"]
    return is_usual and not _are_positions_or_years(numbers)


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
    return numbers == list(range(len(numbers))) or (are_years and is_in_order)


def _could_be_names(numbers: list[float], are_named: bool) -> bool:
    """Tells whether numbers rise: evenly, as pandas' names with gaps, or with one asked for."""
    steps = {round(second - first, 9) for first, second in pairwise(numbers)}
    if len(numbers) < 3 or min(steps) <= 0:
        return False
    return are_named or len(steps) == 1 or (numbers[0] == 0 and numbers[-1] < 1.5 * len(numbers))
