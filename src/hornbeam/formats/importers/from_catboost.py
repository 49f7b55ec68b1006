"""Imports CatBoost's JSON models and its fitted objects."""

import json
import operator
import re
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from hornbeam._core import Link
from hornbeam._types import ColumnName, Label
from hornbeam.diagnostics import Argument, Diagnostic
from hornbeam.formats.importers.builder import SourceModel
from hornbeam.formats.importers.catboost_trees import (
    Test,
    numbers_of,
    read_nested_tree,
    read_oblivious_tree,
)
from hornbeam.formats.importers.parsing import (
    canonical_labels,
    declared_count,
    integers,
    names_or_positions,
    reals,
    require_fitted,
)
from hornbeam.formats.options import Labels, Options, Refusal

_LOSSES = {
    "identity": "RMSE MAE MAPE Quantile Expectile Huber LogCosh Lq MultiRMSE MultiQuantile "
    "MultiRMSEWithMissingValues QueryRMSE PairLogit YetiRank",
    "exp": "Poisson Tweedie",
    "sigmoid": "Logloss CrossEntropy MultiLogloss MultiCrossEntropy MultiClassOneVsAll",
    "softmax": "MultiClass",
}
_LINKS = {name: link for link, names in _LOSSES.items() for name in names.split()}
_NAN_IS_ABOVE = {"AsTrue": True, "AsFalse": False, "AsIs": False}
# A file holds a label once, and the model holds it again for each column that tests it.
_MAX_LABEL_LENGTH = 4096
_TEXT_REFUSAL = "CatBoost's text and embedding features are not supported"


def read_object(fitted: Any, options: Options) -> SourceModel:
    require_fitted(fitted, fitted.is_fitted())
    if fitted.get_text_feature_indices() or fitted.get_embedding_feature_indices():
        raise Refusal(_TEXT_REFUSAL)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.json")
        fitted.save_model(str(path), format="json", pool=_pool_of_labels(fitted, options))
        return _read_model(json.loads(path.read_bytes()), options)


def read_document(document: Any, options: Options) -> SourceModel:
    options.reject("a CatBoost file, which knows labels by their hashes", "categories")
    return _read_model(document, options)


def _pool_of_labels(fitted: Any, options: Options) -> Any:
    """Makes a Pool of the given labels, from which CatBoost recovers the text of their hashes."""
    names = names_or_positions(fitted.feature_names_, len(fitted.feature_names_))
    given, categorical = options.labels_by_position(names), fitted.get_cat_feature_indices()
    if numeric := given.keys() - set(categorical):
        raise Refusal(f"categories does not apply to the numeric column {names[min(numeric)]!r}")
    labels = (label for each in given.values() for label in each)
    texts = sorted({str(int(label) if isinstance(label, bool) else label) for label in labels})
    if not texts:
        return None
    rows = np.zeros((len(texts), len(names)), object)
    rows[:, categorical] = np.array(texts, object)[:, np.newaxis]
    return sys.modules["catboost"].Pool(rows, cat_features=categorical, thread_count=1)


def _read_model(document: Any, options: Options) -> SourceModel:
    options.reject("a CatBoost model", "missing")
    features, info = _Features(document["features_info"]), document["model_info"]
    loss = info.get("params", {}).get("loss_function", {}).get("type")
    if loss not in _LINKS:
        raise Refusal(f"CatBoost's loss function {loss!r} is not supported")
    scale, biases = document["scale_and_bias"]
    margins = reals(numbers_of(biases))
    outputs = declared_count(len(margins), "outputs")
    if "oblivious_trees" in document:
        read_tree, stored = read_oblivious_tree, document["oblivious_trees"]
    else:
        read_tree, stored = read_nested_tree, document["trees"]
    trees = [read_tree(tree, features.read_test, outputs) for tree in stored]
    for number, tree in enumerate(trees):
        tree.round, tree.value = number, tree.value * float(scale)
    return SourceModel(
        names=features.names,
        trees=trees,
        initial_margins=margins,
        link=Link(_LINKS[loss]),
        round_count=len(trees),
        labels=features.labels(),
        partial_labels=True,
        classes=_classes(loss, info.get("class_params", {}), outputs),
        decision_threshold=float(info.get("binclass_probability_threshold", 0.5)),
    )


