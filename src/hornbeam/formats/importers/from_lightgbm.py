"""Imports LightGBM's text models and its fitted objects."""

from typing import Any

import numpy as np

from hornbeam._core import Link
from hornbeam._types import Array
from hornbeam.formats.importers.builder import LEAF, SourceModel, SourceTree
from hornbeam.formats.importers.lightgbm_labels import read_labels
from hornbeam.formats.importers.parsing import (
    canonical_labels,
    declared_count,
    derives_from,
    names_or_positions,
    require_fitted,
)
from hornbeam.formats.importers.unknown_fields import find_unknown
from hornbeam.formats.options import Labels, Options, Refusal
from hornbeam.spec.forest import (
    CATEGORICAL,
    LIGHTGBM_ZERO,
    MISSING_LEFT,
    ZERO_IS_MISSING,
    codes_in_bitset,
)

_OBJECTIVES = {
    "identity": "regression regression_l1 huber fair quantile mape lambdarank rank_xendcg custom",
    "exp": "poisson gamma tweedie",
    "sigmoid": "binary multiclassova cross_entropy xentropy",
    "softmax": "multiclass",
    "softplus": "cross_entropy_lambda xentlambda",
}
_LINKS = {name: link for link, names in _OBJECTIVES.items() for name in names.split()}
_NO_MISSING, _ZERO_MISSING = 0, 1
_VERSIONS = ("v2", "v3", "v4")
_FIELDS = {
    "": "tree version num_class num_tree_per_iteration label_index max_feature_idx objective "
    "average_output feature_names monotone_constraints feature_infos tree_sizes Tree "
    "decision_threshold",  # which only hornbeam writes
    "Tree": "num_leaves num_cat split_feature split_gain threshold decision_type left_child "
    "right_child leaf_value leaf_weight leaf_count internal_value internal_weight internal_count "
    "cat_boundaries cat_threshold is_linear shrinkage",
}

_Fields = dict[str, str]


def read_object(fitted: Any, options: Options) -> SourceModel:
    booster = fitted
    if derives_from(fitted, "lightgbm", "LGBMModel"):
        require_fitted(fitted, fitted.__sklearn_is_fitted__())
        booster = fitted.booster_
    model = read_text(booster.model_to_string(num_iteration=-1), options)
    if booster.best_iteration > 0:
        model.best_rounds = min(booster.best_iteration, model.round_count)
    # With a custom objective the classifier itself gives only raw scores.
    if hasattr(fitted, "classes_") and model.link.name != "identity":
        model.classes = canonical_labels(fitted.classes_)
    return model


def read_text(text: str, options: Options) -> SourceModel:
    options.reject("a LightGBM model", "missing")
    header, blocks, footer = _sections(text.replace("\r\n", "\n"))
    outputs = declared_count(header["num_tree_per_iteration"], "outputs")
    if len(blocks) % outputs:
        raise ValueError("its last round is incomplete")
    columns = declared_count(int(header["max_feature_idx"]) + 1, "columns")
    names = names_or_positions(header["feature_names"].split(" "), columns, "Column_")
    objective, *settings = header.get("objective", "custom").split()
    given = options.labels_by_position(names, underscored=True)
    link, is_averaged = _link(objective, settings), "average_output" in header
    if is_averaged and header.get("version") == "v2" and _holds_predictions(blocks, footer):
        link = Link()
    return SourceModel(
        writer="LightGBM",
        is_newer=header.get("version", "v2") not in _VERSIONS,
        decision_threshold=float(header.get("decision_threshold", 0.5)),
        unknown_fields=find_unknown(header | {"Tree": blocks}, _FIELDS),
        names=names,
        link=link,
        trees=[_read_tree(block, *divmod(index, outputs)) for index, block in enumerate(blocks)],
        initial_margins=np.zeros(outputs),
        round_count=len(blocks) // outputs,
        averaged=is_averaged,
        labels=read_labels(header["feature_infos"], footer, columns, given),
        classes=_classes(objective, outputs),
        underscored_names=True,
        arrays_hold_codes=True,
    )


def _sections(text: str) -> tuple[_Fields, list[_Fields], str]:
    body, end, footer = text.partition("\nend of trees\n")
    if not end and "\nversion=v2\n" in text[:20]:  # before 2.2, nothing marks the end of a part
        body, end, importances = text.partition("\nfeature importances:\n")
        footer = ("\n" + importances).partition("\n\n")[2]
    # The labels come last, so a file that stops early would otherwise load without them.
    elif "\nend of parameters" not in footer:
        end = ""
    if not end:
        raise ValueError("it stops before 'end of parameters'")
    header, *blocks = body.split("\nTree=")
    if any(not block.startswith(f"{index}\n") for index, block in enumerate(blocks)):
        raise ValueError("its trees are not numbered in order")
    return _fields(header), [_fields(x.partition("\n")[2]) for x in blocks], footer


def _fields(block: str) -> _Fields:
    return dict(line.partition("=")[::2] for line in block.split("\n") if line)


