"""Fills in the parameters that were not given, and decides which runs to make."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from hornbeam.params import PLAIN_VALUES, Params
from hornbeam.parts import ModelParts
from hornbeam.runtime import thread_count
from hornbeam.training.boosting import boost
from hornbeam.training.callbacks import Callback
from hornbeam.training.dataset import Dataset
from hornbeam.training.objective import make_objective
from hornbeam.training.progress import Progress
from hornbeam.training.recipe import blends_members, fit_blend
from hornbeam.training.splitting import hold_out

_VALIDATION_FRACTION, _PATIENCE = 0.15, 30
# Fewer held-out rows than this leaves say nothing about when to stop.
_LEAST_ROWS_TO_STOP = 40
# Above this many rows times outputs, there is no time to probe a second kind of tree.
_MOST_CELLS_TO_RACE = 2_000_000

_Values = dict[str, Any]


def run_preset(
    data: Dataset,
    validation: Dataset | None,
    given: Params,
    callbacks: list[Callback],
    progress: Progress,
) -> ModelParts:
    if given.preset == "plain":
        return _run_once(data, validation, _resolve(given, PLAIN_VALUES), callbacks, progress)
    shared = PLAIN_VALUES | _schedule(data, validation, given) | _regularisers(data, given)
    is_free = validation is None and given.n_estimators is None and given.learning_rate is None
    if not (is_free and shared["early_stopping_rounds"]):
        params = _resolve(given, shared | _general(data))
        return _run_once(data, validation, params, callbacks, progress)
    members = [_resolve(given, shared | kind) for kind in _kinds_of_tree(data)]
    seeds = ((member["random_state"] + number) % 2**64 for number, member in enumerate(members))
    members = [replace(each, random_state=seed) for each, seed in zip(members, seeds, strict=True)]
    return fit_blend(data, members, callbacks, progress)


def _resolve(given: Params, preset: _Values) -> Params:
    values = dict(preset)
    if given.max_depth is not None or given.max_leaves is not None:
        values |= {"max_depth": 0, "max_leaves": 0}
    if given.method == "gradient":
        values |= {"reg_lambda": 0.0, "reg_alpha": 0.0, "reg_gamma": 0.0}
    return Params(**values | {name: value for name, value in given.items() if value is not None})


def _leaves(data: Dataset) -> int:
    return min(max(round(math.sqrt(data.rows) / 3), 8), 128)


def _general(data: Dataset) -> _Values:
    """The kind of tree that does best without others."""
    stride = 16 if data.rows < 10_000 else 1
    noise = {"split_noise": 0.5, "colsample": 0.6, "subsample": 0.9}
    return {"leaf_smoothing": 20, "threshold_stride": stride, **noise}


def _kinds_of_tree(data: Dataset) -> list[_Values]:
    greedy: _Values = {"max_leaves": 2 * _leaves(data), "max_depth": 8, "leaf_smoothing": 20}
    greedy |= {"subsample": 0.9, "split_noise": 0.8}
    # Sets find what a label's mean cannot show. One member with them is enough.
    coarse: _Values = {"category_splits": "statistics"}
    random = coarse | {"leaf_smoothing": 2, "threshold_stride": 256, "colsample": 0.7}
    symmetric = coarse | {"symmetric": True, "max_leaves": 0, "max_depth": 6, "leaf_smoothing": 5}
    symmetric |= {"threshold_stride": 16, "split_noise": 0.5}
    if blends_members(data):
        return [greedy, symmetric, random]
    # Between many classes, either may beat the other by a tenth.
    has_many_classes = (
        len(data.classes or ()) > 2 and data.rows * data.outputs <= _MOST_CELLS_TO_RACE
    )
    return [_general(data), random] if has_many_classes else [_general(data)]


def _schedule(data: Dataset, validation: Dataset | None, given: Params) -> _Values:
    patience = given.early_stopping_rounds
    if patience is None:
        can_stop = validation is not None or _can_hold_out(data)
        patience = _PATIENCE if can_stop and given.n_estimators is None else 0
    # A large table gets fewer and longer steps, to keep the wait reasonable.
    most = 1000 if data.outputs == 1 else 400
    most = min(most, max(round(1e6 / math.sqrt(data.rows * data.outputs)), 200))
    rounds = given.n_estimators or (most if patience else 100)
    rate = max(0.1, 40 / most) if patience else min(0.3, 1 / math.sqrt(rounds))
    return {"n_estimators": rounds, "learning_rate": rate, "early_stopping_rounds": patience}


def _can_hold_out(data: Dataset) -> bool:
    units = data.rows if data.targets.group is None else len(np.unique(data.targets.group))
    return data.rows >= _LEAST_ROWS_TO_STOP and units >= max(4, 2 * len(data.classes or ()))


def _regularisers(data: Dataset, given: Params) -> _Values:
    unit = _hessian_of_a_row(data, given)
    return {
        "preset": "auto",
        "category_splits": "both",
        "max_depth": 0,
        "max_leaves": _leaves(data),
        "min_samples_leaf": 2 if data.rows >= _LEAST_ROWS_TO_STOP else 1,
        # Never 1, or a column of ids would be learnt by heart.
        "min_samples_category": min(max(data.rows // 500, min(data.rows // 20, 10), 2), 100),
        "min_child_weight": 1e-3 * unit,
        "reg_lambda": 0.1 * unit,
        "max_step": 0.0 if data.link.name in ("identity", "sort") else 4.0,
    }


def _hessian_of_a_row(data: Dataset, given: Params) -> float:
    """Its typical size, which under the exp link follows the scale of the target."""
    mean_weight = data.total_weight / data.rows
    if data.link.name != "exp" or given.method == "gradient":
        return mean_weight
    objective = make_objective(data, "newton", thread_count(given.n_jobs))
    hessians = objective.gradients(data.margins_at(np.ravel(objective.best_constants())))[1]
    assert hessians is not None
    typical = min(data.targets.total(row) for row in hessians) / data.rows
    return typical if 0 < typical < math.inf else mean_weight


def _run_once(
    data: Dataset,
    validation: Dataset | None,
    params: Params,
    callbacks: list[Callback],
    progress: Progress,
) -> ModelParts:
    if validation is None and (params.early_stopping_rounds or params.validation_fraction):
        params = replace(
            params, validation_fraction=params.validation_fraction or _VALIDATION_FRACTION
        )
        data, validation = hold_out(data, params["validation_fraction"], params["random_state"])
    progress.begin("training", None if params.early_stopping_rounds else params.n_estimators)
    return boost(data, validation, params, [lambda _: progress.advance(), *callbacks])
