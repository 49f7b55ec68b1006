"""Imports scikit-learn's fitted ensembles of trees."""

from typing import Any

import numpy as np

from hornbeam._core import Link
from hornbeam._types import Array, ColumnName
from hornbeam.data.values import is_missing
from hornbeam.formats.importers.builder import LEAF, SourceModel, SourceTree
from hornbeam.formats.importers.parsing import (
    canonical_labels,
    derives_from,
    require_fitted,
    threshold_for_float32,
)
from hornbeam.formats.options import Labels, Options, Refusal
from hornbeam.spec.forest import CATEGORICAL, MISSING_LEFT, codes_in_bitset

HISTOGRAM_BOOSTERS = ("HistGradientBoostingRegressor", "HistGradientBoostingClassifier")
BOOSTERS = ("GradientBoostingRegressor", "GradientBoostingClassifier")
FORESTS = (
    *("RandomForestRegressor", "RandomForestClassifier"),
    *("ExtraTreesRegressor", "ExtraTreesClassifier"),
)
_LINKS = {
    "IdentityLink": ("identity", 1.0),
    "LogLink": ("exp", 1.0),
    "LogitLink": ("sigmoid", 1.0),
    "HalfLogitLink": ("sigmoid", 2.0),
    "MultinomialLogit": ("softmax", 1.0),
}


def read_histogram_booster(estimator: Any, options: Options) -> SourceModel:
    _check(estimator, "_predictors", options)
    names = _names(estimator)
    flagged = (
        np.zeros(len(names), bool)
        if estimator.is_categorical_ is None
        else estimator.is_categorical_
    )
    # The trees see the categorical columns first.
    columns = np.argsort(~flagged, kind="stable")
    trees = [
        _read_predictor(predictor, columns, output, number)
        for number, predictors in enumerate(estimator._predictors)
        for output, predictor in enumerate(predictors)
    ]
    stored = (
        estimator._preprocessor.named_transformers_["encoder"].categories_ if flagged.any() else []
    )
    labels = {}
    for column, categories in zip(np.flatnonzero(flagged).tolist(), stored, strict=True):
        labels[column] = canonical_labels(each for each in categories if not is_missing(each))
        if any(each is None for each in categories):
            _require_none_as_missing(trees, column, len(labels[column]), names[column])
    return SourceModel(
        writer="scikit-learn",
        names=names,
        trees=trees,
        initial_margins=estimator._baseline_prediction.reshape(-1),
        link=_link(estimator),
        round_count=len(estimator._predictors),
        labels=labels,
        classes=_classes(estimator),
    )


def read_booster(estimator: Any, options: Options) -> SourceModel:
    _check(estimator, "estimators_", options)
    start = estimator.init_
    is_dummy = derives_from(start, "sklearn", "DummyRegressor", "DummyClassifier")
    if not isinstance(start, str) and (not is_dummy or start.strategy == "stratified"):
        raise Refusal(f"the init estimator {start!r} is not supported: its start varies by row")
    trees = [
        _read_tree(each.tree_, each.tree_.value[:, 0] * estimator.learning_rate, number, output)
        for (number, output), each in np.ndenumerate(estimator.estimators_)
    ]
    return SourceModel(
        writer="scikit-learn",
        names=_names(estimator),
        trees=trees,
        initial_margins=estimator._raw_predict_init(
            np.zeros((1, estimator.n_features_in_), np.float32)
        )[0],
        link=_link(estimator),
        round_count=len(estimator.estimators_),
        classes=_classes(estimator),
    )


