"""Estimates how far each feature moves the margin, from the forest alone.

The covers say how the training rows fell on each side of each split. That gives each feature's
distribution, from which rows are drawn and explained. A row's SHAP value adds over the trees before
its size is taken, so splits on noise cancel, where their gains would add up.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hornbeam._core import Forest, Scorer, derive_features
from hornbeam._types import Array, Floats
from hornbeam.data.schema import Schema
from hornbeam.inspection.sampling import affordable_rows
from hornbeam.runtime import thread_count
from hornbeam.spec.forest import ForestView

_ROWS = 512
# A feature's distribution is fitted to its heaviest splits: fewer of them, if there are many.
_SPLITS_IN_ALL, _FEWEST_SPLITS, _MOST_SPLITS = 10_000, 2, 64
_MOST_VALUES, _STEPS_PER_SPLIT = 2048, 2


def _has_covers(forest: ForestView) -> bool:
    """Whether a forest records the training weight of its nodes, as an imported one may not."""
    covers = np.r_[forest.split_cover, forest.leaf_cover]
    roots = forest.split_cover[forest.first_splits[forest.tree_splits > 0]]
    return bool(np.isfinite(covers).all() and (covers >= 0).all() and roots.all())


class _Variable(NamedTuple):
    """Features that vary together, and a row of their values for each value of the first."""

    features: list[int]
    values: Floats


def feature_effects(forest: ForestView, schema: Schema) -> Floats:
    """Estimates the mean size of each feature's SHAP values, as `(features, outputs)`.

    The target encodings of a category count as that column, since their effects may cancel.
    """
    if not _has_covers(forest):
        raise ValueError("this model lacks the weights of its nodes; use kind='splits'")
    effects = np.zeros((forest.feature_count, len(forest.initial_margins)))
    splits = forest.splits_by_feature()
    variables = _variables(forest, schema, splits)
    if not variables:
        return effects
    # A forest of only these features keeps the rows narrow, however wide the model is.
    used = [feature for variable in variables for feature in variable.features]
    numbers = np.zeros(forest.feature_count, forest.split_feature.dtype)
    numbers[used] = range(len(used))
    narrow = replace(forest, feature_count=len(used), split_feature=numbers[forest.split_feature])
    core = Forest(narrow.arrays())
    rows = _draw_rows(_Links(forest, splits), variables, affordable_rows(core, _ROWS))
    values = Scorer(core).explain(rows, thread_count(None), False)[0]
    firsts = [variable.features[0] for variable in variables]
    effects[firsts] = np.abs(np.add.reduceat(values, numbers[firsts], axis=1) / len(rows)).sum(0)
    return effects


def _variables(forest: ForestView, schema: Schema, splits: dict[int, Array]) -> list[_Variable]:
    """Lists what the trees test: each category with its encodings, and each other feature."""
    tested = set(splits)
    variables = [each for each in _encoded_categories(schema) if tested.intersection(each.features)]
    tested.difference_update(*(each.features for each in variables))
    for feature in sorted(tested):
        values = _telling_values(forest, splits[feature])
        variables.append(_Variable([feature], values[:, None]))
    return variables


def _encoded_categories(schema: Schema) -> Iterable[_Variable]:
    found: dict[int, _Variable] = {}
    end = len(schema.columns)
    for operator in schema.transforms:
        end, position = end + operator.width, operator.columns[0]
        labels = len(schema.columns[position].labels)
        if labels and len(operator.columns) == 1 and not operator.reads_text:
            codes = np.append(np.arange(0, labels, labels // _MOST_VALUES + 1), np.nan)[:, None]
            features, values = found.get(position, ([position], codes))
            inputs = np.broadcast_to(codes, (len(codes), len(schema.columns)))
            values = np.hstack([values, derive_features([operator], inputs).T])
            found[position] = _Variable([*features, *range(end - operator.width, end)], values)
    return found.values()


def _draw_rows(links: "_Links", variables: list[_Variable], count: int) -> Floats:
    """Draws each variable by itself, at even steps of its distribution in a random order."""
    random = np.random.default_rng(0)
    most = int(np.clip(_SPLITS_IN_ALL // len(variables), _FEWEST_SPLITS, _MOST_SPLITS))
    levels, columns = (np.arange(count) + 0.5) / count, []
    for variable in variables:
        shares = _fit_shares(*links.observations(variable, most))
        places = np.searchsorted(np.cumsum(shares)[:-1], levels)
        columns.append(variable.values[random.permutation(places)])
    return np.hstack(columns)


def _telling_values(forest: ForestView, splits: Array) -> Floats:
    """Lists a value for each range or code that some splits tell apart, and then NaN."""
    words = forest.split_set_words[splits]
    thresholds = np.unique(forest.split_threshold[splits[words == 0]])
    sets = (forest.split_test(split).codes for split in splits[words > 0][:_MOST_SPLITS].tolist())
    values = np.unique(np.concatenate([thresholds, *sets]))
    return np.append(values[:: len(values) // _MOST_VALUES + 1], [np.inf, np.nan])


class _Links:
    """Each split's parent, and the covers of its two children."""

    def __init__(self, forest: ForestView, splits: dict[int, Array]) -> None:
        self._forest, self._splits, count = forest, splits, len(forest.split_feature)
        children = np.array([forest.split_left, forest.split_right], np.int64)
        first_split = np.repeat(forest.first_splits, forest.tree_splits)
        first_leaf = count + np.repeat(forest.first_leaves, forest.tree_splits)
        # Nodes are numbered through the forest: the splits, and then the leaves.
        self._children = np.where(children < 0, first_leaf + ~children, first_split + children)
        self._covers = np.r_[forest.split_cover, forest.leaf_cover]
        self._parents = np.full(len(self._covers), -1)
        self._parents[self._children] = np.arange(count)

    def observations(self, variable: _Variable, most: int) -> tuple[Array, Floats]:
        """Tells which values reach each child of a variable's heaviest splits, and their covers."""
        splits = np.concatenate([self._splits[x] for x in variable.features if x in self._splits])
        # A split then comes after any that is above it.
        splits = splits[np.lexsort((splits, -self._covers[splits]))[:most]]
        reaching: dict[int, Array] = {}
        for split in splits.tolist():
            node = split
            while node >= 0 and node not in reaching:
                node = int(self._parents[node])
            arrives = reaching.get(node, True)
            test = self._forest.split_test(split)
            goes_left = test.goes_left(variable.values[:, variable.features.index(test.feature)])
            left, right = self._children[:, split].tolist()
            reaching[left], reaching[right] = arrives & goes_left, arrives & ~goes_left
        masks = np.array(list(reaching.values())).reshape(len(splits), 2, -1)
        return masks, self._covers[self._children[:, splits]].T


def _fit_shares(masks: Array, covers: Floats) -> Floats:
    """Fits each value's share of the rows to the covers, by expectation maximisation."""
    sides, weights = masks.astype(np.float64), covers / (covers.max() or 1)
    # A small node holds rows that other features have picked, so it counts for less.
    weights *= weights.sum(axis=1, keepdims=True)
    shares = np.full(masks.shape[2], 1 / masks.shape[2])
    for _ in range(_STEPS_PER_SPLIT * len(masks)):
        expected = np.maximum(sides @ shares, 1e-12)
        totals = weights.sum(axis=1, keepdims=True) / expected.sum(axis=1, keepdims=True)
        surplus = (weights / expected - totals).ravel() @ sides.reshape(-1, len(shares))
        shares *= np.maximum(1 + surplus / (totals.sum() or 1), 0)
        shares /= shares.sum()
    return shares