def _holds_predictions(trees: list[_Fields], footer: str) -> bool:
    """Whether a random forest's leaves are predictions, as before 2.2.3, and not margins.

    From 2.2 on, only its values tell: none is negative, and a split's lies between its leaves'.
    """
    if "\nend of parameters" not in footer:
        return True
    for tree in trees:
        leaves = _numbers(tree, "leaf_value", np.float64)
        inner = _numbers(tree, "internal_value", np.float64)
        if len(inner) > 1:  # the root's is always 0, and the last split has two leaves
            pair = [leaves[~_numbers(tree, f"{x}_child", int)[-1]] for x in ("left", "right")]
            if not min(pair) * (1 - 1e-5) <= inner[-1] <= max(pair) * (1 + 1e-5):
                return False
        if leaves.min() < 0:
            return False
    return True


def _link(objective: str, settings: list[str]) -> Link:
    if objective not in _LINKS:
        raise Refusal(f"LightGBM's objective {objective!r} is not supported")
    values = dict(setting.partition(":")[::2] for setting in settings)
    if unknown := values.keys() - {"sqrt", "sigmoid", "num_class"}:
        raise Refusal(f"LightGBM's objective setting {min(unknown)!r} is not supported")
    if "sqrt" in values and _LINKS[objective] == "identity":
        return Link("signed_square")
    scale = float(values["sigmoid"]) if objective in ("binary", "multiclassova") else 1.0
    return Link(_LINKS[objective], scale)


def _classes(objective: str, outputs: int) -> Labels | None:
    if objective.startswith("multiclass"):
        return tuple(range(outputs))
    return (0, 1) if objective == "binary" else None


def _numbers(tree: _Fields, key: str, dtype: Any, count: int | None = None) -> Array:
    array = np.array(tree[key].split(), dtype)
    if count not in (None, len(array)):
        raise ValueError(f"a tree's {key} has {len(array):,} entries, not {count:,}")
    return array


def _read_tree(tree: _Fields, round_number: int, output: int) -> SourceTree:
    """Reads one tree, numbering its splits first and then its leaves."""
    if tree.get("is_linear", "0") != "0":
        raise Refusal("LightGBM's linear trees (linear_tree) are not supported")
    values = _numbers(tree, "leaf_value", np.float64, int(tree["num_leaves"]))
    leaves, splits = len(values), len(values) - 1

    def of_splits(key: str, dtype: Any) -> Array:
        return np.concatenate([_numbers(tree, key, dtype, splits), np.zeros(leaves, dtype)])

    def children(key: str) -> Array:
        stored = _numbers(tree, key, np.int32, splits).astype(np.int64)
        return np.concatenate([np.where(stored < 0, splits + ~stored, stored), [LEAF] * leaves])

    decisions, thresholds = of_splits("decision_type", np.uint8), of_splits("threshold", np.float64)
    cover = of_splits("internal_count", np.float64)
    cover[splits:] = _numbers(tree, "leaf_count", np.float64) if tree["leaf_count"] else 0
    return SourceTree(
        left=children("left_child"),
        right=children("right_child"),
        feature=of_splits("split_feature", np.int64),
        threshold=_past_tiny_values(thresholds),
        flags=_flags(decisions, thresholds),
        gain=of_splits("split_gain", np.float64) / 2,
        cover=cover,
        leaf_id=np.arange(-splits, leaves),
        value=np.concatenate([np.zeros(splits), values])[:, np.newaxis],
        sets=_read_sets(tree, np.flatnonzero(decisions & 1), thresholds),
        output=output,
        round=round_number,
    )


def _past_tiny_values(thresholds: Array) -> Array:
    """Moves thresholds so that every tiny value goes the way that 0 does."""
    edges = np.where(thresholds < 0, np.nextafter(-LIGHTGBM_ZERO, -np.inf), LIGHTGBM_ZERO)
    return np.where(np.abs(thresholds) <= LIGHTGBM_ZERO, edges, thresholds)


def _flags(decisions: Array, thresholds: Array) -> Array:
    missing_type = decisions >> 2
    if np.any(missing_type > 2):
        raise ValueError("a split has an unknown decision type")
    missing_left = np.where(missing_type == _NO_MISSING, thresholds >= 0, decisions & 2 != 0)
    numeric = missing_left * MISSING_LEFT + (missing_type == _ZERO_MISSING) * ZERO_IS_MISSING
    return np.where(decisions & 1, CATEGORICAL, numeric)


def _read_sets(tree: _Fields, nodes: Array, thresholds: Array) -> dict[int, Array]:
    """Reads the category set of each of `nodes`, whose threshold is the number of its set."""
    if not len(nodes):
        return {}
    bounds = _numbers(tree, "cat_boundaries", np.int64, len(nodes) + 1).tolist()
    words = _numbers(tree, "cat_threshold", np.uint32, bounds[-1])
    if bounds != sorted(bounds) or bounds[0] or sorted(thresholds[nodes]) != [*range(len(nodes))]:
        raise ValueError("a tree's category sets do not match its splits")
    numbers = thresholds[nodes].astype(np.int64).tolist()
    return {
        node: codes_in_bitset(words[bounds[number] : bounds[number + 1]])
        for node, number in zip(nodes.tolist(), numbers, strict=True)
    }
