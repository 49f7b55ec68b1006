"""Holds the features of some rows, but leaves the numbers of a folder in its files."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from hornbeam._types import Array, ColumnName
from hornbeam.cli.spellings import mask_missing
from hornbeam.cli.tables import InputTable
from hornbeam.data.tables.sources import polars_batches

_IS_TAKEN = " is taken"


def stored_numbers(table: InputTable, names: Iterable[str]) -> dict[str, pl.Expr]:
    """Returns an expression for each of the columns that can stay in a folder's files."""

    def read(name: str, dtype: pl.DataType) -> pl.Expr:
        if table.options.missing:  # only then, as a call into Python is slow on many small files
            mask = partial(mask_missing, options=table.options)
            return pl.col(name).map_batches(mask, dtype, is_elementwise=True)
        return pl.col(name).fill_nan(None) if dtype.is_float() else pl.col(name)

    types = {} if table.scan is None else {name: table.head[name].dtype for name in names}
    return {name: read(name, x) for name, x in types.items() if x.is_float() or x.is_integer()}


@dataclass(frozen=True)
class FeatureColumns:
    """The features of some rows, by name."""

    rows: int
    # A series, a masked array of labels, or an expression over `scan`.
    values: Mapping[ColumnName, Any]
    scan: pl.LazyFrame | None

    def take(self, rows: Array) -> "FeatureColumns":
        """Returns these rows, which must be in rising order."""
        values = {k: x if isinstance(x, pl.Expr) else x[rows] for k, x in self.values.items()}
        if self.scan is None:
            return FeatureColumns(len(rows), values, None)
        is_taken = np.zeros(self.rows, bool)
        is_taken[rows] = True
        marked = pl.concat([self.scan, pl.LazyFrame({_IS_TAKEN: is_taken})], how="horizontal")
        return FeatureColumns(len(rows), values, marked.filter(_IS_TAKEN).drop(_IS_TAKEN))

    def table(self, more: Mapping[ColumnName, Any]) -> Any:
        """Returns a table for `hb.train`, with `more` columns."""
        values, stored = {**self.values, **more}, self._stored()
        if stored is None:
            return values
        held = [_as_series(str(k), x) for k, x in values.items() if not isinstance(x, pl.Expr)]
        whole = pl.concat([stored, pl.LazyFrame(held)], how="horizontal") if held else stored
        return whole.select(map(str, values))

    def batches(self) -> Iterator[tuple[slice, Mapping[ColumnName, Any]]]:
        """Yields ranges of rows and their columns, for a model to score."""
        if (stored := self._stored()) is None:
            yield slice(None), self.values
            return
        rows = slice(0, 0)
        for batch in polars_batches(stored):
            rows = slice(rows.stop, rows.stop + batch.height)
            pairs = self.values.items()
            yield rows, {k: batch[str(k)] if isinstance(x, pl.Expr) else x[rows] for k, x in pairs}

    def in_memory(self) -> Mapping[ColumnName, Any]:
        """Returns all the columns at once, with those of a folder read from its files."""
        if (stored := self._stored()) is None:
            return self.values
        frame = stored.collect()
        return {k: frame[str(k)] if isinstance(x, pl.Expr) else x for k, x in self.values.items()}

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
