"""Feature importance: each column's total gain, its count of splits, or its effect."""

import math
import sys
from collections.abc import Iterable

import numpy as np

from hornbeam._types import ColumnName, Floats, Label
from hornbeam.inspection.effects import feature_effects
from hornbeam.spec.forest import ForestView
from hornbeam.spec.model_spec import ModelSpec, output_position
from hornbeam.transforms.registry import transforms_of
from hornbeam.warn import warn_user


def importance(spec: ModelSpec, kind: str, output: Label | None) -> dict[ColumnName, float]:
    if kind not in ("gain", "splits", "effect"):
        raise ValueError(f"kind must be 'gain', 'splits' or 'effect', not {kind!r}")
    names = [column.name for column in spec.schema.columns]
    amounts = iter(_by_feature(spec, kind, output).tolist())
    totals = {name: next(amounts) for name in names}
    for transform in transforms_of(spec.schema):
        for shares, amount in zip(transform.column_shares().T.tolist(), amounts, strict=False):
            for position, share in zip(transform.columns, shares, strict=True):
                totals[names[position]] += amount * share if share else 0
    if kind == "gain" and not _has_gains_in_range(spec, totals.values()):
        warn_user(
            "gain is in the square of the target's units, which float64 cannot hold for this "
            "model; use kind='splits', or train on a target and weights that are nearer to 1"
        )
    return totals


def _has_gains_in_range(spec: ModelSpec, totals: Iterable[float]) -> bool:
    if any(map(math.isinf, totals)):
        return False
    # Training takes no split that gains nothing, but an imported model may have no gains.
    gains, is_trained = ForestView.of(spec.forest).split_gain, spec.params.loss is not None
    return not (is_trained and len(gains) and gains.max() < sys.float_info.min)


def _by_feature(spec: ModelSpec, kind: str, output: Label | None) -> Floats:
    forest = ForestView.of(spec.forest)
    if kind == "effect":
        effects = feature_effects(forest, spec.schema)
        if output is None:
            return np.asarray(effects.sum(axis=1))
        return effects[:, output_position(spec.output_labels, output)]
    amounts = forest.split_gain if kind == "gain" else np.ones(len(forest.split_gain))
    if output is not None:
        position, first = output_position(spec.output_labels, output), forest.tree_output
        adds_to_it = (first <= position) & (position < first + forest.leaf_width)
        amounts = np.where(np.repeat(adds_to_it, forest.tree_splits), amounts, 0)
    totals = np.bincount(forest.split_feature, amounts, forest.feature_count)
    return totals.astype(np.float64)
