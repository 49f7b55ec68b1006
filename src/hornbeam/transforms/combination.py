"""The combination transform, which holds the target statistics of an imported CatBoost model."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np

from hornbeam import _core
from hornbeam._types import Array
from hornbeam.data.encoding import Encoder
from hornbeam.data.schema import Column, Schema
from hornbeam.data.tables.opening import open_table
from hornbeam.data.values import Coding, Kind
from hornbeam.transforms.base import FitContext, Fitted, OnnxGraph, Transform, numbered

_FACTOR = 0x4906BA494954CB65


class ItemKind(IntEnum):
    """What a column adds to a key: its label's hash, or the answer to a test."""

    HASH = 0
    ABOVE = 1
    ABOVE_OR_MISSING = 2
    EQUAL = 3


class Item(NamedTuple):
    column: int
    kind: ItemKind
    operand: float = 0.0


class Combination(Transform):
    """Levels that are read from a table, by a key of labels' hashes and of answers to tests."""

    kind, has_seen_targets = "combination", True

    @classmethod
    def of_table(cls, items: Sequence[Item], keys: Array, levels: Array) -> Self:
        """Makes a transform from rising keys, and rows of levels: for other keys, then for each."""
        return cls.from_arrays(
            shape=np.array([len(items), len(keys), levels.shape[1]], np.uint32),
            columns=np.array([item.column for item in items], np.uint32),
            items=np.array([item.kind for item in items], np.uint8),
            operands=np.array([item.operand for item in items], np.float64),
            keys=keys,
            levels=levels,
        )

    @staticmethod
    def hashes_of(texts: list[str]) -> Array:
        """Gives the codes that a column of hashes has for some labels."""
        encoder = Encoder(Schema((Column("label", Kind.CATEGORY),), codings={0: Coding.HASHES}))
        features = encoder.encode(open_table({"label": np.array(texts, object)}))
        return np.asarray(_core.read_columns(features)[0], np.int64)

    @staticmethod
    def keys_of_hashes(hashes: Sequence[int]) -> Array:
        """Gives the keys of a combination whose only item is a hash."""
        return np.array([_FACTOR**2 * each % 2**64 for each in hashes], np.uint64)

    def lists(self, column: int, hashes: Array) -> Array | None:
        """Marks the hashes that it has for a column. None if its keys mix them with other items."""
        arrays = self.operator.arrays()
        own = arrays["columns"] == column
        if not (arrays["items"][own] == ItemKind.HASH).any():
            return np.isin(hashes, arrays["operands"][own])
        if len(own) > 1:
            return None
        return np.isin(self.keys_of_hashes(hashes.tolist()), arrays["keys"])

    @classmethod
    def fit(cls, context: FitContext) -> Fitted:
        return Fitted()

    def feature_names(self, inputs: Sequence[str]) -> list[str]:
        arrays = self.operator.arrays()
        items = zip(inputs, arrays["items"].tolist(), arrays["operands"].tolist(), strict=True)
        return numbered(f"level({', '.join(_item_name(*item) for item in items)})", self.width)

    def to_onnx(self, graph: OnnxGraph, columns: str) -> str:
        graph.refuse(self.columns[0], "is known by CatBoost's hashes, which ONNX cannot compute")


def _item_name(name: str, kind: int, operand: float) -> str:
    if kind == ItemKind.HASH:
        return name
    return f"hash({name}) = {operand:.0f}" if kind == ItemKind.EQUAL else f"{name} > {operand:.6g}"
