"""Reads a table as a model's schema says, whatever its cells look like."""

from collections import Counter
from collections.abc import Collection, Mapping
from datetime import UTC, datetime
from typing import Any

import numpy as np
import polars as pl

from hornbeam._types import ColumnName
from hornbeam.cli.columns import stored_numbers
from hornbeam.cli.errors import quoted
from hornbeam.cli.hashed_labels import HashedLabels
from hornbeam.cli.header import LINE, is_unnamed
from hornbeam.cli.labels import LabelMatcher
from hornbeam.cli.spellings import DAY_ZERO, as_text, clean_text
from hornbeam.cli.tables import InputTable
from hornbeam.cli.values import DATES, DATES_OR_TIMES, DURATIONS, NUMBERS, Notation, ValueReader
from hornbeam.data.drift import Finding
from hornbeam.data.schema import Column
from hornbeam.data.values import Coding, Kind, label_array
from hornbeam.model import Model
from hornbeam.warn import warn_user

_NOTATIONS = {Kind.NUMBER: NUMBERS, Kind.DATETIME: DATES, Kind.DURATION: DURATIONS}
# The core reads these, and polars does not: ISO 8601 durations, and fractions of a microsecond.
_ISO_ONLY = {Kind.DURATION: "^-?P", Kind.DATETIME: r"^\d{4}-\d\d-\d\d[T ][\d:]{8}\.\d{6}0*[1-9]"}
_START_OF_1901 = datetime(1901, 1, 1, tzinfo=UTC).timestamp()


def expected_names(model: Model) -> list[str]:
    return [name for name in model.columns if isinstance(name, str)]


