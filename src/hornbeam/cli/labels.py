"""Matches a file's cells to labels that are known already."""

from collections.abc import Sequence

import polars as pl

from hornbeam._types import Label
from hornbeam.cli import spellings
from hornbeam.data.encoding import Encoder
from hornbeam.data.schema import Column, Schema
from hornbeam.data.tables.from_arrow import try_vector
from hornbeam.data.values import Kind


class LabelMatcher:
    """Finds cells among labels by the core's rules, also in the spellings that only files have."""

    def __init__(self, labels: Sequence[Label]) -> None:
        self.labels = labels
        words = pl.Series([label for label in labels if isinstance(label, str)], dtype=pl.String)
        self.are_text = len(words) == len(labels)
        self._reader = Encoder(Schema((Column(0, Kind.CATEGORY, tuple(labels)),))).reader
        # A label from Python may be composed in another way than a tidied cell is.
        pairs = zip(words, spellings.tidy(words), strict=True)
        self._untidy = {
            tidy: word for word, tidy in reversed(list(pairs)) if tidy not in (word, None)
        }

    def positions(self, text: pl.Series, numbers: pl.Series | None = None) -> pl.Series:
        """Returns each cell's place among the labels, or null. `numbers` are the cells, parsed."""
        found = self._match(text)
        if found.null_count() > text.null_count():
            tidy = spellings.tidy(text)
            found = found.fill_null(self._match(tidy))
            found = (
                found.fill_null(self._match(tidy.replace(self._untidy))) if self._untidy else found
            )
        if numbers is not None and found.null_count() > text.null_count():
            # As floats, long ids that differ would be equal.
            is_exact = (numbers.abs() < 2**53) & text.is_not_null()
            found = found.fill_null(self._match(numbers.set(~is_exact.fill_null(False), None)))
        return found

    def _match(self, cells: pl.Series) -> pl.Series:
        vector = try_vector(cells)
        assert vector is not None
        return pl.Series(self._reader.match(0, vector), nan_to_null=True).cast(pl.Int64)
