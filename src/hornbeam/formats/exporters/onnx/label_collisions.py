"""Checks for two labels with the same text, such as 7 and "7" in a model from CatBoost."""

import numpy as np

from hornbeam.data.schema import Column
from hornbeam.formats.exporters.onnx.graph import ExportError
from hornbeam.formats.exporters.onnx.inputs import InputKind, Signature
from hornbeam.formats.exporters.onnx.splits import set_members
from hornbeam.spec.forest import ForestView
from hornbeam.spec.model_spec import ModelSpec


def require_collisions_harmless(spec: ModelSpec, signature: Signature) -> None:
    """Refuses labels with the same text, unless every split sends them the same way by a set."""
    for position, column in enumerate(spec.schema.columns):
        if signature.input_kinds[position] is InputKind.TEXT_LABEL and (
            collisions := _collisions(column)
        ):
            _require_alike(spec, position, collisions)


def _collisions(column: Column) -> dict[str, tuple[int, int]]:
    codes = {label: code for code, label in enumerate(column.labels)}
    return {
        str(label): (code, codes[str(label)])
        for label, code in codes.items()
        if not isinstance(label, str) and str(label) in codes
    }


def _require_alike(spec: ModelSpec, position: int, collisions: dict[str, tuple[int, int]]) -> None:
    forest = ForestView.of(spec.forest)
    tests_column = forest.split_feature == position
    is_transformed = any(position in each.columns for each in spec.schema.transforms)
    by_sets_alone = not is_transformed and forest.tests_set[tests_column].all()
    owners, codes = set_members(forest)
    owners, codes = owners[tests_column[owners]], codes[tests_column[owners]]
    for text, (first, second) in collisions.items():
        if not (by_sets_alone and np.array_equal(owners[codes == first], owners[codes == second])):
            raise ExportError(
                f"column {spec.schema.columns[position].name!r} has both the label {text} and "
                f"the text {text!r}, which a string cannot tell apart"
            )
