"""Labels that one string stands for, as 7 and "7" are in a model from CatBoost."""

import numpy as np

from hornbeam.data.schema import Column
from hornbeam.formats.onnx.graph import Refusal
from hornbeam.formats.onnx.inputs import Reading, Signature
from hornbeam.formats.onnx.splits import set_members
from hornbeam.formats.splits import CATEGORICAL
from hornbeam.parts import ModelParts


def require_twins_alike(parts: ModelParts, signature: Signature) -> None:
    """Such labels may share a code only if sets alone test them, and each has both or neither."""
    for position, column in enumerate(parts.schema.columns):
        if signature.readings[position] is Reading.TEXT_LABEL and (twins := _twins(column)):
            _require_alike(parts, position, twins)


def _twins(column: Column) -> dict[str, tuple[int, int]]:
    codes = {label: code for code, label in enumerate(column.labels)}
    return {
        str(label): (code, codes[str(label)])
        for label, code in codes.items()
        if not isinstance(label, str) and str(label) in codes
    }


def _require_alike(parts: ModelParts, position: int, twins: dict[str, tuple[int, int]]) -> None:
    forest = parts.forest.arrays()
    tests_column = forest["split_feature"] == position
    has_lookup = any(position in lookup.columns for lookup in parts.schema.lookups)
    by_sets_alone = not has_lookup and np.all(forest["split_flags"][tests_column] & CATEGORICAL)
    owners, codes = set_members(forest)
    owners, codes = owners[tests_column[owners]], codes[tests_column[owners]]
    for text, (first, second) in twins.items():
        if not (by_sets_alone and np.array_equal(owners[codes == first], owners[codes == second])):
            raise Refusal(
                f"column {parts.schema.columns[position].name!r} has both the label {text} and "
                f"the text {text!r}, which a string cannot tell apart"
            )
