"""Partial dependence: the mean prediction when every row is given the same value of a column."""

from dataclasses import dataclass, replace

import numpy as np

from hornbeam import _core
from hornbeam._types import Array, Floats, Label
from hornbeam.data.schema import Column
from hornbeam.data.values import Kind, to_label
from hornbeam.inspection.sampling import RowSample
from hornbeam.spec.model_spec import ModelSpec

# Rarer labels are not tried, and the tails of a number would squeeze the rest of its axis.
_MOST_LABELS, _TAIL = 500, 0.01
# A label's effect is shrunk as if it had so many more rows, with none.
_PRIOR_ROWS = 2


@dataclass(frozen=True)
class PartialDependence:
    """The mean prediction at each of some values of a column.

    Attributes:
        column: The column, which decodes the grid.
        grid: Rising numbers, seconds or codes, and then NaN if any row lacks a value.
        means: `(len(grid), outputs)`.
        counts: How many of the rows have each value, or one that is next below it.
        is_ordered: Whether a category's labels have an order.
    """

    column: Column
    grid: Floats
    means: Floats
    counts: Array
    is_ordered: bool

    def take(self, places: Array) -> "PartialDependence":
        grid, means, counts = self.grid[places], self.means[places], self.counts[places]
        return replace(self, grid=grid, means=means, counts=counts)

    def main_labels(self, most: int) -> "PartialDependence":
        """Keeps the labels that matter most, from the highest mean or in their own order."""
        usual = np.average(self.means, axis=0, weights=self.counts)
        sizes = label_sizes(np.abs(self.means - usual).sum(axis=1) * self.counts, self.counts)
        kept = np.sort(np.argsort(-sizes, kind="stable")[:most])
        if not self.is_ordered:
            kept = kept[np.lexsort((-self.means[kept, 0], np.isnan(self.grid[kept])))]
        return self.take(kept)


def label_sizes(total_effects: Array, counts: Array) -> Floats:
    """Measures how much labels matter: by their mean effect, less so if it rests on few rows."""
    return np.asarray(total_effects / (counts + _PRIOR_ROWS))


def prediction_link(spec: ModelSpec) -> _core.Link:
    """Gives the model's link, or the identity if that has no prediction for each output."""
    return spec.link if spec.prediction_width == spec.forest.output_count else _core.Link()


def partial_dependence(
    spec: ModelSpec,
    scorer: _core.Scorer,
    sample: RowSample,
    position: int,
    link: _core.Link,
    max_points: int,
    threads: int,
) -> PartialDependence:
    """Computes the partial dependence on the column at `position`. Its derived features follow."""
    column, inputs = sample.columns[position], sample.inputs.copy()
    if position in spec.schema.text_columns():
        raise ValueError(f"column {column.name!r} is free text, which has no partial dependence")
    grid, counts = _grid(column, inputs[:, position], max_points)
    means = []
    for value in grid:
        inputs[:, position] = value
        predictions = scorer.predict(inputs, link, threads, _core.Engine.AUTOMATIC, sample.offsets)
        means.append(sample.weights @ predictions)
    if position in sample.names:  # its codes are hashes, so lend it labels
        known = grid[~np.isnan(grid)].tolist()
        labels: tuple[Label, ...] = tuple(to_label(sample.names[position][x]) for x in known)
        column, grid[: len(known)] = replace(column, labels=labels), range(len(known))
    return PartialDependence(column, grid, np.array(means), counts, position in spec.schema.ordered)


def _grid(column: Column, data: Floats, max_points: int) -> tuple[Floats, Array]:
    known = data[np.isfinite(data)]
    grid, counts = np.unique(known, return_counts=True)
    if column.kind is Kind.CATEGORY:
        kept = np.sort(np.argsort(-counts, kind="stable")[:_MOST_LABELS])
        grid, counts = grid[kept], counts[kept]
    elif len(grid) > max_points:
        # Half go by the rows and half by the distinct values, for a column that is mostly one.
        levels = np.linspace(_TAIL, 1 - _TAIL, max_points)
        by_rows = np.quantile(known, levels[::2], method="nearest")
        grid = np.union1d(by_rows, np.quantile(grid, levels[1::2], method="nearest"))
        counts = np.bincount(np.searchsorted(grid[:-1], known), minlength=len(grid))
    if gaps := np.count_nonzero(np.isnan(data)):
        grid, counts = np.r_[grid, np.nan], np.r_[counts, gaps]
    if not len(grid):
        raise ValueError(f"column {column.name!r} has only infinite values")
    return grid, counts
