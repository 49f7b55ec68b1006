"""How much a model's trees use each column."""

import numpy as np

from hornbeam._types import ColumnName, Floats, Label
from hornbeam.parts import ModelParts, output_position


def importance(parts: ModelParts, kind: str, output: Label | None) -> dict[ColumnName, float]:
    if kind not in ("gain", "splits"):
        raise ValueError(f"kind must be 'gain' or 'splits', not {kind!r}")
    names = [column.name for column in parts.schema.columns]
    totals, amounts = dict.fromkeys(names, 0.0), _by_feature(parts, kind, output).tolist()
    for sources, amount in zip(parts.schema.feature_sources(), amounts, strict=True):
        for position in sources:
            totals[names[position]] += amount / len(sources)
    return totals


def _by_feature(parts: ModelParts, kind: str, output: Label | None) -> Floats:
    arrays = parts.forest.arrays()
    amounts = arrays["split_gain"] if kind == "gain" else np.ones(len(arrays["split_gain"]))
    if output is not None:
        position, first = output_position(parts.output_labels, output), arrays["tree_output"]
        adds_to_it = (first <= position) & (position < first + arrays["forest_shape"][1])
        amounts = np.where(np.repeat(adds_to_it, arrays["tree_splits"]), amounts, 0)
    totals = np.bincount(arrays["split_feature"], amounts, parts.forest.feature_count)
    return totals.astype(np.float64)