def _classes(loss: str, stored: Any, outputs: int) -> Labels | None:
    names = stored.get("class_names")
    if loss in ("Logloss", "CrossEntropy"):
        return canonical_labels(names or (0, 1))
    if not loss.startswith("MultiClass"):
        return None
    # A class that training never saw has no output.
    seen = [int(number) for number in stored.get("class_to_label", range(outputs))]
    if len(seen) != outputs or min(seen) < 0 or len(set(integers(seen).tolist())) < outputs:
        raise ValueError("its classes do not match its outputs")
    return canonical_labels([names[number] for number in seen] if names else seen)


class _Features:
    """A model's columns. It gives each label a code when a split first tests it."""

    def __init__(self, info: Any) -> None:
        if info.get("text_features") or info.get("embedding_features"):
            raise Refusal(_TEXT_REFUSAL)
        if info.get("ctrs"):
            raise Refusal(
                "CatBoost's target statistics (OnlineCtr splits) are not supported; train with a "
                "one_hot_max_size as large as the number of labels in any column"
            )
        numeric, categorical = info.get("float_features", []), info.get("categorical_features", [])
        self._numeric = _by_number(numeric, "feature_index")
        self._categorical = _by_number(categorical, "feature_index")
        self._texts = _by_number(info.get("cat_features_hash", []), "hash")
        self._codes: dict[int, dict[Label, int]] = {
            column: {} for column in _by_number(categorical, "flat_feature_index")
        }
        self.names = _names([*numeric, *categorical])

    def labels(self) -> dict[int, Labels]:
        return {column: tuple(codes) for column, codes in self._codes.items()}

    def read_test(self, split: Any) -> Test:
        if split["split_type"] == "FloatFeature":
            feature = self._numeric[split["float_feature_index"]]
            nan_is_true = _NAN_IS_ABOVE[feature["nan_value_treatment"]]
            return Test(feature["flat_feature_index"], float(split["border"]), nan_is_true, ())
        if split["split_type"] != "OneHotFeature":
            raise Refusal(f"CatBoost's {split['split_type']!r} splits are not supported")
        column = self._categorical[split["cat_feature_index"]]["flat_feature_index"]
        codes = self._codes[column]
        labels = _spellings(self._text_of(operator.index(split["value"]) % 2**32, column))
        return Test(column, 0.0, False, tuple(codes.setdefault(x, len(codes)) for x in labels))

    def _text_of(self, label_hash: int, column: int) -> str:
        if label_hash not in self._texts:
            raise Refusal(
                Diagnostic(
                    f"the CatBoost model lacks the labels of column {self.names[column]!r}; "
                    "save it with pool= its training data, or give hb.convert all of them in ",
                    Argument("categories"),
                )
            )
        text = self._texts[label_hash]["value"]
        if not isinstance(text, str) or len(text) > _MAX_LABEL_LENGTH:
            raise ValueError(f"a label is not a text of up to {_MAX_LABEL_LENGTH:,} characters")
        return text


def _by_number(entries: list[Any], key: str) -> dict[int, Any]:
    """Indexes entries by an integer field, refusing huge ones, whose hashes could all collide."""
    return dict(zip(integers([each[key] for each in entries]).tolist(), entries, strict=True))


def _names(features: list[Any]) -> Sequence[ColumnName]:
    by_column = _by_number(features, "flat_feature_index")
    names = [by_column[column].get("feature_id", "") for column in range(len(features))]
    return names_or_positions(names, len(names))


def _spellings(text: str) -> Labels:
    """Lists the labels that a text may stand for, since CatBoost hashes 7 and "7" alike."""
    return (text, int(text)) if re.fullmatch(r"0|-?[1-9][0-9]{0,19}", text) else (text,)
