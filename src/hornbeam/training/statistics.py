"""Turns categories, and pairs of them, into look-up features: their mean gradients and counts."""

import math
from collections.abc import Callable, Iterator
from itertools import combinations

import numpy as np

from hornbeam import _core
from hornbeam._types import Array, Floats
from hornbeam.data.features import column_of
from hornbeam.data.schema import Lookup
from hornbeam.data.values import Kind
from hornbeam.metrics import rmse
from hornbeam.sums import Leaves, metrics_across, total, weighted_mean
from hornbeam.team import Team
from hornbeam.training.dataset import Dataset
from hornbeam.training.splitting import Shuffle

# Above this many labels, a row's own target would show in its statistic.
_FEW_LABELS = 32
_FOLDS = 10
# Every statistic is pulled towards 0 as if by this many ordinary rows.
_PRIOR_ROWS = 1.0
# With fewer rows to a key, a table must show this many standard errors of signal to be kept.
_ROWS_TO_TRUST, _LEAST_Z = 30, 2.0
_MOST_OUTPUTS, _MOST_PAIRED_COLUMNS = 8, 9
# A table keeps only its commonest keys: this many for a column, and for all the pairs together.
_MOST_KEYS, _MOST_PAIR_KEYS = 2**17, 2**20


class _Keys:
    """The keys that a table keeps, and each row's place in it; 0 is for all other keys."""

    def __init__(self, columns: tuple[int, ...], keys: Array, most: int, team: Team) -> None:
        distinct, places, counts = _count_keys(keys, team)
        is_kept = np.ones(len(distinct), bool)
        is_kept[np.argsort(-counts, kind="stable")[most:]] = False
        self.columns, self.keys = columns, distinct[is_kept]
        self.places = (np.cumsum(is_kept) * is_kept).astype(np.int32)[places]
        self.counts = np.r_[0, counts[is_kept]]
        self.is_wide = len(columns) > 1 or len(distinct) > _FEW_LABELS


def _count_keys(keys: Array, team: Team) -> tuple[Array, Array, Array]:
    """The distinct keys of all the workers, each own row's place among them, and their counts."""
    own, places, counts = np.unique(keys, return_inverse=True, return_counts=True)
    if team.is_alone:
        return own, places, counts
    distinct = np.unique(np.concatenate(team.gather(own)))
    places = np.searchsorted(distinct, own)[places]
    return distinct, places, team.sum(np.bincount(places, minlength=len(distinct)))


