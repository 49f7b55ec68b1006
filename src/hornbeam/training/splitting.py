"""Holds rows out at random, without parting a group or upsetting the shares of the classes."""

import numpy as np

from hornbeam._types import Array
from hornbeam.losses.base import Targets
from hornbeam.team import Team
from hornbeam.training.dataset import Dataset

# Beyond this many rows, chance alone keeps the shares close enough, and nothing need be sorted.
_MOST_ROWS_TO_SORT = 2**20


def random_keys(positions: Array, seed: int) -> Array:
    """A distinct key for each position. NumPy's generators may change between its releases."""
    keys: Array = positions.astype(np.uint64)
    keys += np.uint64(seed * 0x9E3779B97F4A7C15 % 2**64)
    for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB, 0x9E3779B97F4A7C15):
        keys *= np.uint64(multiplier)
        keys ^= keys >> np.uint64(31)
    return keys


class Shuffle:
    """The units that may be held out, which are groups or else rows, at random within each class.

    A group counts as being of its rarest class.
    """

    def __init__(self, targets: Targets, seed: int, by_class: bool) -> None:
        self._team = team = targets.team
        group, positions = targets.group, team.positions(len(targets.y))
        rows = team.count(len(positions))
        classes = targets.y.astype(np.int32) if by_class else np.zeros(len(positions), "i1")
        if group is None and rows > _MOST_ROWS_TO_SORT:
            keys = random_keys(positions, seed)
            self.count, self._is_first = rows, _lowest_of_each_class(keys, classes, team)
            self._places = (keys >> np.uint64(33)).astype(np.int32)
            return
        units = np.arange(rows) if group is None else np.unique(group, return_inverse=True)[1]
        self.count = int(units.max()) + 1
        strata = _strata(units, team.collect(classes), by_rarity=group is not None)
        order = np.argsort(random_keys(np.arange(self.count), seed))
        order = order[np.argsort(strata[order], kind="stable")]
        places = np.empty(self.count, np.int32)
        places[order] = np.arange(self.count)
        self._places = places[units[positions]]
        self._is_first = np.r_[True, np.diff(strata[order]) != 0][self._places]

    def folds(self, count: int, keep_one: bool = False) -> Array:
        """Each row's fold. With `keep_one`, a unit of each class is in none, and gets -1."""
        return np.where(self._is_first & keep_one, -1, self._places % count)

    def held_out(self, fraction: float) -> Array:
        """Whether each row is. Every class keeps a unit to train on."""
        before, after = (np.floor((self._places + step) * fraction + 0.5) for step in (0.0, 1.0))
        held: Array = (after > before) & ~self._is_first
        if not self._team.any(held.any()):
            raise ValueError(
                f"validation_fraction={fraction} holds out none of the {self.count} rows or "
                "groups; raise it, or give an eval_set"
            )
        return held


def _strata(units: Array, classes: Array, by_rarity: bool) -> Array:
    rarity = np.argsort(np.argsort(-np.bincount(classes), kind="stable"))
    strata = np.zeros(units.max() + 1, np.intp)
    np.maximum.at(strata, units, rarity[classes] if by_rarity else classes.astype(np.intp))
    return strata


def _lowest_of_each_class(keys: Array, classes: Array, team: Team) -> Array:
    lowest = np.full(int(team.maximum(classes)) + 1, 2**64 - 1, np.uint64)
    np.minimum.at(lowest, classes, keys)
    return np.asarray(keys == np.min(team.gather(lowest), axis=0)[classes])


def divide(data: Dataset, held: Array) -> tuple[Dataset, Dataset]:
    return data.take(np.flatnonzero(~held)), data.take(np.flatnonzero(held))


def hold_out(data: Dataset, fraction: float, seed: int) -> tuple[Dataset, Dataset]:
    """Training and validation rows."""
    shuffle = Shuffle(data.targets, seed, by_class=data.classes is not None)
    return divide(data, shuffle.held_out(fraction))
