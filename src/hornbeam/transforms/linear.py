"""The linear transform: weighted sums of standardised columns."""

import math
from collections.abc import Sequence
from typing import Self

import numpy as np

from hornbeam import _core
from hornbeam._types import Floats
from hornbeam.data.values import Kind
from hornbeam.distributed.reductions import LOCAL_REDUCTIONS
from hornbeam.transforms import directions
from hornbeam.transforms.base import FitContext, Fitted, OnnxGraph, Transform, numbered
from hornbeam.transforms.pilot import Pilot

_MOST_INPUTS, _NAMED_INPUTS = 32, 3
# Each column is clipped to the range that lacks this share of its values at either end.
_TAIL = 0.002
# Slopes are measured on so many rows, over this many standard deviations to either side.
_SLOPE_ROWS, _SLOPE_STEP = 1000, 0.5


class Linear(Transform):
    """A linear model's margins, and the directions along which a first model changes most.

    Each column is clipped to its range in training and standardised; a gap counts as its mean.
    """

    kind = "linear"

    @classmethod
    def of_weights(cls, positions: Sequence[int], scaling: Floats, weights: Floats) -> Self:
        """Makes a transform from a row of `_scaling_of`, and of weights, for each input."""
        shape, columns = np.array(weights.shape, np.uint32), np.array(positions, np.uint32)
        return cls.from_arrays(shape=shape, columns=columns, scaling=scaling, weights=weights)

    @classmethod
    def fit(cls, context: FitContext) -> Fitted:
        if "linear" not in context.params["derived_features"]:
            return Fitted()
        pilot = context.pilot()
        if len(positions := _choose_inputs(context, pilot.numbers)) < 2:
            return Fitted()
        values = pilot.values(positions)
        scaling = np.array([_scaling_of(column) for column in values])
        each_alone = cls.of_weights(range(len(values)), scaling, np.eye(len(values)))
        standardised = _core.derive_features([each_alone.operator], values.T)
        margins = directions.ridge(standardised, pilot.residuals, pilot.weights)
        slopes = _slopes(pilot, np.where(np.isnan(values), np.nan, standardised))
        weights = np.vstack([margins, directions.typical_directions(slopes)])
        weights = weights[np.count_nonzero(weights, axis=1) > 1]
        return Fitted([cls.of_weights(positions, scaling, weights.T)] if len(weights) else [])

    @property
    def _weights(self) -> Floats:
        return self.operator.arrays()["weights"].reshape(-1, self.width)

    def feature_names(self, inputs: Sequence[str]) -> list[str]:
        """Names each feature after its heaviest inputs."""
        heaviest = np.argsort(-np.abs(self._weights.T), kind="stable")[:, :_NAMED_INPUTS]
        more = ", ..." * (len(inputs) > _NAMED_INPUTS)
        return [
            f"{name}({', '.join(inputs[place] for place in places)}{more})"
            for name, places in zip(numbered("linear", self.width), heaviest, strict=True)
        ]

    def column_shares(self) -> Floats:
        sizes = np.abs(self._weights)
        return np.asarray(sizes / np.maximum(sizes.sum(axis=0), math.ulp(0)))

    def to_onnx(self, graph: OnnxGraph, columns: str) -> str:
        apply, given = graph.apply, graph.take(columns, self.columns)
        lowest, highest, factor, centre = self.operator.arrays()["scaling"].reshape(-1, 4).T.copy()
        clipped = apply("Min", apply("Max", given, lowest), highest)
        values = apply("Sub", apply("Mul", clipped, factor), centre)
        values = apply("Where", apply("IsNaN", given), 0.0, values)
        # MatMul would add in an order of its own, and a last bit can decide a split.
        total, *terms = (
            apply("Mul", graph.take(values, [place]), weights)
            for place, weights in enumerate(self._weights)
        )
        for term in terms:
            total = apply("Add", total, term)
        return total


def _choose_inputs(context: FitContext, ranked: Sequence[int]) -> list[int]:
    """Takes the most useful columns that may all meet. Later times would all be clipped."""
    usable = [at for at in ranked if context.schema.columns[at].kind is not Kind.DATETIME]
    chosen: list[int] = []
    for position in usable:
        company = chosen or usable
        may_meet = (context.may_interact(position, each) for each in company if each != position)
        if any(may_meet) and context.may_interact(position, *chosen):
            chosen.append(position)
    return sorted(chosen[:_MOST_INPUTS])


def _scaling_of(values: Floats) -> tuple[float, float, float, float]:
    """Finds the range to clip a column to, and the factor and centre that standardise it."""
    finite = np.sort(values[np.isfinite(values)]) + 0.0
    cut = int(_TAIL * len(finite))
    if not len(finite) or finite[cut] == finite[-1 - cut]:
        return 0.0, 0.0, 0.0, 0.0
    lowest, highest = float(finite[cut]), float(finite[-1 - cut])
    # Scaling by a power of two is exact, and keeps the squares from overflow and underflow.
    unit = math.ldexp(1.0, -max(math.frexp(max(-lowest, highest))[1], -960))
    scaled = np.clip(finite, lowest, highest) * unit
    mean = LOCAL_REDUCTIONS.mean(scaled)
    deviation = LOCAL_REDUCTIONS.root_mean_square((scaled - mean)[None], None)
    return lowest, highest, unit / deviation, mean / deviation


def _slopes(pilot: Pilot, standardised: Floats) -> Floats:
    """Measures a smooth first model's slope along each column, for some rows and every output."""
    scorer = _core.Scorer(pilot.fit(standardised, n_estimators=80, threshold_stride=8))
    rows = standardised[:, : _SLOPE_ROWS // len(pilot.residuals)]

    def margins(moves: Floats) -> Floats:
        features = pilot.with_others(rows + moves[:, None])
        return scorer.predict(features, _core.Link(), 1, _core.Engine.AUTOMATIC).ravel()

    return np.array([margins(step) - margins(-step) for step in _SLOPE_STEP * np.eye(len(rows))])
