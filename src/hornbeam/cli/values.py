"""Reads columns of text as numbers or dates, and refuses what could be read in two ways."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import polars as pl

from hornbeam.cli import spellings
from hornbeam.cli.errors import quoted
from hornbeam.cli.options import flag_of
from hornbeam.cli.tables import InputTable


class Notation(NamedTuple):
    """A kind of value that is written in two ways, and the option that chooses between them."""

    noun: str
    option: str
    ways: tuple[str, str]
    parse: Callable[[pl.Series, str], pl.Series]
    # A pattern that is in every value on which the two ways could disagree.
    ambiguous: str

    def parse_either(self, text: pl.Series) -> pl.Series:
        """Parses each value in the first way that can."""
        values = self.parse(text, self.ways[0])
        if values.null_count() == text.null_count():
            return values
        return values.fill_null(self.parse(text, self.ways[1]))


NUMBERS = Notation("number", "decimal", ("point", "comma"), spellings.numbers, "[.,\uff0c\uff0e]")
DATES = Notation("date", "date_order", ("day", "month"), spellings.dates, r"^\s*\d\d?\W\d")
DATES_OR_TIMES = DATES._replace(parse=spellings.dates_or_times)
DURATIONS = DATES._replace(noun="duration", parse=spellings.durations)


class ValueReader:
    """Reads numbers and dates. The head settles each column's way, so batches cannot disagree."""

    def __init__(self, table: InputTable, notations: Mapping[str, Notation]) -> None:
        self._table = table
        self.notations = {k: x for k, x in notations.items() if table.head[k].dtype == pl.String}
        own = {name: self._own_way(name, x) for name, x in self.notations.items()}
        shown = set(own.values())
        self._ways = {name: way or self._usual_way(name, shown) for name, way in own.items()}

    def _own_way(self, name: str, notation: Notation) -> str | None:
        """Returns the way that a flag gives, or else the one that reads more of the column."""
        if given := getattr(self._table.options, notation.option):
            return str(given)
        cells = self._table.head[name]
        cells = cells.filter(cells.str.contains(notation.ambiguous))
        # The first few values nearly always tell.
        for count in sorted({min(1000, len(cells)), len(cells)} - {0}):
            text = spellings.clean_text(cells.head(count), self._table.options)
            first, second = (notation.parse(text, way).count() for way in notation.ways)
            if first != second:
                return notation.ways[second > first]
        return None

    def _usual_way(self, name: str, shown: set[str | None]) -> str | None:
        """Returns the way that the file's other columns show, or else that of its form."""
        if len(ways := shown.intersection(self.notations[name].ways)) == 1:
            return ways.pop()
        if self.notations[name] is not NUMBERS or not self._table.prefers_point:
            return None
        return None if self._table.head[name].str.contains(",").any() else "point"

    def read(self, batch: pl.DataFrame, name: str, takes_booleans: bool = False) -> pl.Series:
        """Returns a column's values. One that has a type of its own keeps it."""
        if name not in self.notations:
            return spellings.mask_missing(batch[name], self._table.options)
        text = spellings.clean_text(batch[name], self._table.options)
        values = self._parse(batch, name, text)
        if takes_booleans and values.null_count() > text.null_count():
            values = values.fill_null(spellings.booleans(text).cast(pl.Float64))
        if (unread := values.is_null() & text.is_not_null()).any():
            self._table.refuse(batch, name, unread, self._why_unread(name, text.filter(unread)))
        return spellings.with_zone(values, text).alias(name)

    def _parse(self, batch: pl.DataFrame, name: str, text: pl.Series) -> pl.Series:
        """Parses a column. If its way is not known, refuses a value on which that matters."""
        notation, known = self.notations[name], self._ways[name]
        if known or not text.str.contains(notation.ambiguous).any():
            return notation.parse(text, known or notation.ways[0])
        first, second = (notation.parse(text, way) for way in notation.ways)
        if (differs := first != second).any():
            choices = " and ".join(
                f"{spellings.as_text(values.filter(differs))[0].removesuffix(' 00:00:00.000000')} "
                f"with {flag_of(notation.option)} {way}"
                for values, way in zip((first, second), notation.ways, strict=True)
            )
            self._table.refuse(batch, name, differs, f"which is ambiguous: it is {choices}")
        return first.fill_null(second)

    def _why_unread(self, name: str, unread: pl.Series) -> str:
        notation = self.notations[name]
        if notation.parse_either(unread.head(1)).count():
            flag = f"{flag_of(notation.option)} {self._ways[name]}"
            return f"but the column is read with {flag}; correct the value, or give the other way"
        skip = "unusable" if spellings.is_filler(unread[:1], self._table.options) else "line"
        return (
            f"which is not a {notation.noun}; correct it, or give --missing {quoted(unread[0])} or "
            f"--skip-{skip}, or train with --categorical if the column holds labels"
        )
