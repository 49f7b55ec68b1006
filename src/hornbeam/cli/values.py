"""Reads columns of text as numbers or dates, and refuses what could be read in two ways."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, NoReturn

import polars as pl

from hornbeam.cli import spellings
from hornbeam.cli.header import LINE
from hornbeam.cli.options import ReadOptions, flag_of
from hornbeam.cli.tables import InputTable


class Notation(NamedTuple):
    """A kind of value that is written in two rival ways."""

    noun: str
    option: str
    ways: tuple[str, str]
    parse: Callable[[pl.Series, str], pl.Series]
    # A pattern that is in every value on which the two ways could disagree.
    contested: str

    def parse_either(self, text: pl.Series) -> pl.Series:
        values = self.parse(text, self.ways[0])
        if values.null_count() == text.null_count():
            return values
        return values.zip_with(values.is_not_null(), self.parse(text, self.ways[1]))


NUMBERS = Notation("number", "decimal", ("point", "comma"), spellings.numbers, "[.,\uff0c\uff0e]")
DATES = Notation("date", "date_order", ("day", "month"), spellings.dates, r"^\s*\d\d?\W\d")


def clean_text(cells: pl.Series, options: ReadOptions, as_labels: bool = False) -> pl.Series:
    """Tidy text, with null for each spelling of a missing value."""
    if not options.missing and cells.str.contains(r"^-?[0-9](?:[ -~]*[0-9])?$").all():
        return cells  # as most columns of numbers and dates are
    text = spellings.tidy(cells)
    if as_labels:
        is_missing = text.is_in(spellings.MISSING_LABELS) & ~text.is_in(options.not_missing or [])
    else:
        is_missing = text.str.to_lowercase().is_in(spellings.MISSING_VALUES)
    is_missing |= text.is_in(options.missing or [])
    return text.set(is_missing.fill_null(False), None)


def refuse(
    table: InputTable, batch: pl.DataFrame, name: str, wrong: pl.Series, cause: str
) -> NoReturn:
    """Names the first cell of a column that is `wrong`."""
    row = wrong.arg_true()[0]
    value = batch[name][row]
    shown = "nothing" if value is None else repr(str(value)[:60])
    raise ValueError(f"{table.name}, line {batch[LINE][row]}: {name!r} has {shown}, {cause}")


class ValueReader:
    """The table's head settles each column's way for good, so batches cannot disagree."""

    def __init__(self, table: InputTable, notations: Mapping[str, Notation]) -> None:
        self._table, self._notations = table, notations
        self._ways = {
            name: getattr(table.options, notation.option) or self._own_way(name)
            for name, notation in notations.items()
        }
        shown = {way for way in self._ways.values() if way}
        for name, notation in notations.items():
            self._ways[name] = self._ways[name] or self._usual_way(name, shown & {*notation.ways})

    def _own_way(self, name: str) -> str | None:
        """The way that reads more of the column."""
        cells, notation = self._table.head[name], self._notations[name]
        cells = cells.filter(cells.str.contains(notation.contested))
        # The first few values nearly always tell.
        for count in sorted({min(1000, len(cells)), len(cells)} - {0}):
            text = clean_text(cells.head(count), self._table.options)
            first, second = (notation.parse(text, way).count() for way in notation.ways)
            if first != second:
                return notation.ways[second > first]
        return None

    def _usual_way(self, name: str, shown: set[str]) -> str | None:
        """The way of the file's other columns, or else of its form."""
        if len(shown) == 1:
            return shown.pop()
        if self._notations[name] is not NUMBERS or not self._table.prefers_point:
            return None
        return None if self._table.head[name].str.contains(",").any() else "point"

    def read(self, batch: pl.DataFrame, name: str, takes_booleans: bool = False) -> pl.Series:
        text, notation = clean_text(batch[name], self._table.options), self._notations[name]
        way = self._ways[name]
        values = notation.parse(text, way) if way else self._read_either_way(batch, name, text)
        if takes_booleans and values.null_count() > text.null_count():
            values = values.fill_null(spellings.booleans(text).cast(pl.Float64))
        if (unread := values.is_null() & text.is_not_null()).any():
            refuse(self._table, batch, name, unread, self._why_unread(name, text.filter(unread)))
        return values.alias(name)

    def _read_either_way(self, batch: pl.DataFrame, name: str, text: pl.Series) -> pl.Series:
        notation = self._notations[name]
        if not text.str.contains(notation.contested).any():
            return notation.parse(text, notation.ways[0])
        first, second = (notation.parse(text, way) for way in notation.ways)
        if (differs := first != second).any():
            choices = (
                f"{spellings.as_text(values.filter(differs))[0].removesuffix(' 00:00:00.000000')} "
                f"with {flag_of(notation.option)} {way}"
                for values, way in zip((first, second), notation.ways, strict=True)
            )
            cause = f"which is ambiguous: it is {' and '.join(choices)}"
            refuse(self._table, batch, name, differs, cause)
        return first.zip_with(first.is_not_null(), second)

    def _why_unread(self, name: str, unread: pl.Series) -> str:
        notation = self._notations[name]
        if notation.parse_either(unread.head(1)).count():
            return (
                f"but the column is read with {flag_of(notation.option)} {self._ways[name]}; "
                "correct the value, or give the other way"
            )
        return (
            f"which is not a {notation.noun}; correct it, or give --missing {unread[0][:60]!r} or "
            "--skip-line, or train with --categorical if the column holds labels"
        )
