"""Takes any input through the encoder to the core's scorer, a batch at a time."""

from collections.abc import Callable, Iterable
from functools import cached_property
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from hornbeam import _core
from hornbeam._types import Array, ColumnName, Floats
from hornbeam.data.columns import DictionaryColumn, join_dictionaries
from hornbeam.data.encoding import Encoder, read_texts
from hornbeam.data.matrix import FeatureMatrix
from hornbeam.data.offsets import offsets_of_row, offsets_of_table
from hornbeam.data.tables.base import Table, is_sparse
from hornbeam.data.values import Coding
from hornbeam.spec.model_spec import ModelSpec

_Batch: TypeAlias = tuple[Table, Floats | None]

_AUTOMATIC = _core.Engine.AUTOMATIC
# With fewer columns, those that are unused cost less than leaving them out.
_WIDE = 2048


class Predictor:
    """Scores any input for a model: it holds the model's encoder and the core's scorer."""

    def __init__(self, spec: ModelSpec) -> None:
        self._spec, self._offset = spec, spec.schema.offset
        self.encoder, self.scorer = Encoder(spec.schema), spec.scorer()
        self._is_wide = len(spec.schema.columns) >= _WIDE

    def predict(self, X: Any, offset: Any, link: _core.Link, threads: int) -> Floats:
        own, X = self._narrowed(X) if self._is_wide else (self, X)
        if offset is None and own._offset is None:
            parts = own._map(X, threads, own.scorer.predict, link, threads, _AUTOMATIC)
        else:
            batches = own.open_batches(X, offset)
            parts = [
                own.scorer.predict(
                    own.encoder.encode(table, threads), link, threads, _AUTOMATIC, shift
                )
                for table, shift in batches
            ]
        values = _joined(parts)
        return values.reshape(-1) if values.shape[1] == 1 else values

    def predict_row(self, row: Any, offset: Any) -> float | tuple[float, ...]:
        if offset is not None or self._offset:
            offset = offsets_of_row(self._offset, row, offset, self._spec.forest.output_count)
        reader, link = self.encoder.reader, self._spec.link
        result = reader.predict_row(self.scorer, link, row, offset, True)
        if result is None:
            values, by_position = self.encoder.arrange_row(row)
            result = reader.predict_row(self.scorer, link, values, offset, by_position)
        assert result is not None
        return result

    def find_leaves(self, X: Any, threads: int) -> Array:
        own, X = self._narrowed(X) if self._is_wide else (self, X)
        return _joined(own._map(X, threads, own.scorer.find_leaves, threads))

    def features(self, X: Any, threads: int) -> Floats:
        operators = [each for each in self._spec.schema.transforms if not each.reads_text]

        def complete(inputs: Any) -> Floats:
            return np.vstack(
                [_core.read_columns(inputs), _core.derive_features(operators, inputs)]
            ).T

        return _joined(self._map(X, threads, complete))

    def explain(
        self, X: Any, offset: Any, with_pairs: bool, threads: int
    ) -> tuple[dict[str, Floats], dict[int, DictionaryColumn]]:
        """Computes the arrays of an `Explanation`, and reads any text."""
        encoder, schema, parts, texts = self.encoder, self._spec.schema, [], []
        unlisted = schema.text_columns() + schema.coded_by(Coding.HASHES, Coding.LABELS_AND_UNSEEN)
        for table, offsets in self.open_batches(X, offset):
            parts.append(
                self._explain_batch(encoder.encode(table, threads), offsets, with_pairs, threads)
            )
            texts.append(read_texts(table, encoder.locate(table), unlisted) if unlisted else {})
        joined = {at: join_dictionaries([each[at] for each in texts], False) for at in texts[0]}
        return {name: _joined([each[name] for each in parts]) for name in parts[0]}, joined

    def _explain_batch(
        self, features: FeatureMatrix, offsets: Floats | None, with_pairs: bool, threads: int
    ) -> dict[str, Floats]:
        values, expected, pairs = self.scorer.explain(features, threads, with_pairs)
        base = np.tile(expected, (len(values), 1)) + (0 if offsets is None else offsets)
        arrays = {"values": values, "base_values": base}
        if with_pairs:
            arrays["interactions"] = pairs
        if self._spec.prediction_width == len(expected):
            link = self._spec.link
            arrays["predictions"] = self.scorer.predict(
                features, link, threads, _AUTOMATIC, offsets
            )
        if len(expected) == 1:
            arrays = {name: each[..., 0] for name, each in arrays.items()}
        return arrays | {"data": _core.read_columns(features)[: values.shape[1]].T}

    def offset_column(self, offset: Any) -> ColumnName | None:
        """Names the column that holds the offsets, given a call's `offset`."""
        return offset if isinstance(offset, str) else self._offset.column if self._offset else None

    def _map(self, X: Any, threads: int, score: Callable[..., Array], *options: Any) -> list[Array]:
        """Scores the features of each batch."""
        encoder = self.encoder
        if encoder.is_ready(X):
            return [score(X, *options)]
        return [score(encoder.encode(x, threads), *options) for x in encoder.open_batches(X)]

    def open_batches(self, X: Any, offset: Any) -> Iterable[_Batch]:
        """Opens each batch, and reads any offsets that it has."""
        encoder, trained = self.encoder, self._offset
        if offset is None and trained is None:
            return ((table, None) for table in encoder.open_batches(X))
        name = self.offset_column(offset)
        is_in_rows = offset is None or isinstance(offset, str | Real)
        tables = encoder.open_batches(X, name) if is_in_rows else [encoder.open(X)]
        outputs = self._spec.forest.output_count
        return ((table, offsets_of_table(trained, table, offset, outputs)) for table in tables)

    def _narrowed(self, X: Any) -> "tuple[Predictor, Any]":
        """Leaves out a sparse matrix's unused columns, if it has more columns than entries."""
        if not (is_sparse(X) and X.ndim == 2 and X.nnz < X.shape[1]):
            return self, X
        from hornbeam.data.tables.from_scipy import take_columns

        self.encoder.require_width(X.shape[1])
        used, narrow = self._narrow
        return narrow, take_columns(X, used)

    @cached_property
    def _narrow(self) -> "tuple[Array, Predictor]":
        from hornbeam.spec.narrowing import without_unused_columns

        used, spec = without_unused_columns(self._spec)
        return used, Predictor(spec)


def _joined(parts: list[Array]) -> Array:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)
