"""The features of some rows: in memory, except for the numbers of a folder."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from hornbeam._types import Array, ColumnName
from hornbeam.data.tables.sources import polars_batches

_IS_TAKEN = " is taken"


@dataclass(frozen=True)
class FeatureColumns:
    rows: int
    # A series, a masked array of labels, or an expression over `scan`.
    values: Mapping[ColumnName, Any]
    scan: pl.LazyFrame | None

    def take(self, rows: Array) -> "FeatureColumns":
        """The rows must rise."""
        values = {k: x if isinstance(x, pl.Expr) else x[rows] for k, x in self.values.items()}
        if self.scan is None:
            return FeatureColumns(len(rows), values, None)
        is_taken = np.zeros(self.rows, bool)
        is_taken[rows] = True
        marked = pl.concat([self.scan, pl.LazyFrame({_IS_TAKEN: is_taken})], how="horizontal")
        return FeatureColumns(len(rows), values, marked.filter(_IS_TAKEN).drop(_IS_TAKEN))

    def table(self, more: Mapping[ColumnName, Any]) -> Any:
        """For `hb.train`, with `more` columns."""
        values, stored = {**self.values, **more}, self._stored()
        if stored is None:
            return values
        held = [_as_series(str(k), x) for k, x in values.items() if not isinstance(x, pl.Expr)]
        whole = pl.concat([stored, pl.LazyFrame(held)], how="horizontal") if held else stored
        return whole.select(map(str, values))

    def batches(self) -> Iterator[tuple[slice, Mapping[ColumnName, Any]]]:
        """For a model to score: some of the rows, and their columns."""
        if (stored := self._stored()) is None:
            yield slice(None), self.values
            return
        rows = slice(0, 0)
        for batch in polars_batches(stored):
            rows = slice(rows.stop, rows.stop + batch.height)
            pairs = self.values.items()
            yield rows, {k: batch[str(k)] if isinstance(x, pl.Expr) else x[rows] for k, x in pairs}

    def count_missing(self) -> dict[ColumnName, int]:
        counts = dict.fromkeys(self.values, 0)
        for _, batch in self.batches():
            for name, x in batch.items():
                counts[name] += x.null_count() if isinstance(x, pl.Series) else int(x.mask.sum())
        return counts

    def _stored(self) -> pl.LazyFrame | None:
        stored = [x.alias(str(k)) for k, x in self.values.items() if isinstance(x, pl.Expr)]
        return self.scan.select(stored) if self.scan is not None and stored else None


def _as_series(name: str, values: Any) -> pl.Series:
    if isinstance(values, np.ma.MaskedArray):  # its labels may be of several types
        return pl.Series(name, values.tolist(), pl.Object if values.dtype == object else None)
    return pl.Series(name, values)
