"""Fills in the parameters that were not given, and decides how to train.

A *member* is one set of tree parameters that the default preset tries; see `search`.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from hornbeam.data.inference import id_columns
from hornbeam.model import Model
from hornbeam.params import PLAIN_VALUES, Params, only_given
from hornbeam.runtime import thread_count
from hornbeam.spec.label_pruning import without_unused_labels
from hornbeam.training.booster import trees_a_round
from hornbeam.training.dataset import Dataset
from hornbeam.training.options import FitOptions
from hornbeam.training.search import blends_members, search_and_refit
from hornbeam.training.single_run import train_single

_PATIENCE = 30
# A table with fewer rows than this cannot spare enough of them for early stopping.
_LEAST_ROWS_TO_HOLD_OUT = 40
# Above this many rows times outputs, there is no time to try a second member.
_MOST_CELLS_FOR_TWO_MEMBERS = 2_000_000

_Values = dict[str, Any]


def drop_unused_labels(model: Model, data: Dataset) -> Model:
    """Drops the ids and free text that a model has no use for. Its codes are then not `data`'s."""
    ids = [] if data.init_model else id_columns(data.schema, data.features, data.targets.comm)
    spec = without_unused_labels(model._spec, ids)
    return model if spec is model._spec else Model(spec)


def run_preset(data: Dataset, validation: Dataset | None, options: FitOptions) -> Model:
    """Trains one booster, or runs the default preset's search and refit.

    The search is for `preset="auto"` with no `eval_set`, `n_estimators` or `learning_rate`, and
    with early stopping on. Every other fit is a single run, like `xgb.train`.
    """
    given = options.params
    if given.preset == "plain":
        return train_single(data, validation, _resolve(given, PLAIN_VALUES), options)
    shared = PLAIN_VALUES | _schedule(data, validation, given) | _regularisers(data, given)
    may_search = validation is None and given.n_estimators is None and given.learning_rate is None
    if not (may_search and shared["early_stopping_rounds"]):
        return train_single(
            data, validation, _resolve(given, shared | _unblended_member(data)), options
        )
    members = [_resolve(given, shared | member) for member in _members(data)]
    seeds = ((member["random_state"] + number) % 2**64 for number, member in enumerate(members))
    members = [replace(each, random_state=seed) for each, seed in zip(members, seeds, strict=True)]
    return search_and_refit(data, members, options)


def _resolve(given: Params, preset: _Values) -> Params:
    """Lays the given parameters over a preset's."""
    values = dict(preset)
    if given.max_depth is not None or given.max_leaves is not None:
        values |= {"max_depth": 0, "max_leaves": 0}
    if given.method == "gradient":
        values |= {"reg_lambda": 0.0, "reg_alpha": 0.0, "reg_gamma": 0.0}
    return Params(**values | only_given(given))


def _max_leaves(data: Dataset) -> int:
    return min(max(round(math.sqrt(data.rows) / 3), 8), 128)


def _unblended_member(data: Dataset) -> _Values:
    """Chooses the tree parameters for a booster that is not blended with others."""
    stride = 16 if data.rows < 10_000 else 1
    noise = {"split_noise": 0.5, "colsample": 0.6, "subsample": 0.9}
    return {"leaf_smoothing": 20, "threshold_stride": stride, **noise}


def _members(data: Dataset) -> list[_Values]:
    """Chooses the sets of tree parameters that the search tries."""
    # Three unlike learners, as a blend gains from errors that differ: large best-first trees,
    # CatBoost's symmetric trees, and trees with nearly random thresholds, like extra-trees.
    greedy: _Values = {"max_leaves": 2 * _max_leaves(data), "max_depth": 8, "leaf_smoothing": 20}
    greedy |= {"subsample": 0.9, "split_noise": 0.8}
    # Splits on sets of labels find what a target encoding cannot show. One such member is enough.
    encoded_only: _Values = {"category_splits": "statistics"}
    random = encoded_only | {"leaf_smoothing": 2, "threshold_stride": 256, "colsample": 0.7}
    symmetric = encoded_only | {
        "symmetric": True,
        "max_leaves": 0,
        "max_depth": 6,
        "leaf_smoothing": 5,
    }
    symmetric |= {"threshold_stride": 16, "split_noise": 0.5}
    if blends_members(data):
        return [greedy, symmetric, random]
    # Without a blend, the best member wins. With many classes, either may be a tenth better.
    has_many_classes = (
        len(data.classes or ()) > 2 and data.rows * data.outputs <= _MOST_CELLS_FOR_TWO_MEMBERS
    )
    return [_unblended_member(data), random] if has_many_classes else [_unblended_member(data)]


def _schedule(data: Dataset, validation: Dataset | None, given: Params) -> _Values:
    """Chooses the rounds, the learning rate and the patience of early stopping."""
    patience = given.early_stopping_rounds
    if patience is None:
        can_stop = validation is not None or _can_hold_out(data)
        patience = _PATIENCE if can_stop and given.n_estimators is None else 0
    # A large table gets fewer and longer steps, to keep the wait reasonable.
    trees = trees_a_round(data, given)
    most_rounds = 1000 if trees == 1 else 400
    most_rounds = min(most_rounds, max(round(1e6 / math.sqrt(data.rows * trees)), 200))
    rounds = given.n_estimators or (most_rounds if patience else 100)
    rate = max(0.1, 40 / most_rounds) if patience else min(0.3, 1 / math.sqrt(rounds))
    return {"n_estimators": rounds, "learning_rate": rate, "early_stopping_rounds": patience}


def _can_hold_out(data: Dataset) -> bool:
    """Whether there are enough rows, or groups, to hold some out for early stopping."""
    units = data.rows if data.targets.group is None else len(np.unique(data.targets.group))
    return data.rows >= _LEAST_ROWS_TO_HOLD_OUT and units >= max(4, 2 * len(data.classes or ()))


def _regularisers(data: Dataset, given: Params) -> _Values:
    """Chooses the size limits and the penalties that all the members share."""
    unit = _typical_hessian(data, given)
    return {
        "preset": "auto",
        "category_splits": "both",
        "derived_features": ("calendar",),
        "max_depth": 0,
        "max_leaves": _max_leaves(data),
        "min_samples_leaf": 2 if data.rows >= _LEAST_ROWS_TO_HOLD_OUT else 1,
        # Never 1, or a column of ids would be learnt by heart.
        "min_samples_category": min(max(data.rows // 500, min(data.rows // 20, 10), 2), 100),
        "min_child_weight": 1e-3 * unit,
        "reg_lambda": 0.1 * unit,
        "max_step": 0.0 if data.link.name in ("identity", "sort") else 4.0,
    }


def _typical_hessian(data: Dataset, given: Params) -> float:
    """Estimates a row's typical hessian, which under the exp link follows the target's scale."""
    mean_weight = data.targets.total_weight / data.rows
    if data.link.name != "exp" or given.method == "gradient":
        return mean_weight
    derivatives = data.loss._derivatives(data.targets, data.outputs, thread_count(given.n_jobs))
    if (hessians := derivatives(data.margins_at(data.best_constants()))[1]) is None:
        return mean_weight
    typical = min(data.targets.total(row) for row in hessians) / data.rows
    return typical if 0 < typical < math.inf else mean_weight
