"""Folds the steps of a scikit-learn pipeline into its forest, which then reads the raw columns.

Each of the forest's features comes from one raw column. So a split on it is a split on that column:
by a set of labels, or by a threshold. Where it is neither, a piecewise transform gives the feature.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from hornbeam._core import Forest
from hornbeam._types import Array, Floats
from hornbeam.data.encoding import Encoder
from hornbeam.data.schema import Column, Schema
from hornbeam.data.values import Coding, Kind
from hornbeam.formats import native
from hornbeam.formats.importers.parsing import canonical_labels, threshold_for_float32
from hornbeam.formats.importers.pipeline_probes import Prober, Probes, label_probes, number_probes
from hornbeam.formats.importers.pipeline_steps import InputColumn
from hornbeam.formats.options import Refusal
from hornbeam.spec.forest import (
    CATEGORICAL,
    LIGHTGBM_ZERO,
    MISSING_LEFT,
    ZERO_IS_MISSING,
    ForestView,
    bitset_of,
)
from hornbeam.spec.model_spec import ModelSpec
from hornbeam.transforms.piecewise import Piecewise

# Beyond so many bits of sets for one feature, a table of its values is the better way.
_MOST_SET_BITS = 2**26
_CHECKED_ROWS = 256


def fold_steps(steps: list[Any], inner: ModelSpec) -> ModelSpec:
    """Makes the model that predicts from raw rows what `inner` does after the fitted steps."""
    if inner.schema.transforms:
        raise Refusal(
            "CatBoost's own encoding of cat_features is not supported after other steps of a "
            "pipeline; convert the CatBoost model alone"
        )
    prober = Prober(steps, inner.schema)
    inner = _for_sparse_rows(inner) if prober.is_sparse() else inner
    forest = ForestView.of(inner.forest)
    splits_of = forest.splits_by_feature()
    edges = prober.find_edges(_thresholds_by_column(prober, forest, splits_of))
    probes = {column: number_probes(each) for column, each in edges.items()}
    probes |= {column: label_probes(column) for column in prober.columns if column.is_category}
    folded = _FoldedForest(forest, [x for x in prober.columns if x.is_read or not prober.has_names])
    for feature, values in prober.values_at(probes, list(splits_of)).items():
        values[values.astype(np.float32) == np.float32(forest.missing_value)] = np.nan
        if (column := prober.sources[feature]).is_category:
            folded.on_labels(column, splits_of[feature], values)
        else:
            folded.on_numbers(column, splits_of[feature], edges[column], values)
    schema = replace(
        folded.schema(),
        by_position=not prober.has_names,
        absent_is_missing=inner.schema.absent_is_missing and prober.keeps_absent_entries(),
    )
    spec = native.assemble(
        schema, folded.forest(), inner.link, inner.classes, inner.decision_threshold
    )
    _require_agreement(spec, inner, prober, probes)
    return spec


def _for_sparse_rows(inner: ModelSpec) -> ModelSpec:
    """Restores LightGBM's threshold just below 0, as it rounds tiny values only in dense rows."""
    forest = ForestView.of(inner.forest)
    is_moved = forest.split_threshold == np.nextafter(-LIGHTGBM_ZERO, -np.inf)
    thresholds = np.where(is_moved, -LIGHTGBM_ZERO, forest.split_threshold)
    return replace(inner, forest=Forest(replace(forest, split_threshold=thresholds).arrays()))


def _thresholds_by_column(
    prober: Prober, forest: ForestView, splits_of: dict[int, Array]
) -> dict[InputColumn, tuple[Array, Floats]]:
    """Lists for each column of numbers the features and values past which a split may turn."""
    found: dict[InputColumn, list[Floats]] = {}
    for feature, splits in splits_of.items():
        if not (column := prober.sources[feature]).is_category:
            turns = _turning_points(forest, splits)
            found.setdefault(column, []).append(np.c_[np.full(len(turns), feature), turns])
    pairs = {column: np.vstack(each) for column, each in found.items()}
    return {column: (each[:, 0].astype(np.intp), each[:, 1]) for column, each in pairs.items()}


def _turning_points(forest: ForestView, splits: Array) -> Floats:
    codes = [forest.split_test(split).codes for split in splits[forest.tests_set[splits]]]
    # A set turns at either end of each code. A sparse matrix leaves out what is 0.
    starts = np.concatenate([[0.0], *codes, *(each + 1 for each in codes)])
    points = [forest.split_threshold[splits], np.nextafter(starts, -np.inf), [0.0, -1.0]]
    if (forest.split_flags[splits] & ZERO_IS_MISSING).any():
        points.append([np.nextafter(-LIGHTGBM_ZERO, -np.inf), LIGHTGBM_ZERO])
    if not np.isnan(marker := np.float32(forest.missing_value)):
        points.append(
            threshold_for_float32(np.array([np.nextafter(marker, np.float32(-np.inf)), marker]))
        )
    return np.unique(np.concatenate(points))


