"""Target encoding: a category, or a pair of them, becomes its rows' Newton step and their count."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from hornbeam import _core
from hornbeam._types import Array, Floats
from hornbeam.data.splitting import RandomSplitter
from hornbeam.distributed.communicator import Communicator
from hornbeam.transforms.base import FitContext

# Above this many labels, a row's own target would show in its encoding.
_FEW_LABELS = 32
_FOLDS = 10
# Every encoding is pulled towards 0 as if by this many ordinary rows.
_PRIOR_ROWS = 1.0
# With fewer rows to a key, a table must show signal to be kept: this many standard errors if it is
# the only try, and more among many.
_ROWS_TO_TRUST, _LEAST_Z = 30, 2.0
_MOST_PAIRED_COLUMNS = 9
# A table keeps only its commonest keys: this many for a column, and for all the pairs together.
_MOST_KEYS, _MOST_PAIR_KEYS = 2**17, 2**20


class EncodingTable(NamedTuple):
    """The contents of one look-up."""

    columns: tuple[int, ...]
    keys: Array
    values: Array


class _KeyIndex:
    """The keys that a table keeps, and each training row's slot in it; 0 is for all other keys."""

    def __init__(
        self, columns: tuple[int, ...], keys: Array, most: int, comm: Communicator
    ) -> None:
        distinct, slots, counts = _count_keys(keys, comm)
        is_kept = np.ones(len(distinct), bool)
        is_kept[np.argsort(-counts, kind="stable")[most:]] = False
        self.columns, self.keys = columns, distinct[is_kept]
        self.slots = (np.cumsum(is_kept) * is_kept).astype(np.int32)[slots]
        self.counts = np.r_[0, counts[is_kept]]
        self.needs_cross_fitting = len(columns) > 1 or len(distinct) > _FEW_LABELS

    @property
    def is_informative(self) -> bool:
        """Whether the keys are neither a constant nor ids that no two rows share."""
        return len(self.keys) > 1 and self.counts.max() > 1


def _count_keys(keys: Array, comm: Communicator) -> tuple[Array, Array, Array]:
    """Finds all workers' distinct keys, each local row's place among them, and their counts."""
    own, slots, counts = np.unique(keys, return_inverse=True, return_counts=True)
    if comm.is_local:
        return own, slots, counts
    distinct = np.unique(np.concatenate(comm.allgather(own)))
    slots = np.searchsorted(distinct, own)[slots]
    return distinct, slots, comm.sum(np.bincount(slots, minlength=len(distinct)))


