"""Imports XGBoost's JSON and UBJSON models, and its fitted objects."""

import math
from typing import Any

import numpy as np

from hornbeam._core import Link
from hornbeam._types import Array, Floats
from hornbeam.data.values import Coding
from hornbeam.formats import bounded_json
from hornbeam.formats.importers import ubjson
from hornbeam.formats.importers.builder import SourceModel
from hornbeam.formats.importers.parsing import (
    canonical_labels,
    declared_count,
    derives_from,
    integers,
    names_or_positions,
    require_fitted,
)
from hornbeam.formats.importers.unknown_fields import find_unknown
from hornbeam.formats.importers.xgboost_fields import FIELDS, NEWEST_MAJOR_VERSION
from hornbeam.formats.importers.xgboost_labels import read_labels
from hornbeam.formats.importers.xgboost_trees import float32s, read_tree
from hornbeam.formats.options import Labels, Options, Refusal

_OBJECTIVES = {
    "identity": "reg:squarederror reg:linear reg:squaredlogerror reg:pseudohubererror "
    "reg:absoluteerror reg:quantileerror rank:pairwise rank:ndcg rank:map binary:logitraw",
    "sigmoid": "binary:logistic reg:logistic",
    "step": "binary:hinge",
    "exp": "count:poisson reg:gamma reg:tweedie survival:cox survival:aft",
    "softplus_gaps": "reg:expectileerror",
    "softmax": "multi:softprob",
    "argmax": "multi:softmax",
}
_LINKS = {name: link for link, names in _OBJECTIVES.items() for name in names.split()}
# XGBoost's least difference between numbers.
_EPSILON = np.float32(1e-6)

_Version = tuple[int, ...]


def read_object(fitted: Any, options: Options) -> SourceModel:
    if derives_from(fitted, "xgboost", "Booster"):
        return _read_model(_document_of(fitted), None, options)
    require_fitted(fitted, fitted.__sklearn_is_fitted__())
    estimator = {"missing": fitted.missing, "classes_": getattr(fitted, "classes_", ())}
    return _read_model(_document_of(fitted.get_booster()), estimator, options)


def read_document(document: Any, options: Options) -> SourceModel:
    saved = document["learner"]["attributes"].get("scikit_learn")
    return _read_model(
        document, None if saved is None else bounded_json.parse(saved.encode()), options
    )


def _document_of(booster: Any) -> Any:
    return ubjson.parse(bytes(booster.save_raw("ubj")))


def _read_model(document: Any, estimator: Any, options: Options) -> SourceModel:
    """Reads a model, with its estimator's attributes. Only an estimator stops at the best round."""
    learner, version = document["learner"], tuple(integers(document.get("version", [])).tolist())
    settings, objective = learner["learner_model_param"], learner["objective"]["name"]
    forest, weights = _forest_and_weights(learner["gradient_booster"])
    counts = int(settings["num_class"]), int(settings.get("num_target", 1)), 1
    outputs = declared_count(max(counts), "outputs")
    link, columns = (
        _link(objective, outputs, version),
        declared_count(settings["num_feature"], "columns"),
    )
    names = names_or_positions(learner.get("feature_names", []), columns)
    notes = (estimator or {}) | learner["attributes"]
    bounds = _round_bounds(forest, outputs, notes)
    rounds = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds)).tolist()
    trees = zip(forest["trees"], weights, integers(forest["tree_info"]), rounds, strict=True)
    best = None if estimator is None else learner["attributes"].get("best_iteration")
    labels = read_labels(forest, names, options.labels_by_position(names), version < (3, 4))
    categories = (at for at, kind in enumerate(learner.get("feature_types", [])) if kind == "c")
    missing = (estimator or {}).get("missing") if options.missing is None else options.missing
    scale = "sigmoid" if objective == "binary:logitraw" and () < version < (1, 3, 1) else link
    return SourceModel(
        writer=f"XGBoost {'.'.join(map(str, version[:3]))}".strip(),
        is_newer=version[:1] > (NEWEST_MAJOR_VERSION,),
        unknown_fields=find_unknown(document, FIELDS),
        names=names,
        trees=[read_tree(*each) for each in trees],
        initial_margins=_initial_margins(settings["base_score"], scale, outputs),
        link=Link(link),
        round_count=len(bounds) - 1,
        best_rounds=None if best is None else int(best) + 1,
        labels=labels,
        codings={at: Coding.CODES_ONLY for at in categories if at < columns and at not in labels},
        classes=_classes(objective, outputs, (estimator or {}).get("classes_", ())),
        missing_value=math.nan if missing is None else float(missing),
        arrays_hold_codes=True,
        absent_is_missing=True,
    )


