"""Makes a model of what an importer has read. Every importer goes through here."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hornbeam._core import Link, Operator
from hornbeam._types import Array, ColumnName
from hornbeam.data.schema import Column, NumberedColumns, Schema
from hornbeam.data.values import Coding, Kind
from hornbeam.formats import native
from hornbeam.formats.importers.unknown_fields import warn_of_unknown
from hornbeam.formats.options import Labels, Options, Refusal
from hornbeam.spec.forest import CATEGORICAL, ForestView
from hornbeam.spec.model_spec import ModelSpec

LEAF = -1

_MAX_SET_WORDS = 2**26
_NODE_FIELDS = ("left", "right", "feature", "threshold", "flags", "gain", "cover", "leaf_id")


@dataclass(kw_only=True)
class SourceTree:
    """Another library's tree, as arrays with an entry for each node.

    The root is first, and nodes that it does not reach are dropped. A node is a leaf where `left`
    is LEAF. Tests are already in hornbeam's terms: a row goes left when its value is at most the
    threshold, or when its code is in the node's set.
    """

    left: Array
    right: Array
    feature: Array
    threshold: Array
    flags: Array
    gain: Array
    cover: Array
    leaf_id: Array
    value: Array  # (nodes, leaf width)
    sets: Mapping[int, Array] = field(default_factory=dict)  # codes, by node
    output: int = 0
    round: int = 0


@dataclass(kw_only=True)
class SourceModel:
    """Another library's model, as its importer has read it."""

    writer: str  # the library, with its version if the model gives that
    is_newer: bool = False  # than any that the importer knows
    unknown_fields: Collection[str] = ()
    names: Sequence[ColumnName]
    trees: Sequence[SourceTree]
    initial_margins: Array
    link: Link
    round_count: int
    best_rounds: int | None = None  # how many the source predicts with, if not all
    averaged: bool = False
    labels: Mapping[int, Labels] = field(default_factory=dict)  # by column position
    codings: Mapping[int, Coding] = field(default_factory=dict)  # likewise
    transforms: Sequence[Operator] = ()
    classes: Labels | None = None
    decision_threshold: float = 0.5
    missing_value: float = math.nan
    underscored_names: bool = False
    arrays_hold_codes: bool = False
    absent_is_missing: bool = False
    partial_labels: bool = False


def build(source: SourceModel, options: Options) -> ModelSpec:
    forest = _build_forest(source, options.rounds_within(source.round_count, source.best_rounds))
    names = source.names
    listed = {at: Column(names[at]) for at in source.codings} | {
        at: Column(names[at], Kind.CATEGORY, labels)
        for at, labels in source.labels.items()
        if at < len(names)
    }
    is_numbered = isinstance(names, range) or list(names) == list(range(len(names)))
    columns: Sequence[Column] = NumberedColumns(len(names), listed)
    if not is_numbered:
        columns = tuple(listed.get(at) or Column(name) for at, name in enumerate(names))
    schema = Schema(
        columns,
        source.underscored_names,
        source.arrays_hold_codes,
        source.absent_is_missing,
        by_position=is_numbered,
        partial_labels=source.partial_labels,
        transforms=tuple(source.transforms),
        codings=source.codings,
    )
    spec = native.assemble(schema, forest, source.link, source.classes, source.decision_threshold)
    warn_of_unknown(source.writer, source.unknown_fields, source.is_newer)
    return spec


def _build_forest(source: SourceModel, rounds: int) -> ForestView:
    if not 0 <= rounds <= source.round_count:
        raise ValueError("its best round is out of range")
    trees = [tree for tree in source.trees if tree.round < rounds]
    width = trees[0].value.shape[1] if trees else 1
    if any(tree.value.shape[1] != width for tree in trees):
        raise Refusal("a model that mixes vector leaves with single values is not supported")
    feature_count = len(source.names) + sum(each.width for each in source.transforms)
    arrays = _Nodes(trees, width).arrays(feature_count)
    tree_rounds = [tree.round for tree in trees]
    if source.averaged:
        if rounds == 0:
            raise Refusal("an average of trees needs at least one round")
        arrays["leaf_value"] /= rounds
        # Some of these trees without the rest are no average, so no slice may part them.
        rounds, tree_rounds = 1, [0] * len(trees)
    outputs = len(source.initial_margins)
    return ForestView(
        feature_count=feature_count,
        round_count=rounds,
        missing_value=source.missing_value,
        initial_margins=np.array(source.initial_margins, np.float64),
        tree_output=_indices([tree.output for tree in trees], outputs, "an output"),
        tree_round=_indices(tree_rounds, rounds, "a round"),
        **arrays,
    )


