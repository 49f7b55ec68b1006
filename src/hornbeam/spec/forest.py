"""The typed view of a forest, through which Python reads and builds one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from hornbeam._core import Forest
from hornbeam._types import Array, Floats

# The bits of `split_flags`; docs/model-file.md describes each.
MISSING_LEFT, CATEGORICAL, ZERO_IS_MISSING, FLOAT32_CODES = 1, 2, 4, 8
# LightGBM turns any input of at most this size into 0.
LIGHTGBM_ZERO = float(np.float32(1e-35))


@dataclass(frozen=True, eq=False)
class SplitTest:
    """One split's test of a feature: against a threshold, or for a set of category codes."""

    feature: int
    threshold: float
    codes: Array
    flags: int
    missing_value: float

    def goes_left(self, values: Floats) -> Array:
        with np.errstate(over="ignore"):
            missing = np.isnan(values) | (values.astype("f4") == np.float32(self.missing_value))
        if self.flags & ZERO_IS_MISSING:
            missing |= np.abs(values) <= LIGHTGBM_ZERO
        tests_set = self.flags & CATEGORICAL
        passes = np.isin(np.trunc(values), self.codes) if tests_set else values <= self.threshold
        return np.where(missing, bool(self.flags & MISSING_LEFT), passes)


@dataclass(frozen=True, eq=False, kw_only=True)
class ForestView:
    """A forest as flat arrays, tree after tree; docs/model-file.md describes each.

    A child is the number of a split within its tree, or the complement of a leaf's.
    """

    feature_count: int
    round_count: int
    missing_value: float
    initial_margins: Floats
    tree_splits: Array
    tree_output: Array
    tree_round: Array
    split_feature: Array
    split_threshold: Floats
    split_left: Array
    split_right: Array
    split_flags: Array
    split_set_words: Array
    split_gain: Floats
    split_cover: Floats
    set_words: Array
    leaf_value: Floats  # (leaves, leaf width)
    leaf_cover: Floats
    leaf_id: Array

    @classmethod
    def of(cls, forest: Forest) -> "ForestView":
        """Copies the core's forest."""
        arrays = forest.arrays()
        features, width, rounds = arrays.pop("forest_shape").tolist()
        missing_value = float(arrays.pop("missing_value")[0])
        arrays["leaf_value"] = arrays["leaf_value"].reshape(-1, width)
        return cls(
            feature_count=features, round_count=rounds, missing_value=missing_value, **arrays
        )

    def arrays(self) -> dict[str, Array]:
        """Gives the arrays by their names in the model file, as the core reads them."""
        shape = self.feature_count, self.leaf_width, self.round_count
        return {
            **{name: getattr(self, name).reshape(-1) for name in _ARRAYS_OF_TREES},
            "forest_shape": np.array(shape, np.uint32),
            "initial_margins": self.initial_margins,
            "missing_value": np.array([self.missing_value], np.float64),
        }

    def extended(self, others: Sequence["ForestView"]) -> "ForestView":
        """Appends the rounds of other forests."""
        views, rounds = [self], self.round_count
        for other in others:
            views.append(replace(other, tree_round=other.tree_round + np.uint32(rounds)))
            rounds += other.round_count
        joined: dict[str, Any] = {
            name: np.concatenate([getattr(view, name) for view in views])
            for name in _ARRAYS_OF_TREES
        }
        return replace(self, round_count=rounds, **joined)

    @property
    def leaf_width(self) -> int:
        """How many outputs each leaf adds to."""
        return int(self.leaf_value.shape[1])

    @cached_property
    def first_splits(self) -> Array:
        """Where each tree's splits begin."""
        starts: Array = np.cumsum(self.tree_splits, dtype=np.int64) - self.tree_splits
        return starts

    @property
    def first_leaves(self) -> Array:
        """Where each tree's leaves begin."""
        starts: Array = self.first_splits + np.arange(len(self.tree_splits))
        return starts

    @property
    def tests_set(self) -> Array:
        """A mask of the splits that test a set of categories."""
        mask: Array = self.split_flags & CATEGORICAL != 0
        return mask

    @cached_property
    def _first_words(self) -> Array:
        return np.concatenate([[0], np.cumsum(self.split_set_words, dtype=np.int64)])

    def _words_of(self, split: int) -> Array:
        return self.set_words[self._first_words[split] : self._first_words[split + 1]]

    def splits_by_feature(self) -> dict[int, Array]:
        """Lists the splits of each feature that has any, both in rising order."""
        order = np.argsort(self.split_feature, kind="stable")
        features, starts = np.unique(self.split_feature[order], return_index=True)
        return dict(zip(features.tolist(), np.split(order, starts)[1:], strict=True))

    def split_test(self, split: int) -> SplitTest:
        feature, threshold = int(self.split_feature[split]), float(self.split_threshold[split])
        codes, flags = codes_in_bitset(self._words_of(split)), int(self.split_flags[split])
        return SplitTest(feature, threshold, codes, flags, self.missing_value)

    def set_mask(self, split: int, code_count: int) -> Array:
        """Tells for each of the first codes whether it is in a split's set."""
        bits = _bits_of(self._words_of(split))[:code_count]
        return np.pad(bits, (0, code_count - len(bits))).astype(bool)

    def with_sets(self, words_by_split: Mapping[int, Array]) -> "ForestView":
        """Replaces the sets of some splits."""
        splits = np.flatnonzero(self.tests_set).tolist()
        sets = [words_by_split.get(split, self._words_of(split)) for split in splits]
        lengths = self.split_set_words.copy()
        lengths[splits] = list(map(len, sets))
        return replace(
            self, split_set_words=lengths, set_words=np.concatenate([self.set_words[:0], *sets])
        )

    def count_set_members(self) -> int:
        return int(np.count_nonzero(_bits_of(self.set_words[self.set_words != 0])))

    def set_members(self) -> tuple[Array, Array]:
        """Lists every member of every set, in order: their splits, and their codes."""
        used = np.flatnonzero(self.set_words)
        places, bit_numbers = np.divmod(codes_in_bitset(self.set_words[used]), 32)
        splits = np.searchsorted(self._first_words, used[places], side="right") - 1
        return splits, (used[places] - self._first_words[splits]) * 32 + bit_numbers


_ARRAYS_OF_TREES = [
    each.name
    for each in fields(ForestView)
    if each.name.startswith(("tree_", "split_", "set_", "leaf_"))
]


def codes_in_bitset(words: Array) -> Array:
    return np.flatnonzero(_bits_of(words))


def bitset_of(mask: Array) -> Array:
    """Packs a mask of codes into the words of a set."""
    return np.packbits(np.pad(mask, (0, -len(mask) % 32)), bitorder="little").view("<u4")


def _bits_of(words: Array) -> Array:
    return np.unpackbits(words.astype("<u4").view(np.uint8), bitorder="little")
