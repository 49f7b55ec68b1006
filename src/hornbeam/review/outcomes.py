"""What the report knows of each row that has weight."""

from dataclasses import dataclass

from hornbeam._types import Array, Floats


@dataclass(frozen=True)
class Outcomes:
    """The rows' targets and predictions, as `(rows, columns)`, with their weights and groups."""

    y: Floats
    predictions: Floats
    weights: Floats
    groups: Array | None

    def mean(self, values: Array) -> float:
        return float((self.weights / self.weights.sum()) @ values)