class _FoldedForest:
    """A forest whose splits are being moved to the raw columns, one feature at a time."""

    def __init__(self, forest: ForestView, columns: list[InputColumn]) -> None:
        self._source, self._positions = forest, {each: at for at, each in enumerate(columns)}
        self._features, self._flags = forest.split_feature.copy(), forest.split_flags.copy()
        self._thresholds = forest.split_threshold.copy()
        self._sets: dict[int, Array] = {}
        self._transforms: list[Piecewise] = []
        self._codings: dict[int, Coding] = {}

    def on_numbers(self, column: InputColumn, splits: Array, edges: Floats, values: Floats) -> None:
        """Moves splits to a numeric column, by their feature's values at `number_probes`."""
        numbers, gap, flags = values[:-1], values[-1], self._flags[splits]
        if (flags > MISSING_LEFT).any() or not (numbers[:-1] <= numbers[1:]).all():
            return self._through_table(column, splits, edges, values)
        thresholds = self._thresholds[splits]
        going_left = np.searchsorted(numbers, thresholds, side="right")
        self._features[splits] = self._positions[column]
        self._thresholds[splits] = np.r_[-np.inf, edges, np.inf][going_left]
        self._flags[splits] = flags if np.isnan(gap) else (gap <= thresholds) * MISSING_LEFT
        return None

    def on_labels(self, column: InputColumn, splits: Array, values: Floats) -> None:
        """Moves splits to a category column, by their feature's values at `label_probes`."""
        count, position = len(column.labels), self._positions[column]
        if count * len(splits) > _MOST_SET_BITS:
            self._note_others(column, values[count:])
            return self._through_table(column, splits, np.arange(float(count)), values[: count + 2])
        for split in splits.tolist():
            goes_left = self._source.split_test(split).goes_left(values)
            self._note_others(column, goes_left[count:])
            self._sets[split] = np.trim_zeros(bitset_of(goes_left[: count + 1]), "b")
            self._flags[split] = CATEGORICAL | goes_left[-1] * MISSING_LEFT
        self._features[splits], self._thresholds[splits] = position, 0
        return None

    def _note_others(self, column: InputColumn, answers: Array) -> None:
        """Notes if unseen labels differ from gaps. `answers` are for one, then for each gap."""
        if len(np.unique(answers[1:])) > 1:
            raise Refusal(
                f"the pipeline tells None from NaN in column {column.name!r}, which is not "
                "supported; train it with only one of them"
            )
        if len(np.unique(answers)) > 1 and column.labels:
            self._codings[self._positions[column]] = Coding.LABELS_AND_UNSEEN

    def _through_table(
        self, column: InputColumn, splits: Array, edges: Floats, values: Floats
    ) -> None:
        self._features[splits] = len(self._positions) + len(self._transforms)
        self._transforms.append(Piecewise.of(self._positions[column], edges, values))

    def schema(self) -> Schema:
        return Schema(
            tuple(map(_schema_column, self._positions)),
            transforms=tuple(each.operator for each in self._transforms),
            codings=self._codings,
        )

    def forest(self) -> ForestView:
        return replace(
            self._source,
            feature_count=len(self._positions) + len(self._transforms),
            missing_value=np.nan,
            split_feature=self._features,
            split_threshold=self._thresholds,
            split_flags=self._flags,
        ).with_sets(self._sets)


def _schema_column(column: InputColumn) -> Column:
    # A category without labels takes any value, as a column that the pipeline drops must.
    if column.is_category or not column.is_read:
        return Column(column.name, Kind.CATEGORY, canonical_labels(column.labels))
    return Column(column.name)


def _require_agreement(spec: ModelSpec, inner: ModelSpec, prober: Prober, probes: Probes) -> None:
    """Checks the folded model against the pipeline, as scikit-learn may lay outputs out anew."""
    random = np.random.default_rng(0)
    # Only so may an indicator's threshold let a number through, and the steps refuse it.
    usable = {x: each if x.is_category else each[each != -np.inf] for x, each in probes.items()}
    mixed = {column: random.choice(each, _CHECKED_ROWS) for column, each in usable.items()}
    raw = prober.frame(mixed, np.arange(_CHECKED_ROWS))
    if not np.array_equal(_leaves(spec, raw), _leaves(inner, prober.prepared(raw))):
        raise Refusal("the pipeline's steps do not treat each column on its own, as expected")


def _leaves(spec: ModelSpec, rows: Iterable[Any]) -> Array:
    encoder = Encoder(spec.schema)
    return spec.scorer().find_leaves(encoder.encode(encoder.open(rows)), 1)
