"""XGBoost's JSON and UBJSON models, and its live objects."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from hornbeam._core import Link
from hornbeam._types import Array, ColumnName, Floats
from hornbeam.diagnostics import Argument, Diagnostic
from hornbeam.formats.importers import ubjson
from hornbeam.formats.importers.builder import LEAF, SourceModel, SourceTree
from hornbeam.formats.importers.parsing import (
    canonical_labels,
    declared_count,
    derives_from,
    integers,
    names_or_positions,
    reals,
    require_fitted,
    threshold_for_float32,
)
from hornbeam.formats.options import Labels, Options, Refusal
from hornbeam.spec.forest import CATEGORICAL, FLOAT32_CODES, MISSING_LEFT
from hornbeam.warn import warn_user

_OBJECTIVES = {
    "identity": "reg:squarederror reg:linear reg:squaredlogerror reg:pseudohubererror "
    "reg:absoluteerror reg:quantileerror rank:pairwise rank:ndcg rank:map binary:logitraw",
    "sigmoid": "binary:logistic reg:logistic",
    "step": "binary:hinge",
    "exp": "count:poisson reg:gamma reg:tweedie survival:cox survival:aft",
    "softmax": "multi:softprob",
    "argmax": "multi:softmax",
}
_LINKS = {name: link for link, names in _OBJECTIVES.items() for name in names.split()}
# Unsigned labels are stored in signed arrays; these are their widths by the `type` beside them.
_UNSIGNED_BITS = {10: 8, 12: 16, 14: 32, 16: 64}
# XGBoost's own limit. A set takes a bit for every code up to its largest.
_MAX_CATEGORIES = 2**24


def read_object(fitted: Any, options: Options) -> SourceModel:
    if derives_from(fitted, "xgboost", "Booster"):
        return _read_learner(ubjson.parse(bytes(fitted.save_raw("ubj")))["learner"], options, False)
    require_fitted(fitted, fitted.__sklearn_is_fitted__())
    document = ubjson.parse(bytes(fitted.get_booster().save_raw("ubj")))
    model = _read_learner(document["learner"], options, True)
    if options.missing is None and fitted.missing is not None:
        model.missing_value = float(fitted.missing)
    # Several outputs without classes are several yes-or-no targets, and no one of them wins.
    has_one_target = model.classes is not None or len(model.initial_margins) == 1
    if has_one_target and len(getattr(fitted, "classes_", ())) > 1:
        model.classes = canonical_labels(fitted.classes_)
    return model


def read_document(document: Any, options: Options) -> SourceModel:
    learner = document["learner"]
    return _read_learner(learner, options, "scikit_learn" in learner["attributes"])


def _read_learner(learner: Any, options: Options, is_wrapper: bool) -> SourceModel:
    """Reads XGBoost's `learner`. Its estimators stop at the best round, and a Booster does not."""
    settings, objective = learner["learner_model_param"], learner["objective"]["name"]
    forest, weights = _forest_and_weights(learner["gradient_booster"])
    if objective not in _LINKS:
        raise Refusal(f"XGBoost's objective {objective!r} is not supported")
    counts = int(settings["num_class"]), int(settings.get("num_target", 1)), 1
    outputs = declared_count(max(counts), "outputs")
    columns = declared_count(settings["num_feature"], "columns")
    names = names_or_positions(learner.get("feature_names", []), columns)
    bounds = _round_bounds(forest, outputs)
    rounds = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds)).tolist()
    trees = zip(forest["trees"], weights, integers(forest["tree_info"]), rounds, strict=True)
    best = learner["attributes"].get("best_iteration") if is_wrapper else None
    return SourceModel(
        names=names,
        trees=[_read_tree(*each) for each in trees],
        initial_margins=_initial_margins(settings["base_score"], _LINKS[objective], outputs),
        link=Link(_LINKS[objective]),
        round_count=len(bounds) - 1,
        best_rounds=None if best is None else int(best) + 1,
        labels=_read_labels(forest, names, options.labels_by_position(names)),
        classes=_classes(objective, outputs),
        missing_value=math.nan if options.missing is None else options.missing,
        arrays_hold_codes=True,
        absent_is_missing=True,
    )


def _forest_and_weights(booster: Any) -> tuple[Any, Floats]:
    if booster["name"] not in ("gbtree", "dart"):
        raise Refusal(f"XGBoost's booster {booster['name']!r} is not supported: it has no trees")
    forest = booster.get("gbtree", booster)["model"]
    if booster["name"] == "dart" or "weight_drop" in booster:
        return forest, _float32s(booster["weight_drop"])
    return forest, np.ones(len(forest["trees"]))


def _float32s(values: Any) -> Floats:
    """Reads float32 values. JSON holds the shortest decimal of each, which is another double."""
    return reals(values).astype(np.float32).astype(np.float64)


def _round_bounds(forest: Any, outputs: int) -> Array:
    tree_count = len(forest["trees"])
    if "iteration_indptr" in forest:
        bounds = integers(forest["iteration_indptr"])
    else:
        parallel = int(forest["gbtree_model_param"].get("num_parallel_tree", 1))
        bounds = np.arange(0, tree_count + 1, outputs * parallel)
    if bounds[0] != 0 or bounds[-1] != tree_count or np.any(bounds[1:] < bounds[:-1]):
        raise ValueError("its rounds do not match its trees")
    return bounds


