"""Holds rows out without parting a group: the latest, or at random by the shares of the classes."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hornbeam._types import Array
from hornbeam.data.targets import Targets
from hornbeam.diagnostics import Argument, Diagnostic

# Beyond this many rows, chance alone keeps the shares close enough, and nothing need be sorted.
_MOST_ROWS_TO_SORT = 2**20


class Fold(NamedTuple):
    """The positions of the rows to train on, and of those to hold out."""

    training: Array
    held_out: Array

    @classmethod
    def of_mask(cls, is_held_out: Array) -> "Fold":
        return cls(np.flatnonzero(~is_held_out), np.flatnonzero(is_held_out))


def later_folds(targets: Targets, shares: Sequence[float]) -> list[Fold]:
    """Cuts the rows by time after each of some rising shares of them, and makes a fold at each cut.

    A fold trains on the rows before its cut, and holds out those up to the next. Rows of one time
    stay together, which may make fewer folds. A group is held out by its earliest time, and the
    late rows of one that began before the cut are left out.
    """
    time, reductions = targets.time, targets.reductions
    assert time is not None
    starts = time
    if targets.group is not None:
        earliest = np.full(targets.group.max(initial=0) + 1, np.inf)
        np.minimum.at(earliest, targets.group, time)
        starts = earliest[targets.group]
    latest = targets.maximum(starts)
    if (last_cut := targets.maximum(starts[starts < latest])) == -np.inf:
        problem = " has only one value, so no rows are later"
        if targets.group is not None:
            problem = " is the same at the start of every group, so none is later; give only one"
        raise ValueError(Diagnostic(Argument("time"), problem))
    quantiles = (reductions.grouped(None).quantiles(starts, share)[0] for share in shares)
    cuts = {targets.maximum(starts[starts <= min(each, last_cut)]) for each in quantiles}
    return [
        Fold(np.flatnonzero(time <= cut), np.flatnonzero((starts > cut) & (starts <= end)))
        for cut, end in pairwise([*sorted(cuts), latest])
    ]


def random_keys(positions: Array, seed: int) -> Array:
    """Makes a distinct key for each position, without NumPy's generators, which may change."""
    keys: Array = positions.astype(np.uint64)
    keys += np.uint64(seed * 0x9E3779B97F4A7C15 % 2**64)
    for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB, 0x9E3779B97F4A7C15):
        keys *= np.uint64(multiplier)
        keys ^= keys >> np.uint64(31)
    return keys


class RandomSplitter:
    """Draws folds or held-out rows, in a random order within each class.

    What it draws are units: groups, or else rows. A group counts as being of its rarest class.
    """

    def __init__(self, targets: Targets, seed: int, by_class: bool) -> None:
        self._comm = comm = targets.comm
        group, positions = targets.group, comm.positions(len(targets.y))
        rows = comm.total_rows(len(positions))
        classes = targets.y.astype(np.int32) if by_class else np.zeros(len(positions), "i1")
        if group is None and rows > _MOST_ROWS_TO_SORT:
            keys = random_keys(positions, seed)
            self.count, self._is_first = rows, _lowest_of_each_class(keys, classes, targets)
            self._places = (keys >> np.uint64(33)).astype(np.int32)
            return
        if group is None:
            units, strata = positions, comm.gather_rows(classes)
        else:
            units, strata = _strata_of_groups(group, classes, targets)
        self.count = len(strata)
        order = np.argsort(random_keys(np.arange(self.count), seed))
        order = order[np.argsort(strata[order], kind="stable")]
        places = np.empty(self.count, np.int32)
        places[order] = np.arange(self.count)
        self._places = places[units]
        self._is_first = np.r_[True, np.diff(strata[order]) != 0][self._places]

    def folds(self, count: int, keep_one: bool = False) -> Array:
        """Gives each row's fold. With `keep_one`, a unit of each class is in none, and gets -1."""
        return np.where(self._is_first & keep_one, -1, self._places % count)

    def held_out(self, fraction: float) -> Array:
        """Makes a mask of the held-out rows. Every class keeps a unit to train on."""
        before, after = (np.floor((self._places + step) * fraction + 0.5) for step in (0.0, 1.0))
        held: Array = (after > before) & ~self._is_first
        if not self._comm.any(held.any()):
            problem = f"{fraction} holds out none of the {self.count} rows or groups"
            remedy = "; raise it, or give an eval_set"
            raise ValueError(Diagnostic(Argument("validation_fraction"), problem, remedy))
        return held


def _strata_of_groups(group: Array, classes: Array, targets: Targets) -> tuple[Array, Array]:
    """Gives each row's place among all the workers' groups, and each group's rarest class."""
    comm, class_count = targets.comm, int(targets.maximum(classes)) + 1
    counts = comm.sum(np.bincount(classes, minlength=class_count))
    rarity = np.argsort(np.argsort(-counts, kind="stable"))
    own, units = np.unique(group, return_inverse=True)
    own_strata = np.zeros(len(own), np.intp)
    np.maximum.at(own_strata, units, rarity[classes])
    groups, strata = map(np.concatenate, zip(*comm.allgather((own, own_strata)), strict=True))
    order = np.argsort(groups)
    return np.searchsorted(groups[order], own)[units], strata[order]


def _lowest_of_each_class(keys: Array, classes: Array, targets: Targets) -> Array:
    lowest = np.full(int(targets.maximum(classes)) + 1, 2**64 - 1, np.uint64)
    np.minimum.at(lowest, classes, keys)
    return np.asarray(keys == np.min(targets.comm.allgather(lowest), axis=0)[classes])