def read_forest(estimator: Any, options: Options) -> SourceModel:
    _check(estimator, "estimators_", options)
    if hasattr(estimator, "classes_") and estimator.n_outputs_ > 1:
        raise Refusal("a multi-output classifier is not supported")
    classes = _classes(estimator)
    first_kept = 1 if classes and len(classes) == 2 else 0
    trees = [
        _read_tree(tree, _forest_values(tree, classes is not None)[:, first_kept:], number)
        for number, tree in enumerate(each.tree_ for each in estimator.estimators_)
    ]
    return SourceModel(
        writer="scikit-learn",
        names=_names(estimator),
        trees=trees,
        initial_margins=np.zeros(trees[0].value.shape[1]),
        link=Link(),
        round_count=len(trees),
        averaged=True,
        classes=classes,
        # A tied vote goes to the first class, even if rounding lifts its shares above a half.
        decision_threshold=0.5 + len(trees) * 2.0**-54,
    )


def _forest_values(tree: Any, has_classes: bool) -> Array:
    """Reads the nodes' values. Before scikit-learn 1.4, those of classes are counts, not shares."""
    values: Array = tree.value.reshape(tree.node_count, -1)
    totals = values.sum(axis=1, keepdims=True)
    return values if not has_classes or np.allclose(totals, 1, 1e-12, 0) else values / totals


def _check(estimator: Any, fitted_attribute: str, options: Options) -> None:
    options.reject("a scikit-learn model", "missing", "categories")
    require_fitted(estimator, hasattr(estimator, fitted_attribute))


def _names(estimator: Any) -> list[ColumnName]:
    if hasattr(estimator, "feature_names_in_"):
        return [str(name) for name in estimator.feature_names_in_]
    return list(range(estimator.n_features_in_))


def _classes(estimator: Any) -> Labels | None:
    return canonical_labels(estimator.classes_) if hasattr(estimator, "classes_") else None


def _link(estimator: Any) -> Link:
    name = type(estimator._loss.link).__name__
    if name not in _LINKS:
        raise Refusal(f"scikit-learn's link {name!r} is not supported")
    return Link(*_LINKS[name])


def _read_tree(tree: Any, values: Array, round_number: int, output: int = 0) -> SourceTree:
    left, right = tree.children_left, tree.children_right
    impurity = tree.impurity * tree.weighted_n_node_samples
    return SourceTree(
        left=left,
        right=right,
        feature=tree.feature,
        threshold=threshold_for_float32(tree.threshold),
        flags=(tree.missing_go_to_left != 0) * MISSING_LEFT,
        gain=(impurity - impurity[left] - impurity[right]) / 2,
        cover=tree.weighted_n_node_samples,
        leaf_id=np.arange(tree.node_count),
        value=values,
        output=output,
        round=round_number,
    )


def _read_predictor(predictor: Any, columns: Array, output: int, round_number: int) -> SourceTree:
    nodes = predictor.nodes
    is_leaf = nodes["is_leaf"] != 0
    by_set = (nodes["is_categorical"] != 0) & ~is_leaf
    return SourceTree(
        left=np.where(is_leaf, LEAF, nodes["left"].astype(np.int64)),
        right=nodes["right"],
        feature=columns[nodes["feature_idx"]],
        threshold=nodes["num_threshold"],
        flags=(nodes["missing_go_to_left"] != 0) * MISSING_LEFT + by_set * CATEGORICAL,
        gain=nodes["gain"] / 2,
        cover=nodes["count"],
        leaf_id=np.arange(len(nodes)),
        value=nodes["value"][:, np.newaxis],
        sets={
            node: codes_in_bitset(predictor.raw_left_cat_bitsets[nodes["bitset_idx"][node]])
            for node in np.flatnonzero(by_set).tolist()
        },
        output=output,
        round=round_number,
    )


def _require_none_as_missing(
    trees: list[SourceTree], column: int, none_code: int, name: ColumnName
) -> None:
    """Refuses trees that send None and missing values different ways.

    To scikit-learn None is a category, after the others; to hornbeam it is always missing.
    """
    for tree in trees:
        for node, codes in tree.sets.items():
            missing_left = bool(tree.flags[node] & MISSING_LEFT)
            if tree.feature[node] == column and (none_code in codes) != missing_left:
                raise Refusal(
                    f"column {name!r} has None as a category apart from missing values, which is "
                    "not supported; train with NaN or a label in its place"
                )