def _initial_margins(base_score: str, link: str, outputs: int) -> Array:
    scores = np.array(base_score.strip("[]").split(","), np.float64).astype(np.float32)
    if len(scores) not in (1, outputs):
        raise ValueError("its base scores do not match its outputs")
    if link == "sigmoid":
        # In float32 like XGBoost, as near 1 the rounding of this quotient shows in the margin.
        scores = np.clip(scores, np.float32(1e-6), np.float32(1) - np.float32(1e-6))
        margins = [-math.log(odds) for odds in (np.float32(1) / scores - np.float32(1)).tolist()]
    else:
        margins = [math.log(score) if link == "exp" else score for score in scores.tolist()]
    return np.broadcast_to(_float32s(margins), outputs)


def _classes(objective: str, outputs: int) -> Labels | None:
    if objective.startswith("multi:"):
        return tuple(range(outputs))
    return (0, 1) if objective.startswith("binary:") and outputs == 1 else None


def _read_tree(tree: Any, weight: float, output: int, round_number: int) -> SourceTree:
    left, right = integers(tree["left_children"]), integers(tree["right_children"])
    conditions = reals(tree["split_conditions"]).astype(np.float32)
    is_leaf = left == LEAF
    by_set = integers(tree.get("split_type", np.zeros_like(left))) == 1
    # Listed categories go right. And nothing is below -inf, which `x <= t` can only say mirrored.
    mirrored = (by_set | (conditions == -np.inf)) & ~is_leaf
    missing_left = (integers(tree["default_left"]) != 0) != mirrored
    thresholds = threshold_for_float32(np.nextafter(conditions, np.float32(-np.inf)))
    return SourceTree(
        left=np.where(mirrored, right, left),
        right=np.where(mirrored, left, right),
        feature=integers(tree["split_indices"]),
        threshold=np.where(mirrored, np.inf, thresholds),
        flags=missing_left * MISSING_LEFT + by_set * (CATEGORICAL | FLOAT32_CODES),
        gain=_float32s(tree["loss_changes"]) / 2,
        cover=_float32s(tree["sum_hessian"]),
        leaf_id=np.arange(len(left)),
        value=_leaf_values(tree, conditions, np.where(is_leaf, right, 0)) * weight,
        sets=_read_sets(tree) if by_set.any() else {},
        output=output,
        round=round_number,
    )


def _leaf_values(tree: Any, conditions: Array, vector_numbers: Array) -> Array:
    width = int(tree["tree_param"].get("size_leaf_vector", 1))
    if width <= 1:
        return conditions.astype(np.float64)[:, np.newaxis]
    if "leaf_weights" not in tree:
        raise Refusal("vector leaves from before XGBoost 3.2 are not supported")
    vectors = _float32s(tree["leaf_weights"]).reshape(-1, width)
    if len(vector_numbers) > 2 * len(vectors) or np.any(vector_numbers < 0):
        raise ValueError("a leaf has no values")
    return vectors[vector_numbers]


def _read_sets(tree: Any) -> dict[int, Array]:
    codes = integers(tree["categories"])
    nodes, starts, sizes = (
        integers(tree[f"categories_{name}"]).tolist() for name in ("nodes", "segments", "sizes")
    )
    if sum(sizes) != len(codes):
        raise ValueError("a tree's category sets do not match its codes")
    if codes.max(initial=0) >= _MAX_CATEGORIES:
        raise ValueError(f"a category code is not below {_MAX_CATEGORIES:,}")
    sets = {}
    for node, start, size in zip(nodes, starts, sizes, strict=True):
        if not 0 <= start <= start + size <= len(codes):
            raise ValueError("a category set is out of range")
        sets[node] = codes[start : start + size]
    return sets


def _read_labels(
    forest: Any, names: Sequence[ColumnName], given: dict[int, Labels]
) -> dict[int, Labels]:
    labels = dict(given)
    for index, stored in enumerate(forest.get("cats", {}).get("enc", [])):
        if index in given:
            continue
        if len(stored.get("offsets", ())) > 1:
            labels[index] = _text_labels(stored, names[index])
        elif len(stored["values"]):
            bits = _UNSIGNED_BITS.get(stored["type"])
            values = integers(stored["values"]).tolist()
            labels[index] = tuple(value % 2**bits if bits else value for value in values)
    return labels


def _text_labels(stored: Any, name: ColumnName) -> Labels:
    """Reads text labels. From pandas, XGBoost spoils all but ASCII, by cutting bytes short."""
    text = integers(stored["values"]).astype(np.uint8).tobytes()
    offsets = integers(stored["offsets"]).tolist()
    if offsets != sorted(offsets) or offsets[0] != 0 or offsets[-1] != len(text):
        raise ValueError(f"the labels of column {name!r} are malformed")
    remedy = (
        "give them in the order of their codes, as ",
        Argument("categories"),
        f"{{{name!r}: [...]}}",
    )
    try:
        labels = tuple(text[start:end].decode() for start, end in pairwise(offsets))
    except UnicodeDecodeError:
        problem = f"XGBoost stored the non-ASCII labels of column {name!r} damaged; "
        raise Refusal(Diagnostic(problem, *remedy)) from None
    if not text.isascii():
        problem = f"column {name!r} has non-ASCII labels, which XGBoost stores damaged"
        warn_user(Diagnostic(f"{problem} if they came from pandas; to be safe, ", *remedy))
    return labels
