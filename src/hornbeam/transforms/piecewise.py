"""The piecewise transform, which holds what an imported pipeline's steps make of a column."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from hornbeam._types import Floats
from hornbeam.transforms.base import FitContext, Fitted, OnnxGraph, Transform


class Piecewise(Transform):
    """A function of one column that is constant between its edges."""

    kind = "piecewise"

    @classmethod
    def of(cls, column: int, edges: Floats, values: Floats) -> Self:
        """Makes a transform from rising edges, and values: up to each, above all, and for NaN."""
        shape, columns = np.array([len(edges)], np.uint32), np.array([column], np.uint32)
        return cls.from_arrays(shape=shape, columns=columns, edges=edges, values=values)

    @classmethod
    def fit(cls, context: FitContext) -> Fitted:
        return Fitted()

    def feature_names(self, inputs: Sequence[str]) -> list[str]:
        return [f"prepared({inputs[0]})"]

    def to_onnx(self, graph: OnnxGraph, columns: str) -> str:
        """Searches the edges by halves, as the nodes for that grow only with their logarithm."""
        apply, arrays, given = (
            graph.apply,
            self.operator.arrays(),
            graph.take(columns, self.columns),
        )
        count = len(arrays["edges"])
        edges = np.r_[arrays["edges"], np.full(count, np.inf)]
        below: str | int = 0
        for bit in reversed(range(count.bit_length())):
            edge = apply("Gather", edges, apply("Add", below, 2**bit - 1))
            below = apply("Where", apply("Less", edge, given), apply("Add", below, 2**bit), below)
        return apply(
            "Gather", arrays["values"], apply("Where", apply("IsNaN", given), count + 1, below)
        )