def _indices(values: Any, limit: Any, what: str) -> Array:
    array = np.asarray(values)
    if not np.all((array >= 0) & (array < limit)):
        raise ValueError(f"{what} is out of range")
    return array.astype(np.uint32)


class _Nodes:
    """The nodes of all the trees end to end, so that each step is one array operation."""

    def __init__(self, trees: Sequence[SourceTree], width: int) -> None:
        for tree in trees:
            shapes = {getattr(tree, name).shape for name in _NODE_FIELDS}
            if shapes != {(len(tree.value),)} or not len(tree.value):
                raise ValueError("the arrays of a tree do not agree in length")
        self._trees, self._width = trees, width
        self._sizes = np.array([len(tree.left) for tree in trees], np.int64)
        self._roots = np.cumsum(self._sizes) - self._sizes
        self._tree_of = np.repeat(np.arange(len(trees)), self._sizes)
        self._left, self._right = self._joined("left", np.int64), self._joined("right", np.int64)

    def arrays(self, feature_count: int) -> dict[str, Array]:
        order = self._parents_first()
        is_leaf = self._left[order] == LEAF
        splits, leaves = order[~is_leaf], order[is_leaf]
        numbers = np.zeros(len(self._left), np.int32)
        numbers[splits], numbers[leaves] = self._ranks(splits), ~self._ranks(leaves)
        left, right = self._children(splits)
        features = self._joined("feature", np.int64)[splits]
        flags, cover = self._joined("flags", np.uint8)[splits], self._joined("cover")
        return {
            "tree_splits": self._counts(splits).astype(np.uint32),
            "split_feature": _indices(features, feature_count, "a feature"),
            "split_threshold": np.where(flags & CATEGORICAL, 0, self._joined("threshold")[splits]),
            "split_left": numbers[left],
            "split_right": numbers[right],
            "split_flags": flags,
            "split_gain": self._joined("gain")[splits],
            "split_cover": cover[splits],
            **self._sets(splits, flags),
            "leaf_value": self._joined("value").reshape(-1, self._width)[leaves],
            "leaf_cover": cover[leaves],
            "leaf_id": self._joined("leaf_id", np.uint32)[leaves],
        }

    def _joined(self, name: str, dtype: Any = np.float64) -> Array:
        pieces = [getattr(tree, name) for tree in self._trees] or [np.empty(0)]
        return np.concatenate(pieces, dtype=dtype, casting="unsafe")

    def _children(self, splits: Array) -> Array:
        trees = self._tree_of[splits]
        local = np.stack([self._left[splits], self._right[splits]])
        children: Array = _indices(local, self._sizes[trees], "a child") + self._roots[trees]
        return children

    def _parents_first(self) -> Array:
        """Lists the nodes that the roots reach, tree by tree and level by level."""
        levels, places = [self._roots], np.full(len(self._left), -1)
        while len(level := levels[-1]):
            if np.any(places[level] >= 0):
                raise ValueError("a tree has a loop, or a node with two parents")
            places[level] = own = np.arange(len(level))
            if np.any(places[level] != own):
                raise ValueError("a node has two parents")
            levels.append(self._children(level[self._left[level] != LEAF]).T.reshape(-1))
        order = np.concatenate(levels)
        return order[np.argsort(self._tree_of[order], kind="stable")]

    def _counts(self, nodes: Array) -> Array:
        return np.bincount(self._tree_of[nodes], minlength=len(self._trees))

    def _ranks(self, nodes: Array) -> Array:
        """Gives the position of each of these nodes among those of its own tree."""
        counts = self._counts(nodes)
        ranks: Array = np.arange(len(nodes)) - np.repeat(np.cumsum(counts) - counts, counts)
        return ranks

    def _sets(self, splits: Array, flags: Array) -> dict[str, Array]:
        owners = np.flatnonzero(flags & CATEGORICAL)
        trees = self._tree_of[splits[owners]]
        places = zip(trees.tolist(), (splits[owners] - self._roots[trees]).tolist(), strict=True)
        sets = [self._trees[tree].sets[node] for tree, node in places]
        codes = _indices(np.concatenate(sets or [np.empty(0)]), 2**31, "a category code")
        owner_of = np.repeat(owners, np.array([len(each) for each in sets], np.int64))
        word_counts = np.zeros(len(splits), np.int64)
        np.maximum.at(word_counts, owner_of, codes // 32 + 1)
        if word_counts.sum() > _MAX_SET_WORDS:
            raise Refusal("the model's category sets would take more than 256 MiB")
        words = np.zeros(word_counts.sum(), np.uint32)
        first_words = np.cumsum(word_counts) - word_counts
        np.bitwise_or.at(words, first_words[owner_of] + codes // 32, np.uint32(1) << codes % 32)
        return {"split_set_words": word_counts.astype(np.uint32), "set_words": words}