def _link(objective: str, outputs: int, version: _Version) -> str:
    if objective not in _LINKS:
        raise Refusal(f"XGBoost's objective {objective!r} is not supported")
    if objective == "reg:quantileerror" and outputs > 1 and version >= (3, 4):
        return "sort"
    return "identity" if objective == "reg:expectileerror" and outputs == 1 else _LINKS[objective]


def _forest_and_weights(booster: Any) -> tuple[Any, Floats]:
    if booster["name"] not in ("gbtree", "dart"):
        raise Refusal(f"XGBoost's booster {booster['name']!r} is not supported: it has no trees")
    forest = booster.get("gbtree", booster)["model"]
    owner = forest if "weight_drop" in forest else booster  # it moved there in 3.4
    if booster["name"] == "dart" or len(owner.get("weight_drop", ())):
        return forest, float32s(owner["weight_drop"])
    return forest, np.ones(len(forest["trees"]))


def _round_bounds(forest: Any, outputs: int, notes: Any) -> Array:
    tree_count = len(forest["trees"])
    if "iteration_indptr" in forest:
        bounds = integers(forest["iteration_indptr"])
    else:
        bounds = np.arange(0, tree_count + 1, outputs * _parallel_trees(forest, outputs, notes))
    if bounds[0] != 0 or bounds[-1] != tree_count or np.any(bounds[1:] < bounds[:-1]):
        raise ValueError("its rounds do not match its trees")
    return bounds


def _parallel_trees(forest: Any, outputs: int, notes: Any) -> int:
    """Finds how many trees a round has for each output, which no file says before 1.6."""
    if "num_parallel_tree" in forest["gbtree_model_param"]:
        return int(forest["gbtree_model_param"]["num_parallel_tree"])
    if outputs > 1:
        return max(int(integers([*forest["tree_info"], 1]).astype(bool).argmax()), 1)
    if "best_ntree_limit" in notes and "best_iteration" in notes:
        return int(notes["best_ntree_limit"]) // (int(notes["best_iteration"]) + 1)
    return 1


def _initial_margins(base_score: str, link: str, outputs: int) -> Array:
    scores = np.array(base_score.strip("[]").split(","), np.float64).astype(np.float32)
    if len(scores) not in (1, outputs):
        raise ValueError("its base scores do not match its outputs")
    if link == "sigmoid":
        # In float32 like XGBoost, as near 1 the rounding of this quotient shows in the margin.
        scores = np.clip(scores, _EPSILON, np.float32(1) - _EPSILON)
        margins = [-math.log(odds) for odds in (np.float32(1) / scores - np.float32(1)).tolist()]
    elif link == "softplus_gaps":
        gaps = np.maximum(np.diff(np.broadcast_to(scores, outputs)) - _EPSILON, _EPSILON).tolist()
        margins = [float(scores[0]), *(gap + math.log(-math.expm1(-gap)) for gap in gaps)]
    else:
        margins = [math.log(score) if link == "exp" else score for score in scores.tolist()]
    return np.broadcast_to(float32s(margins), outputs)


def _classes(objective: str, outputs: int, estimators_own: Any) -> Labels | None:
    # Several outputs of another objective are several targets, and no one of them wins.
    if len(estimators_own) > 1 and (objective.startswith("multi:") or outputs == 1):
        return canonical_labels(estimators_own)
    if objective.startswith("multi:"):
        return tuple(range(outputs))
    return (0, 1) if objective.startswith("binary:") and outputs == 1 else None
