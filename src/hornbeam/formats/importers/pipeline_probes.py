"""Sends chosen raw values through a pipeline's own steps, to learn what its trees are given."""

import copy
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from hornbeam import _core
from hornbeam._types import Array, Floats
from hornbeam.data.encoding import Encoder
from hornbeam.data.schema import Schema
from hornbeam.data.tables.base import is_sparse
from hornbeam.data.values import Kind, fit_doubles
from hornbeam.extras import needs_extra
from hornbeam.formats.importers.parsing import threshold_for_float32
from hornbeam.formats.importers.pipeline_steps import InputColumn, Origin, Stage, trace
from hornbeam.formats.options import Refusal

with needs_extra("pipelines", "converting a pipeline"):
    import sklearn

    from hornbeam.data.tables.from_pandas import frame_of
    from hornbeam.data.tables.from_scipy import empty_row

Probes = Mapping[InputColumn, Array]

_CELLS_AT_ONCE = 2**22


class Prober:
    """A copy of the steps before a forest.

    Attributes:
        columns: The raw columns, in order.
        sources: The raw column of each of the forest's own.
    """

    def __init__(self, steps: list[Any], forest_schema: Schema) -> None:
        self._given, self._steps, self._schema = steps, copy.deepcopy(steps), forest_schema
        first = next(filter(lambda step: hasattr(step, "n_features_in_"), steps), None)
        names = getattr(first, "feature_names_in_", None)
        self.has_names, count = names is not None, getattr(first, "n_features_in_", 0)
        self.columns = list(map(InputColumn, range(count) if names is None else map(str, names)))
        origins = list(map(Origin, self.columns))
        for step in self._steps:
            origins = trace(step, origins)
        for origin, column in zip(origins, forest_schema.columns, strict=True):
            origin.column.is_read = True
            if origin.stage is Stage.RAW and column.kind is Kind.CATEGORY:
                origin.column.single_out(column.labels, is_encoder=True)
            elif origin.stage is Stage.RAW:
                origin.column.is_number = True
        self.sources = [origin.column for origin in origins]

    def frame(self, probes: Probes, rows: Array) -> Any:
        """Makes rows of each column's probes, which repeat where they run out."""
        cells = {}
        for column in self.columns:
            if (values := probes.get(column)) is None:
                values = label_probes(column)[:1] if column.is_category else np.ones(1)
            dtype = np.float32 if column.is_float32 and not column.is_category else values.dtype
            cells[column.name] = values[rows % len(values)].astype(dtype)
        return frame_of(cells)

    def prepared(self, rows: Any) -> Any:
        with sklearn.config_context(assume_finite=True), warnings.catch_warnings(action="ignore"):
            for step in self._steps:
                rows = step.transform(rows)
        return rows

    def is_sparse(self) -> bool:
        return is_sparse(self.prepared(self.frame({}, np.arange(1))))

    def keeps_absent_entries(self) -> bool:
        """Whether what a sparse row lacks is still absent for the trees, as a gap would be."""
        if self.has_names or any(each.is_encoded or each.is_imputed for each in self.columns):
            return False
        rows = empty_row(len(self.columns))
        try:
            for step in self._given:
                rows = step.transform(rows)
        except (TypeError, ValueError):  # as a scaler that centres does
            return False
        return is_sparse(rows)

    def _features(self, probes: Probes, encoder: Encoder) -> Iterator[tuple[int, Floats]]:
        """Yields the first row's number, and the `(features, rows)` values, of each batch."""
        count, step = (
            max(map(len, probes.values()), default=0),
            _CELLS_AT_ONCE // len(self.sources) + 1,
        )
        for first in range(0, count, step):
            rows = self.prepared(self.frame(probes, np.arange(first, min(first + step, count))))
            yield first, _core.read_columns(encoder.encode(encoder.open(rows)))

    def values_at(self, probes: Probes, features: list[int]) -> dict[int, Floats]:
        """Gives some features' values for the probes of their columns, as the trees see them."""
        parts = [values[features] for _, values in self._features(probes, Encoder(self._schema))]
        rows = np.hstack(parts) if parts else np.empty((0, 0))
        return {
            at: row[: len(probes[self.sources[at]])] for at, row in zip(features, rows, strict=True)
        }

    def find_edges(
        self, wanted: Mapping[InputColumn, tuple[Array, Floats]]
    ) -> dict[InputColumn, Floats]:
        """Finds for pairs of a feature and a threshold the last raw number that is not above it.

        It halves the range of all the doubles 64 times, and so is exact however the steps round.
        """
        encoder = Encoder(replace(self._schema, absent_is_missing=False))
        least, most = _ordered(np.array([-np.inf, np.inf]).view(np.int64))
        lows = {column: np.full(len(pair[0]), least) for column, pair in wanted.items()}
        highs = {column: np.full(len(pair[0]), most + 1) for column, pair in wanted.items()}
        for _ in range(64):
            middles = {
                x: (low >> 1) + (highs[x] >> 1) + (low & highs[x] & 1) for x, low in lows.items()
            }
            probes = {
                x: _off_labels(x, _ordered(keys).view(np.float64)) for x, keys in middles.items()
            }
            for first, values in self._features(probes, encoder):
                for column, (features, thresholds) in wanted.items():
                    rows = np.arange(first, min(first + values.shape[1], len(features)))
                    is_above = values[features[rows], rows - first] > thresholds[rows]
                    for ends, moved in ((lows, rows[~is_above]), (highs, rows[is_above])):
                        ends[column][moved] = middles[column][moved]
        return {
            x: np.unique(np.r_[_ordered(keys).view(np.float64), _label_edges(x)])
            for x, keys in lows.items()
        }


def label_probes(column: InputColumn) -> Array:
    """Lists a category's labels, then an unseen one, and then a gap in each way that is known."""
    labels = list(column.labels)
    if any(isinstance(label, str) for label in labels):
        unseen: Any = max(map(str, labels), key=len) + "?"
    else:
        unseen = 2 * max(map(abs, labels), default=0) + 2
    gaps = [None, *[np.nan] * column.encodes_nan] if column.knows_none else [np.nan]
    are_doubles = fit_doubles([*labels, unseen]) and not (column.knows_none or column.is_object)
    return np.array([*labels, unseen, *gaps], np.float64 if are_doubles else object)


def number_probes(edges: Floats) -> Floats:
    """Lists a number up to the first edge, the least one above each edge, and then a gap."""
    return np.concatenate([edges[:1], np.nextafter(edges, np.inf), [np.nan]])


def _ordered(bits: Array) -> Array:
    """Turns the bits of doubles into integers in the same order, and back."""
    return np.asarray(bits ^ ((bits >> 63) & (2**63 - 1)))


def _numeric_labels(column: InputColumn) -> Array:
    if any(isinstance(label, str) for label in column.labels):
        raise Refusal(f"the pipeline takes column {column.name!r} both as text and as a number")
    return np.array(list(column.labels), np.float32 if column.is_float32 else np.float64)


def _off_labels(column: InputColumn, values: Floats) -> Array:
    """Steps past the numbers that are singled out, at which a feature is out of order."""
    labels = _numeric_labels(column)
    narrow = values.astype(labels.dtype)
    return np.where(
        np.isin(narrow, labels), np.nextafter(narrow, labels.dtype.type(np.inf)), narrow
    )


def _label_edges(column: InputColumn) -> Floats:
    labels = _numeric_labels(column)
    ends = np.r_[np.nextafter(labels, labels.dtype.type(-np.inf)), labels]
    return threshold_for_float32(ends) if column.is_float32 else ends
