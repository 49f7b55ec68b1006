"""What training knows of each row besides its features."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from hornbeam._types import Array, Floats
from hornbeam.distributed.communicator import Communicator, concatenate_rows
from hornbeam.distributed.reductions import LOCAL_REDUCTIONS, GroupedRows, Reductions


@dataclass(frozen=True)
class Targets:
    """The rows' targets, weights, offsets, groups and times, which are all that a loss may see.

    `y` and `offset` are `(rows,)` or `(rows, K)`. Classes and groups are numbers from 0.
    """

    y: Floats
    weight: Floats | None = None
    offset: Floats | None = None
    group: Array | None = None
    reductions: Reductions = LOCAL_REDUCTIONS
    time: Floats | None = None

    @property
    def comm(self) -> Communicator:
        return self.reductions.comm

    @property
    def total_weight(self) -> float:
        reductions = self.reductions
        return (
            reductions.count(len(self.y)) if self.weight is None else reductions.total(self.weight)
        )

    def position_in_table(self, row: int) -> int:
        return int(self.comm.positions(len(self.y))[row])

    def take(self, rows: Array) -> "Targets":
        return self._mapped(lambda values: values[rows], self.reductions.take(rows))

    def take_in_turn(self, subsets: list[Array]) -> "Targets":
        """Takes the rows of one subset after another, each in the order of the whole table."""
        rows, comm = np.concatenate(subsets), concatenate_rows(list(map(self.comm.take, subsets)))
        return self._mapped(lambda values: values[rows], Reductions(comm))

    def gathered(self) -> "Targets":
        """Brings every worker's rows into this process."""
        return self._mapped(self.comm.gather_rows, LOCAL_REDUCTIONS)

    def _mapped(self, change: Callable[[Array], Array], reductions: Reductions) -> "Targets":
        others = self.weight, self.offset, self.group, self.time
        weight, offset, group, time = (None if each is None else change(each) for each in others)
        return Targets(change(self.y), weight, offset, group, reductions, time)

    def total(self, values: Floats) -> float:
        """The weighted sum of a value for each row."""
        return self.reductions.total(values, self.weight)

    def mean(self, values: Floats) -> float:
        """The weighted mean of a value for each row."""
        return self.reductions.mean(values, self.weight)

    def maximum(self, values: Array) -> float:
        return self.reductions.maximum(values)

    def quantile(self, values: Floats, level: float) -> float:
        """The weighted quantile of a value for each row."""
        return float(self.as_one_group().quantiles(values, level)[0])

    def as_one_group(self) -> GroupedRows:
        return self.reductions.grouped(self.weight)

    def weights_or_ones(self) -> Floats:
        return np.ones(len(self.y)) if self.weight is None else self.weight

    def less_offset(self, outputs: int) -> Floats:
        """Gives `y - offset`, as `(outputs, rows)`."""
        values = by_output(self.y) - (0 if self.offset is None else by_output(self.offset))
        return np.broadcast_to(values, (outputs, len(self.y)))


def by_output(values: Array) -> Floats:
    """Turns a user's `(n,)` or `(n, K)` array into the `(K, n)` that training keeps."""
    return np.ascontiguousarray(np.atleast_2d(np.transpose(values)), np.float64)


def by_row(values: Floats) -> Floats:
    """Turns training's `(K, n)` array into a user's `(n,)` or `(n, K)`."""
    return values[0] if len(values) == 1 else values.T


def read_only(values: Array) -> Array:
    """Makes a view through which a user's code cannot change an array of the fit."""
    view = values.view()
    view.flags.writeable = False
    return view