class FeatureReader:
    """Reads each batch as a model takes it. `others` are columns known to be no features."""

    def __init__(
        self, model: Model, table: InputTable, offset: str | None, others: Collection[str]
    ) -> None:
        schema, self._table = model._spec.schema, table
        if offset is None and schema.offset:
            if schema.offset.column is None:
                raise ValueError("the model was trained with an offset; give --offset COLUMN")
            offset = str(schema.offset.column)
        self.offset = None if offset is None else table.find(offset)
        names = _find_columns(model, table, {*others, self.offset})
        self.columns = dict(zip(names, schema.columns, strict=True))
        self._texts = {names[position] for position in schema.text_columns()}
        self._hashed = {
            names[at]: HashedLabels(schema, at) for at in schema.coded_by(Coding.HASHES)
        }
        self._keeps_unseen = {names[at] for at in schema.coded_by(Coding.LABELS_AND_UNSEEN)}
        self._labels = {
            name: LabelMatcher(column.labels)
            for name, column in self.columns.items()
            if column.kind is Kind.CATEGORY and name not in self._texts and name not in self._hashed
        }
        self._with_every_label = {
            name
            for position, name in enumerate(names)
            if not schema.partial_labels and position not in schema.dropped_labels
        } - self._keeps_unseen
        notations = {k: x for k, column in self.columns.items() if (x := _notation(column))}
        notations |= {self.offset: NUMBERS} if self.offset else {}
        self._values = ValueReader(table, notations)
        self.numbers = {name for name, each in self._values.notations.items() if each is NUMBERS}
        self._unseen: Counter[str] = Counter()
        self._first_unseen: dict[str, str] = {}
        self._empty_rows, self._first_empty_line = 0, 0

    def read_all(self) -> tuple[dict[ColumnName, Any], Any]:
        """Reads every row of a loaded table. A folder's numbers stay in its files."""
        stored = stored_numbers(
            self._table, self.columns.keys() - {*self._labels, *self._texts, *self._hashed}
        )
        names = [name for name in (*self.columns, self.offset) if name and name not in stored]
        return self.read(self._table.cells(*names), stored)

    def read(
        self, batch: pl.DataFrame, stored: Mapping[str, pl.Expr] | None = None
    ) -> tuple[dict[ColumnName, Any], Any]:
        """Returns the features, and the offsets or None."""
        features: dict[ColumnName, Any] = {}
        is_empty = pl.repeat(len(self.columns) > 2 and not stored, batch.height, eager=True)
        for name, column in self.columns.items():
            if stored and name in stored:
                features[column.name] = stored[name]
            elif name in self._labels:
                positions = self._positions(batch, name)
                features[column.name] = self._read_labels(batch, name, positions)
                is_empty &= positions.is_null()
            else:
                features[column.name] = self._read_values(batch, name, column)
                is_empty &= features[column.name].is_null()
        if len(lines := batch[LINE].filter(is_empty)):
            self._empty_rows += len(lines)
            self._first_empty_line = self._first_empty_line or lines[0]
        return features, self._read_offsets(batch, self.offset) if self.offset else None

    def unseen_labels(self) -> list[Finding]:
        return [
            Finding(self.columns[name].name, "unseen_category", count, self._first_unseen[name])
            for name, count in self._unseen.items()
        ]

    def warn_of_unusable_values(self) -> None:
        for name, count in self._unseen.items():
            warn_user(
                f"{name!r} has labels that the model has not seen, such as "
                f"{quoted(self._first_unseen[name])}; they count as missing (rows: {count:,})"
            )
        if line := self._first_empty_line:
            warn_user(
                "rows with no value that the model can use are scored all the same, the first at "
                f"line {line} (rows: {self._empty_rows:,}); if that is not data, give "
                f"--skip-line {line}"
            )

    def _read_labels(self, batch: pl.DataFrame, name: str, positions: pl.Series) -> Any:
        if name not in self._keeps_unseen:
            return _labels_at(self._labels[name], positions)
        known = pl.Series(list(map(str, self._labels[name].labels))).gather(positions)
        return known.fill_null(
            clean_text(as_text(batch[name]), self._table.options, as_labels=True)
        )

    def _read_values(self, batch: pl.DataFrame, name: str, column: Column) -> pl.Series:
        if name in self._hashed:  # any text is a label, and a space would change its hash
            cells, missing = batch[name], self._table.options.missing or []
            cells = cells.set(as_text(cells).is_in(missing).fill_null(False), None)
            return self._hashed[name].respell(cells)
        if name in self._texts:
            return clean_text(as_text(batch[name]), self._table.options, as_labels=True)
        if column.kind in _ISO_ONLY and batch[name].dtype == pl.String:
            text = clean_text(batch[name], self._table.options)
            if text.str.contains(_ISO_ONLY[column.kind]).any():
                return text
        is_flag = {column.lowest, column.highest} <= {0, 1, -np.inf, np.inf}
        values = self._values.read(batch, name, is_flag and column.kind is Kind.NUMBER)
        if values.dtype == pl.Duration and _notation(column) is DATES_OR_TIMES:
            return (pl.Series([DAY_ZERO]).cast(pl.Datetime) + values).alias(name)
        return values

    def _read_offsets(self, batch: pl.DataFrame, name: str) -> Any:
        offsets = self._read_values(batch, name, Column(name)).cast(pl.Float64)
        if (wrong := ~offsets.is_finite().fill_null(False)).any():
            self._table.refuse(batch, name, wrong, "but every row needs a finite offset")
        return offsets.to_numpy()

    def _positions(self, batch: pl.DataFrame, name: str) -> pl.Series:
        labels, options = self._labels[name], self._table.options
        text = as_text(batch[name])
        text = text.set(text.is_in(options.missing or []).fill_null(False), None)
        may_be_numbers = not labels.are_text or batch[name].dtype.is_numeric()
        positions = labels.positions(text, self._numbers(batch, name) if may_be_numbers else None)
        unseen = clean_text(text.filter(positions.is_null()), options, as_labels=True).drop_nulls()
        if len(unseen) and labels.labels and name in self._with_every_label:
            self._unseen[name] += len(unseen)
            self._first_unseen.setdefault(name, unseen[0])
        return positions

    def _numbers(self, batch: pl.DataFrame, name: str) -> pl.Series:
        """Parses cells as numbers, taking `1,234` in whichever way gives a label."""
        cells, options = batch[name], self._table.options
        if cells.dtype.is_temporal():
            return cells.cast(pl.Datetime("us")).dt.epoch("us") / 1e6
        text = clean_text(as_text(cells), options)
        if cells.dtype.is_float():  # a float32 stands for its own value, or for its short form
            first, second = cells.cast(pl.Float64), text.cast(pl.Float64)
        else:
            first, second = (NUMBERS.parse(text, options.decimal or way) for way in NUMBERS.ways)
        known = [float(x) for x in self._labels[name].labels if not isinstance(x, str)]
        return first.zip_with(first.is_in(known).fill_null(False), second)


def _notation(column: Column) -> Notation | None:
    # A saved model may know a workbook's times of day as dates, on the first day of its count.
    if column.kind is Kind.DATETIME and column.highest < _START_OF_1901:
        return DATES_OR_TIMES
    return _NOTATIONS.get(column.kind)


def _labels_at(labels: LabelMatcher, positions: pl.Series) -> Any:
    if labels.are_text:
        return pl.Series(labels.labels, dtype=pl.String).gather(positions)
    codes = positions.fill_null(0).to_numpy()
    return np.ma.array(label_array(labels.labels)[codes], mask=positions.is_null().to_numpy())


def _find_columns(model: Model, table: InputTable, others: Collection[str | None]) -> list[str]:
    wanted = [str(name) for name in model.columns]
    if not model._spec.schema.by_position or set(wanted) <= set(table.names):
        names = [table.find(name) for name in wanted]
        for name, count in Counter(names).items():
            if count > 1:
                raise ValueError(f"{table.name}: {name!r} could be several of the model's columns")
        return names
    names = [name for name in table.names if name not in others and not is_unnamed(name)]
    if NUMBERS.parse_either(pl.Series(names, dtype=pl.String)).count():
        raise ValueError(
            f"{table.name} has numbers for column names; give --header-line 0 if it has no header"
        )
    if len(names) != len(wanted):
        raise ValueError(
            f"the model has no column names and takes {len(wanted)} columns by position, but "
            f"{table.name} has {len(names)}; name the others with --keep"
        )
    return names
