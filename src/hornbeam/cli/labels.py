"""Matches a file's cells to labels that are known already."""

from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from typing import Any

import polars as pl

from hornbeam._types import Label
from hornbeam.cli import spellings


class LabelMatcher:
    """Finds cells among labels. Text matches only as it is written, so `123` is never `00123`."""

    def __init__(self, labels: Sequence[Label]) -> None:
        self.labels = labels
        self._positions: dict[Any, int] = {label: index for index, label in enumerate(labels)}
        words = pl.Series([label for label in labels if isinstance(label, str)], dtype=pl.String)
        self.are_text = len(words) == len(labels)
        for word, tidy in zip(words, spellings.tidy(words), strict=True):
            self._positions.setdefault(tidy or word, self._positions[word])
        # A model may know as "no" and "yes" what a file spells FALSE and TRUE.
        truths = spellings.booleans(words).to_list()
        if tuple(sorted(words.str.to_lowercase())) in spellings.BOOLEAN_PAIRS:
            self._positions |= {truth: index for index, truth in enumerate(truths)}
        self._are_truths = len(labels) <= 2 and (0 in self._positions or 1 in self._positions)

    def positions(self, text: pl.Series, numbers: pl.Series | None = None) -> pl.Series:
        """Returns each cell's place among the labels, or null. `numbers` are the cells, parsed."""
        numbers = text.cast(pl.Float64, strict=False) if numbers is None else numbers
        cells = pl.DataFrame({"text": text, "number": numbers}).unique("text").drop_nulls("text")
        distinct = cells["text"]
        forms = distinct, spellings.tidy(distinct), cells["number"], spellings.booleans(distinct)
        found = pl.Series([self._find(*cell) for cell in zip(*forms, strict=True)], dtype=pl.Int64)
        return text.replace_strict(distinct, found, default=None).cast(pl.Int64)

    def _find(self, text: str, tidy: str, number: Any, truth: bool | None) -> int | None:
        if number is not None and abs(number) >= 2**53:
            number = None  # as floats, long ids that differ would be equal
            with suppress(InvalidOperation):
                number = Decimal(tidy)
        for form in (text, tidy, number, truth if self._are_truths else None):
            if form in self._positions:
                return self._positions[form]
        # A column of whole numbers gains ".0" when pandas meets a gap in it.
        return self._positions.get((tidy or "").removesuffix(".0"))
