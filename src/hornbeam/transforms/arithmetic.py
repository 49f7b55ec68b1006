"""The arithmetic transform: the difference, sum, ratio or product of two columns."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations, islice
from typing import Self

import numpy as np

from hornbeam import _core
from hornbeam.data.schema import Column
from hornbeam.data.values import Kind
from hornbeam.transforms.base import FitContext, Fitted, OnnxGraph, Transform
from hornbeam.transforms.pilot import gains_of

# The file stores their places here.
_SIGNS, _ONNX_OPERATORS = "-+/*", ("Sub", "Add", "Div", "Mul")
_MOST_CANDIDATES, _MOST_KEPT = 600, 24
_PILOT = {"n_estimators": 30, "learning_rate": 0.25, "max_bins": 31, "colsample": 0.25}
# A candidate is kept only with this share of all the gain in the model that has them all.
_LEAST_SHARE = 0.005


class Arithmetic(Transform):
    """One operation on two columns, chosen because a first model found much use for it."""

    kind = "arithmetic"

    @classmethod
    def of(cls, first: int, sign: str, second: int) -> Self:
        shape, columns = [_SIGNS.index(sign)], [first, second]
        return cls.from_arrays(
            shape=np.array(shape, np.uint32), columns=np.array(columns, np.uint32)
        )

    @classmethod
    def fit(cls, context: FitContext) -> Fitted:
        if "arithmetic" not in context.params["derived_features"]:
            return Fitted()
        pilot = context.pilot()
        positions = pilot.numbers
        if not (candidates := list(islice(_candidates(context, positions), _MOST_CANDIDATES))):
            return Fitted()
        values = pilot.values(positions)
        derived = _core.derive_features([cls.of(*each).operator for each in candidates], values.T)
        gains = gains_of(pilot.fit(np.vstack([derived, values]), **_PILOT))
        best = np.argsort(-gains[: len(derived)], kind="stable")
        best = best[: min(_MOST_KEPT, 2 * len(positions))]
        least = _LEAST_SHARE * math.fsum(gains)
        kept = (candidates[index] for index in best if gains[index] > least)
        return Fitted([cls.of(positions[a], sign, positions[b]) for a, sign, b in kept])

    @property
    def _operation(self) -> int:
        return int(self.operator.arrays()["shape"][0])

    def feature_names(self, inputs: Sequence[str]) -> list[str]:
        return [f" {_SIGNS[self._operation]} ".join(inputs)]

    def to_onnx(self, graph: OnnxGraph, columns: str) -> str:
        first, second = (graph.take(columns, [position]) for position in self.columns)
        if (operator := _ONNX_OPERATORS[self._operation]) == "Div":
            second = graph.apply("Where", graph.apply("Equal", second, 0.0), 0.0, second)
        return graph.apply(operator, first, second)


def _candidates(context: FitContext, positions: Sequence[int]) -> Iterator[tuple[int, str, int]]:
    """Yields operations on places in `positions`, with pairs of its first columns first."""
    pairs = combinations(range(len(positions)), 2)
    for pair in sorted(pairs, key=lambda pair: (pair[0] + 1) * (pair[1] + 1)):
        a, b = sorted(pair, key=positions.__getitem__)
        first, second = (context.schema.columns[positions[place]] for place in (a, b))
        if not context.may_interact(positions[a], positions[b]):
            continue
        if first.kind is second.kind is Kind.DATETIME:
            yield b, "-", a  # an end usually follows its start
        elif Kind.DATETIME not in (first.kind, second.kind):
            yield from ((a, sign, b) for sign in "-+*")
            is_safer_swapped = _spans_zero(second) and not _spans_zero(first)
            yield (b, "/", a) if is_safer_swapped else (a, "/", b)


def _spans_zero(column: Column) -> bool:
    return column.lowest <= 0 <= column.highest
