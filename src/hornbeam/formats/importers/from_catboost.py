"""Imports CatBoost's `.cbm` and JSON models, and its fitted objects."""

import re
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from hornbeam._core import Link
from hornbeam.formats import bounded_json
from hornbeam.formats.importers import catboost_binary
from hornbeam.formats.importers.builder import SourceModel
from hornbeam.formats.importers.catboost_features import TEXT_REFUSAL, Features
from hornbeam.formats.importers.catboost_statistics import (
    Counts,
    require_whole_in_json,
    tables_of_json,
)
from hornbeam.formats.importers.catboost_trees import (
    flatten,
    numbers_of,
    read_nested_tree,
    read_oblivious_tree,
)
from hornbeam.formats.importers.parsing import (
    canonical_labels,
    declared_count,
    integers,
    reals,
    require_fitted,
)
from hornbeam.formats.importers.unknown_fields import find_unknown
from hornbeam.formats.options import Labels, Options, Refusal

_LOSSES = {
    "identity": "RMSE MAE MAPE Quantile Expectile Huber LogCosh Lq MultiRMSE MultiQuantile "
    "MultiRMSEWithMissingValues QueryRMSE PairLogit YetiRank",
    "exp": "Poisson Tweedie",
    "sigmoid": "Logloss CrossEntropy MultiLogloss MultiCrossEntropy MultiClassOneVsAll",
    "softmax": "MultiClass",
}
_LINKS = {name: link for link, names in _LOSSES.items() for name in names.split()}
_COLUMN = "feature_index flat_feature_index feature_id feature_name"
_TEST = "float_feature_index border cat_feature_index value"
_FIELDS = {
    "": "features_info model_info oblivious_trees trees scale_and_bias ctr_data",
    "features_info": "float_features categorical_features cat_features_hash ctrs",
    "float_features": f"{_COLUMN} borders has_nans nan_value_treatment",
    "categorical_features": f"{_COLUMN} values",
    "ctrs": "identifier elements ctr_type target_border_idx prior_numerator prior_denomerator "
    "shift scale borders",
    "elements": f"{_TEST} combination_element",
    "oblivious_trees": "splits leaf_values leaf_weights",
    **dict.fromkeys(["trees", "left", "right"], "split left right value weight"),
    **dict.fromkeys(["splits", "split"], f"{_TEST} split_type split_index ctr_target_border_idx"),
}


def read_object(fitted: Any, options: Options) -> SourceModel:
    require_fitted(fitted, fitted.is_fitted())
    if fitted.get_text_feature_indices() or fitted.get_embedding_feature_indices():
        raise Refusal(TEXT_REFUSAL)
    with tempfile.TemporaryDirectory() as folder:
        fitted.save_model(str(path := Path(folder, "model.cbm")))
        return read_binary(path.read_bytes(), options)


def read_binary(content: bytes, options: Options) -> SourceModel:
    document, tables, unknown = catboost_binary.parse(content)
    return _read_model(document, tables, unknown, options)


def read_document(document: Any, options: Options) -> SourceModel:
    info, tables = document["model_info"], tables_of_json(document.get("ctr_data", {}))
    if document["features_info"].get("ctrs"):
        # A sum of models keeps the parameters of each.
        names = [name for name in info if re.fullmatch(r"(model\d+:)*params", name)]
        require_whole_in_json(_loss(info), [_note(info, name) for name in names])
    return _read_model(document, tables, find_unknown(document, _FIELDS), options)


def _read_model(
    document: Any, tables: Mapping[str, Counts], unknown: set[str], options: Options
) -> SourceModel:
    options.reject("a CatBoost model", "missing")
    features, info = Features(document["features_info"]), document["model_info"]
    loss, (scale, biases) = _loss(info), document.get("scale_and_bias", (1, 0))
    margins = reals(biases if isinstance(biases, list) else [biases] * _count_outputs(document))
    outputs = declared_count(len(margins), "outputs")
    features.learn_labels(options.labels_by_position(features.names))
    features.add_transforms(list(_splits(document)), tables)
    if "oblivious_trees" in document:
        read_tree, stored = read_oblivious_tree, document["oblivious_trees"]
    else:
        read_tree, stored = read_nested_tree, document["trees"]
    trees = [read_tree(tree, features.read_test, outputs) for tree in stored]
    for number, tree in enumerate(trees):
        tree.round, tree.value = number, tree.value * float(scale)
    return SourceModel(
        writer="CatBoost",
        unknown_fields=unknown,
        names=features.names,
        trees=trees,
        initial_margins=margins,
        link=Link(_LINKS[loss]),
        round_count=len(trees),
        labels=features.labels(),
        codings=features.codings(),
        transforms=[each.operator for each in features.transforms],
        partial_labels=True,
        classes=_classes(loss, info, outputs),
        decision_threshold=float(info.get("binclass_probability_threshold", 0.5)),
    )


def _note(info: Any, name: str) -> Any:
    """Reads an object from the model's notes, where it may be text."""
    value = info.get(name) or {}
    return bounded_json.parse(value.encode()) if isinstance(value, str) else value


def _loss(info: Any) -> str:
    stored = _note(info, "loss_function") or _note(info, "params").get("loss_function", {})
    if (loss := stored.get("type")) not in _LINKS:
        raise Refusal(f"CatBoost's loss function {loss!r} is not supported")
    return str(loss)


def _splits(document: Any) -> Iterator[Any]:
    for tree in document.get("oblivious_trees", ()):
        yield from tree["splits"] or ()
    for tree in document.get("trees", ()):
        yield from (node["split"] for node in flatten(tree)[0] if "split" in node)


def _count_outputs(document: Any) -> int:
    """Counts the values of a leaf, as before CatBoost 0.23 all the outputs share one bias."""
    for tree in document.get("oblivious_trees", ()):
        return len(tree["leaf_values"]) >> len(tree["splits"] or ())
    for tree in document.get("trees", ()):
        return len(numbers_of(flatten(tree)[0][-1]["value"]))
    return 1


def _classes(loss: str, info: Any, outputs: int) -> Labels | None:
    stored = _note(info, "class_params") or _old_classes(_note(info, "multiclass_params"))
    names = stored.get("class_names")
    if loss in ("Logloss", "CrossEntropy"):
        return canonical_labels(names or (0, 1))
    if not loss.startswith("MultiClass"):
        return None
    # A class that training never saw has no output.
    seen = [int(number) for number in stored.get("class_to_label", range(outputs))]
    if len(seen) != outputs or min(seen) < 0 or len(np.unique(integers(seen))) < outputs:
        raise ValueError("its classes do not match its outputs")
    return canonical_labels([names[number] for number in seen] if names else seen)


def _old_classes(stored: Any) -> Any:
    """Takes back to numbers the classes that CatBoost wrote as text before 0.22."""
    names = stored.get("class_names") or ()
    are_numbers = all(re.fullmatch(r"-?[0-9]{1,15}(\.[0-9]+)?", name) for name in names)
    return stored | {"class_names": list(map(float, names))} if are_numbers else stored
