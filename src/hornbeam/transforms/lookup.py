"""The look-up transform, which holds target encodings."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from hornbeam._types import Array
from hornbeam.data.schema import Column
from hornbeam.spec.condition import Condition, condition_on_labels
from hornbeam.spec.forest import SplitTest
from hornbeam.transforms.base import FitContext, Fitted, OnnxGraph, Transform, numbered
from hornbeam.transforms.target_encoding import TargetEncoder


class Lookup(Transform):
    """Features that are read from a table, by the codes of one category column or of two.

    A key is a code plus 1, or 0 for a missing value. A pair's first is in the high 32 bits.
    """

    kind, has_seen_targets = "lookup", True

    @classmethod
    def of_table(cls, columns: Sequence[int], keys: Array, values: Array) -> Self:
        shape = np.array([len(columns), len(keys), values.shape[1]], np.uint32)
        positions = np.array(columns, np.uint32)
        return cls.from_arrays(shape=shape, columns=positions, keys=keys, values=values)

    @property
    def keys(self) -> Array:
        """The listed keys, rising."""
        return self.operator.arrays()["keys"]

    @property
    def values(self) -> Array:
        """The float32 table: a row for any key that is not listed, then one for each that is."""
        return self.operator.arrays()["values"].reshape(-1, self.width)

    @classmethod
    def fit(cls, context: FitContext) -> Fitted:
        categories = sorted(context.schema.categories().keys() - set(context.monotone))
        if context.params.category_splits == "sets" or not categories:
            return Fitted()
        encoder = TargetEncoder(context, categories)
        lookups = [cls.of_table(*table) for table in encoder.tables]
        # A column that got no table is covered too: it has been found to be noise.
        covered = categories if encoder.covers_every_output else ()
        return Fitted(lookups, encoder.training_features, covered)

    @property
    def encoded_columns(self) -> Sequence[int]:
        return self.columns if len(self.columns) == 1 else ()

    def feature_names(self, inputs: Sequence[str]) -> list[str]:
        return numbered(f"target_encoding({', '.join(inputs)})", self.width)

    def describe(self, test: SplitTest, feature: int, columns: tuple[Column, ...]) -> Condition:
        """Lists the labels that the split parts, which say more than the table's values do."""
        keys, goes_left = self.keys, test.goes_left(self.values[:, feature].astype(np.float64))
        if len(columns) == 1:
            by_key = np.full(len(columns[0].labels) + 1, goes_left[0])
            known = keys < len(by_key)
            by_key[keys[known]] = goes_left[1:][known]
            return condition_on_labels(columns[0], by_key, "look-up")
        pairs = np.column_stack(_halves(keys[goes_left[1:] != goes_left[0]]))
        members = np.where(pairs, pairs - 1.0, np.nan)
        members = members[np.argsort(np.isnan(members).any(axis=1), kind="stable")]
        relation = "not in" if goes_left[0] else "in"
        return Condition(columns, relation, None, members=members, derived_by="look-up")

    def to_onnx(self, graph: OnnxGraph, columns: str) -> str:
        keys, *second = (graph.category_keys(columns, position) for position in self.columns)
        if second:
            keys = graph.apply("Add", graph.apply("Mul", keys, 2**32), second[0])
        listed_rows = np.arange(1, len(self.keys) + 1, dtype=np.int64)
        rows = graph.translate(keys, self.keys.astype(np.int64), listed_rows, 0)
        found = graph.apply("Flatten", graph.apply("Gather", self.values, rows))
        return graph.cast(found, np.float64)

    def sample_codes(self, random: np.random.Generator, rows: int) -> Array | None:
        if len(self.columns) == 1 or not len(self.keys):
            return None
        return np.array(_halves(random.choice(self.keys, rows)), np.int64) - 1


def _halves(keys: Array) -> tuple[Array, Array]:
    return np.divmod(keys, np.uint64(2**32))
