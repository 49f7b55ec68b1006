"""Holds rows out at random, without parting a group or upsetting the shares of the classes."""

import numpy as np

from hornbeam._types import Array
from hornbeam.training.dataset import Dataset


def random_keys(count: int, seed: int) -> Array:
    """A distinct key for each position. NumPy's generators may change between its releases."""
    keys = np.arange(count, dtype=np.uint64) + np.uint64(seed * 0x9E3779B97F4A7C15 % 2**64)
    for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB, 0x9E3779B97F4A7C15):
        keys *= np.uint64(multiplier)
        keys ^= keys >> np.uint64(31)
    return keys


class Shuffle:
    """The units that may be held out, which are groups or else rows, at random within each class.

    A group counts as being of its rarest class.
    """

    def __init__(self, data: Dataset, seed: int, stratify: bool = True) -> None:
        group = data.targets.group
        self._unit_of_row = (
            np.arange(data.rows) if group is None else np.unique(group, return_inverse=True)[1]
        )
        self.count = int(self._unit_of_row.max()) + 1
        strata = np.zeros(self.count, np.intp)
        if stratify and data.classes is not None:
            classes = data.targets.y.astype(np.intp)
            rarity = np.argsort(np.argsort(-np.bincount(classes), kind="stable"))
            np.maximum.at(strata, self._unit_of_row, classes if group is None else rarity[classes])
        order = np.argsort(random_keys(self.count, seed))
        self._order = order[np.argsort(strata[order], kind="stable")]
        self._is_first = np.r_[True, np.diff(strata[self._order]) != 0]

    def folds(self, count: int, keep_one: bool = False) -> Array:
        """Each row's fold. With `keep_one`, a unit of each class is in none, and gets -1."""
        return self._by_row(np.where(self._is_first & keep_one, -1, np.arange(self.count) % count))

    def held_out(self, fraction: float) -> Array:
        """Whether each row is. Every class keeps a unit to train on."""
        due = np.diff(np.floor(np.arange(self.count + 1) * fraction + 0.5)) > 0
        if not (held := due & ~self._is_first).any():
            raise ValueError(
                f"validation_fraction={fraction} holds out none of the {self.count} rows or "
                "groups; raise it, or give an eval_set"
            )
        return self._by_row(held)

    def _by_row(self, in_order: Array) -> Array:
        by_unit = np.empty_like(in_order)
        by_unit[self._order] = in_order
        return by_unit.take(self._unit_of_row)


def divide(data: Dataset, held: Array) -> tuple[Dataset, Dataset]:
    return data.take(np.flatnonzero(~held)), data.take(np.flatnonzero(held))


def hold_out(data: Dataset, fraction: float, seed: int) -> tuple[Dataset, Dataset]:
    """Training and validation rows."""
    return divide(data, Shuffle(data, seed).held_out(fraction))
