"""Makes a model without the labels that it does not use, which its file would give away."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from hornbeam import _core
from hornbeam._types import Array, Label
from hornbeam.data.values import DroppedLabels, fit_doubles
from hornbeam.spec.forest import MISSING_LEFT, ForestView, bitset_of
from hornbeam.spec.model_spec import ModelSpec


def without_unused_labels(spec: ModelSpec, positions: Iterable[int]) -> ModelSpec:
    """Drops those labels of some columns that every split treats as it does a missing value.

    A label that the model does not know is missing, so no prediction changes. A column that a
    transform reads keeps all its labels, as does one with an order.
    """
    schema = spec.schema
    chosen = set(positions).difference(
        schema.ordered, *(transform.columns for transform in schema.transforms)
    )
    if not chosen:
        return spec
    forest, columns = ForestView.of(spec.forest), list(schema.columns)
    new_sets: dict[int, Array] = {}
    dropped = dict(schema.dropped_labels)
    for position in sorted(chosen):
        labels = columns[position].labels
        splits = np.flatnonzero(forest.split_feature == position).tolist()
        used = _used_codes(forest, splits, labels)
        # With both text and numbers, which values the column takes depends on every label.
        if len(used) == len(labels) or len({isinstance(label, str) for label in labels}) > 1:
            continue
        new_sets |= {each: bitset_of(forest.set_mask(each, len(labels))[used]) for each in splits}
        kept = tuple(labels[code] for code in used.tolist())
        columns[position] = replace(columns[position], labels=kept, highest=len(kept) - 1.0)
        dropped[position] = DroppedLabels.NUMBERS if fit_doubles(labels) else DroppedLabels.TEXT
    return replace(
        spec,
        schema=replace(schema, columns=tuple(columns), dropped_labels=dropped),
        forest=_core.Forest(forest.with_sets(new_sets).arrays()) if new_sets else spec.forest,
    )


def _used_codes(forest: ForestView, splits: list[int], labels: Sequence[Label]) -> Array:
    """Finds the labels that some split tells from missing, and those that could pass for one."""
    is_used = np.zeros(len(labels), bool)
    for split in splits:
        is_missing_left = bool(forest.split_flags[split] & MISSING_LEFT)
        is_used |= forest.set_mask(split, len(labels)) != is_missing_left
    bare = [str(label).strip().removesuffix(".0") for label in labels]
    kept = set(compress(bare, is_used))
    return np.flatnonzero([each in kept for each in bare])