class CategoryStatistics:
    """The look-ups of a dataset, from the gradients and hessians at its starting margins."""

    def __init__(
        self,
        data: Dataset,
        gradients: Floats,
        hessians: Floats | None,
        may_pair: Callable[[int, int], bool],
        threads: int,
    ) -> None:
        self._data, self._threads, self._team = data, threads, data.targets.team
        hessians = np.ones_like(gradients) if hessians is None else hessians
        masses = [data.targets.total(row) for row in hessians]
        outputs = sorted(np.argsort(np.negative(masses), kind="stable")[:_MOST_OUTPUTS])
        self.covers_every_output = len(outputs) == data.outputs
        self._terms = [self._in_own_units(gradients[k], hessians[k]) for k in outputs]
        folds = self._folds(0)
        self._tables = [keys for keys in _choose_keys(data, may_pair) if self._tells(keys, folds)]
        self.lookups = tuple(map(self._look_up, self._tables))

    def training_features(self, seed: int) -> list[Array]:
        folds, features = self._folds(seed), []
        for table, lookup in zip(self._tables, self.lookups, strict=True):
            if table.is_wide:
                features += self._cross_fit(table, folds)
            else:
                features += [column.take(table.places) for column in lookup.values.T]
        return features

    def _folds(self, seed: int) -> Array:
        return Shuffle(self._data.targets, seed, by_class=False).folds(_FOLDS).astype(np.int32)

    def _cross_fit(self, table: _Keys, folds: Array) -> list[Array]:
        """Each row's statistics from the rows of the other folds, and then its count."""
        cells, features = table.places * _FOLDS + folds, []
        for terms in self._terms:
            pulls, masses = (self._sums(x, cells, len(table.counts) * _FOLDS) for x in terms)
            features.append(_ratios(_of_other_folds(pulls), _of_other_folds(masses)).take(cells))
        return [*features, self._counts_of_others(table)]

    def _tells(self, table: _Keys, folds: Array) -> bool:
        """False for rare keys that say no more of the target than chance would."""
        if not table.is_wide or self._data.rows >= _ROWS_TO_TRUST * len(table.keys):
            return True
        *statistics, counts = self._cross_fit(table, folds)
        sizes = _core.log(counts + 1.0)
        sizes -= weighted_mean(sizes, None, self._team)
        for (pulls, _), statistic in zip(self._terms, statistics, strict=True):
            # Two rows of a key each see the other, which doubles the variance.
            by_mean = _agreement(pulls, statistic, self._team) / math.sqrt(2)
            if max(by_mean, abs(_agreement(pulls, sizes, self._team))) > _LEAST_Z:
                return True
        return False

    def _in_own_units(self, gradients: Floats, hessians: Floats) -> tuple[Floats, Floats]:
        """So that neither the target's scale nor the weights' changes a statistic."""
        data, weights = self._data, self._data.targets.weight
        shares = 1.0 if weights is None else weights / (data.total_weight / data.rows)
        with metrics_across(self._team):
            pulls = -gradients / (rmse(gradients, 0 * gradients, weights) or 1)
        masses = hessians / (data.targets.total(hessians) / data.total_weight or 1)
        return pulls * shares, masses * shares

    def _sums(self, values: Floats, places: Array, count: int) -> Floats:
        return Leaves(None, places, count, self._threads, self._team).sums(values)

    def _look_up(self, table: _Keys) -> Lookup:
        size = len(table.counts)
        sums = (
            [self._sums(x, table.places, size)[:, None] for x in terms] for terms in self._terms
        )
        values = np.hstack([_ratios(pulls, masses) for pulls, masses in sums])
        if table.is_wide:
            return Lookup(table.columns, table.keys, np.c_[values, table.counts.astype(np.float32)])
        # Labels with equal means must still be told apart.
        values += np.arange(size, dtype=np.float32)[:, None] * np.float32(2**-20)
        values[0] = math.nan  # training has no such row, so it follows the heavier child
        return Lookup(table.columns, table.keys, values)

    def _counts_of_others(self, table: _Keys) -> Array:
        """A new row is not in the table, and nor is the rest of its group."""
        own: Array | int = 1
        if (group := self._data.targets.group) is not None:
            cells = table.places.astype(np.int64) << 32 | group
            _, places, counts = np.unique(cells, return_inverse=True, return_counts=True)
            own = counts[places]
        others: Array = np.maximum(table.counts.take(table.places) - own, 0)
        return others.astype(np.float32)


def _agreement(pulls: Floats, feature: Array, team: Team) -> float:
    """In standard errors."""
    products = pulls * feature
    return total(products, None, team) / (math.sqrt(total(products * products, None, team)) or 1)


def _of_other_folds(sums: Floats) -> Floats:
    by_fold = sums.reshape(-1, _FOLDS)
    # Taking a fold back out of the total would leave a trace of it in the rounding.
    others = np.zeros_like(by_fold)
    others[:, 1:] = np.cumsum(by_fold[:, :-1], axis=1)
    others[:, :-1] += np.cumsum(by_fold[:, :0:-1], axis=1)[:, ::-1]
    return others


def _ratios(pulls: Floats, masses: Floats) -> Array:
    ratios = (pulls / (masses + _PRIOR_ROWS)).astype(np.float32)
    ratios[0] = 0
    return ratios


def _choose_keys(data: Dataset, may_pair: Callable[[int, int], bool]) -> Iterator[_Keys]:
    wide: dict[int, Array] = {}
    sizes, team = {}, data.targets.team
    for position, column in enumerate(data.schema.columns):
        if column.kind is not Kind.CATEGORY:
            continue
        keys = np.nan_to_num(column_of(data.features, position) + 1).astype(np.uint64)
        table = _Keys((position,), keys, _MOST_KEYS, team)
        if _is_informative(table):
            yield table
            if table.is_wide:
                wide[position], sizes[position] = keys, len(table.keys)
    widest = sorted(sorted(wide, key=lambda position: -sizes[position])[:_MOST_PAIRED_COLUMNS])
    pairs = [pair for pair in combinations(widest, 2) if may_pair(*pair)]
    for first, second in pairs:
        keys = wide[first] << np.uint64(32) | wide[second]
        table = _Keys((first, second), keys, min(_MOST_PAIR_KEYS // len(pairs), _MOST_KEYS), team)
        if _is_informative(table):
            yield table


def _is_informative(table: _Keys) -> bool:
    """False for a constant, and for ids that no two rows share."""
    return len(table.keys) > 1 and table.counts.max() > 1
