"""Fills in the parameters that were not given, and decides which runs to make."""

import math
from dataclasses import replace
from typing import Any

from hornbeam.params import PLAIN_VALUES, Params
from hornbeam.parts import ModelParts
from hornbeam.training.boosting import boost
from hornbeam.training.callbacks import Callback
from hornbeam.training.dataset import Dataset
from hornbeam.training.progress import Progress
from hornbeam.training.splitting import Shuffle, hold_out

_VALIDATION_FRACTION = 0.15
# Fewer held-out rows than this leaves say nothing about when to stop.
_LEAST_ROWS_TO_STOP = 40
_MOST_ROUNDS, _PATIENCE, _PROBE_RATE = 1000, 30, 0.1


def run_preset(
    data: Dataset,
    validation: Dataset | None,
    given: Params,
    callbacks: list[Callback],
    progress: Progress,
) -> ModelParts:
    if given.preset == "plain":
        return _run_once(data, validation, _resolve(given, PLAIN_VALUES), callbacks, progress)
    params = _resolve(given, PLAIN_VALUES | _automatic_values(data, validation, given))
    is_free = validation is None and given.n_estimators is None and given.learning_rate is None
    if not (is_free and params.early_stopping_rounds):
        return _run_once(data, validation, params, callbacks, progress)
    probe = _run_once(data, None, params, [], progress)
    refit = _run_once(
        data,
        None,
        _refit_params(params, probe.forest.round_count - probe.inherited_rounds),
        callbacks,
        progress,
    )
    return replace(refit, history=probe.history)


def _resolve(given: Params, preset: dict[str, Any]) -> Params:
    values = dict(preset)
    if given.max_depth is not None or given.max_leaves is not None:
        values |= {"max_depth": 0, "max_leaves": 0}
    if given.method == "gradient":
        values |= {"reg_lambda": 0.0, "reg_alpha": 0.0, "reg_gamma": 0.0}
    return Params(**values | {name: value for name, value in given.items() if value is not None})


def _automatic_values(data: Dataset, validation: Dataset | None, given: Params) -> dict[str, Any]:
    mean_weight = data.total_weight / data.rows
    can_stop = validation is not None or data.rows >= _LEAST_ROWS_TO_STOP
    if data.classes is not None and validation is None:
        can_stop &= data.rows >= 2 * len(data.classes)
    if data.targets.group is not None and validation is None:
        can_stop &= bool(Shuffle(data, 0).held_out(_VALIDATION_FRACTION).any())
    stops = given.early_stopping_rounds
    if stops is None:
        stops = _PATIENCE if can_stop and given.n_estimators is None else 0
    rounds = given.n_estimators or (_MOST_ROUNDS if stops else 100)
    return {
        "preset": "auto",
        "n_estimators": rounds,
        "learning_rate": _PROBE_RATE if stops else min(0.3, 1 / math.sqrt(rounds)),
        "early_stopping_rounds": stops,
        "max_depth": 0,
        "max_leaves": min(max(round(math.sqrt(data.rows) / 3), 8), 128),
        "min_samples_leaf": min(max(data.rows // 50, 1), 10),
        # Never 1, or a column of ids would be learnt by heart.
        "min_samples_category": min(max(data.rows // 500, min(data.rows // 20, 5), 2), 100),
        "min_child_weight": 1e-3 * mean_weight,
        "reg_lambda": mean_weight,
        "colsample": 0.5 if len(data.schema.columns) > 4 else 1.0,
    }


def _refit_params(params: Params, best_rounds: int) -> Params:
    """Smaller steps over a little more distance, since the refit sees more rows."""
    rounds = min(max(2 * best_rounds, 100), _MOST_ROUNDS)
    return replace(
        params,
        n_estimators=rounds,
        learning_rate=params["learning_rate"] * 1.15 * best_rounds / rounds,
        early_stopping_rounds=0,
        validation_fraction=None,
    )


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
    if params.early_stopping_rounds:
        progress.begin("finding when to stop", None)
    else:
        progress.begin("training", params.n_estimators)
    return boost(data, validation, params, [progress.advance, *callbacks])