class TargetEncoder:
    """Encodes category columns by their sums of gradients and hessians before the first tree."""

    def __init__(self, context: FitContext, categories: Sequence[int]) -> None:
        self._targets, self._threads = context.targets, context.threads
        self._reductions = context.targets.reductions
        self._rows = self._reductions.count(len(context.targets.y))
        derivatives = context.derivatives()
        outputs, self._z_score = derivatives.heaviest_outputs(), derivatives.z_score
        self.covers_every_output = len(outputs) == derivatives.outputs
        self._derivatives = list(map(derivatives.standardised, outputs))
        folds, candidates = self._folds(0), _candidate_keys(context, categories)
        paired = min(len(categories), _MOST_PAIRED_COLUMNS)
        tries = np.array([len(categories), max(math.comb(paired, 2), 1)], float) * len(outputs)
        # By the number of columns in a key. The largest of n tries at noise is about √(2 log n).
        self._least_z = np.sqrt(_LEAST_Z**2 + 2 * _core.log(tries))
        self._indexes = [index for index in candidates if self._has_signal(index, folds)]
        self.tables = list(map(self._fill_table, self._indexes))

    def training_features(self, seed: int) -> list[Array]:
        """Computes the training rows' encodings, cross-fitted wherever a target could leak."""
        folds, features = self._folds(seed), []
        for index, table in zip(self._indexes, self.tables, strict=True):
            if index.needs_cross_fitting:
                features += self._cross_fit(index, folds)
            else:
                features += [column.take(index.slots) for column in table.values.T]
        return features

    def _folds(self, seed: int) -> Array:
        return RandomSplitter(self._targets, seed, by_class=False).folds(_FOLDS).astype(np.int32)

    def _cross_fit(self, index: _KeyIndex, folds: Array) -> list[Array]:
        """Computes each row's encodings from the rows of the other folds, and then its count."""
        cells, features = index.slots * _FOLDS + folds, []
        for pair in self._derivatives:
            sums = (self._sums(values, cells, len(index.counts) * _FOLDS) for values in pair)
            features.append(_newton_steps(*map(_of_other_folds, sums)).take(cells))
        return [*features, self._counts_of_others(index)]

    def _has_signal(self, index: _KeyIndex, folds: Array) -> bool:
        """Whether the keys are common, or else say more of the target than chance would."""
        if not index.needs_cross_fitting or self._rows >= _ROWS_TO_TRUST * len(index.keys):
            return True
        *encodings, counts = self._cross_fit(index, folds)
        sizes = _core.log(counts + 1.0)
        sizes -= self._reductions.mean(sizes)
        for (gradients, _), encoding in zip(self._derivatives, encodings, strict=True):
            # Two rows of a key each see the other, which doubles the variance.
            by_mean = self._z_score(gradients * encoding) / math.sqrt(2)
            if (
                max(by_mean, abs(self._z_score(gradients * sizes)))
                > self._least_z[len(index.columns) - 1]
            ):
                return True
        return False

    def _sums(self, values: Floats, slots: Array, count: int) -> Floats:
        return self._reductions.grouped(None, slots, count, self._threads).sums(values)

    def _fill_table(self, index: _KeyIndex) -> EncodingTable:
        size = len(index.counts)
        sums = (
            [self._sums(x, index.slots, size)[:, None] for x in pair] for pair in self._derivatives
        )
        values = np.hstack([_newton_steps(*pair) for pair in sums])
        if index.needs_cross_fitting:
            values = np.c_[values, index.counts.astype(np.float32)]
        else:
            # Labels with equal means must still be told apart.
            values += np.arange(size, dtype=np.float32)[:, None] * np.float32(2**-20)
            values[0] = math.nan  # training has no such row, so it follows the heavier child
        return EncodingTable(index.columns, index.keys, values)

    def _counts_of_others(self, index: _KeyIndex) -> Array:
        """Counts each key as a new row would see it: without that row, or the rest of its group."""
        own: Array | int = 1
        if (group := self._targets.group) is not None:
            cells = index.slots.astype(np.int64) << 32 | group
            _, places, counts = np.unique(cells, return_inverse=True, return_counts=True)
            own = counts[places]
        others: Array = np.maximum(index.counts.take(index.slots) - own, 0)
        return others.astype(np.float32)


def _of_other_folds(sums: Floats) -> Floats:
    by_fold = sums.reshape(-1, _FOLDS)
    # Taking a fold back out of the total would leave a trace of it in the rounding.
    others = np.zeros_like(by_fold)
    others[:, 1:] = np.cumsum(by_fold[:, :-1], axis=1)
    others[:, :-1] += np.cumsum(by_fold[:, :0:-1], axis=1)[:, ::-1]
    return others


def _newton_steps(gradient_sums: Floats, hessian_sums: Floats) -> Array:
    steps = (gradient_sums / (hessian_sums + _PRIOR_ROWS)).astype(np.float32)
    steps[0] = 0
    return steps


def _candidate_keys(context: FitContext, categories: Sequence[int]) -> Iterator[_KeyIndex]:
    """Indexes each category column, and then the pairs of those with the most labels."""
    pairable: dict[int, Array] = {}
    sizes, comm = {}, context.targets.comm
    for position in categories:
        keys = np.nan_to_num(context.features.column(position) + 1).astype(np.uint64)
        index = _KeyIndex((position,), keys, _MOST_KEYS, comm)
        if index.is_informative:
            yield index
            if index.needs_cross_fitting:
                pairable[position], sizes[position] = keys, len(index.keys)
    largest = sorted(sorted(pairable, key=lambda each: -sizes[each])[:_MOST_PAIRED_COLUMNS])
    pairs = [pair for pair in combinations(largest, 2) if context.may_interact(*pair)]
    for first, second in pairs:
        keys = pairable[first] << np.uint64(32) | pairable[second]
        most = min(_MOST_PAIR_KEYS // len(pairs), _MOST_KEYS)
        if (index := _KeyIndex((first, second), keys, most, comm)).is_informative:
            yield index
