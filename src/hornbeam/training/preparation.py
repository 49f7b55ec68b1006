"""Fits what comes before any tree: the initial margins and the transforms."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from hornbeam import _core
from hornbeam._types import Floats
from hornbeam.data.matrix import FeatureMatrix
from hornbeam.data.schema import Schema
from hornbeam.data.targets import Targets, by_output
from hornbeam.losses.names import as_objective
from hornbeam.params import PLAIN_VALUES, Params
from hornbeam.training.booster import Booster, Round
from hornbeam.training.constraints import interaction_test, monotone_columns
from hornbeam.training.dataset import Dataset
from hornbeam.training.loop import boost
from hornbeam.training.threads import share_threads
from hornbeam.training.training_set import TrainingSet
from hornbeam.transforms.base import FitContext, Fitted
from hornbeam.transforms.derivatives import InitialDerivatives
from hornbeam.transforms.pilot import Pilot
from hornbeam.transforms.registry import transform_classes, transforms_of


def prepare(data: Dataset, members: Sequence[Params], threads: int) -> TrainingSet:
    """Fits the initial margins, and the transforms that any of the members asks for.

    A model that is continued keeps its own.
    """
    kinds = tuple(kind for member in members for kind in member["derived_features"])
    params = replace(members[0], derived_features=kinds)
    initial = _initial_margins(data, params)
    if data.init_model:
        kept = transforms_of(data.schema)
        fitted = [Fitted([each], None, each.encoded_columns) for each in kept]
    else:
        context = _fit_context(data, initial, params, threads)
        fitted = [kind.fit(context) for kind in transform_classes().values()]
    return TrainingSet(data, initial, fitted, threads)


def _initial_margins(data: Dataset, params: Params) -> Floats:
    given = 0.0 if data.init_model else params.initial_margin
    margins = np.ravel(data.best_constants() if given is None else given)
    if len(margins) not in (1, data.outputs) or not np.isfinite(margins).all():
        source = "the loss's best constant" if given is None else "initial_margin"
        raise ValueError(f"{source} must be one finite number or {data.outputs}: {margins}")
    return np.resize(margins, data.outputs).astype(np.float64)


def _fit_context(data: Dataset, initial: Floats, params: Params, threads: int) -> FitContext:
    rows, monotone = (data.schema, data.features, data.targets), monotone_columns(data, params)

    @cache
    def derivatives() -> InitialDerivatives:
        loss, margins = data.loss, data.margins_at(initial)
        uses_line_search = loss._needs_line_search(data.targets, margins, params["method"])
        gradients, hessians = loss._derivatives(data.targets, data.outputs, threads)(margins)
        return InitialDerivatives(data.targets, gradients, None if uses_line_search else hessians)

    @cache
    def pilot() -> Pilot:
        return Pilot(*rows, derivatives(), monotone, partial(_train_pilot, threads))

    may_interact = interaction_test(data.schema, params)
    return FitContext(*rows, params, derivatives, pilot, monotone, may_interact, threads)


def _train_pilot(
    threads: int,
    schema: Schema,
    features: FeatureMatrix,
    targets: Targets,
    settings: Mapping[str, Any],
) -> _core.Forest:
    """Boosts squared error from margins of 0, with no transforms."""
    params = Params(**{**PLAIN_VALUES, **settings, "n_jobs": threads})
    outputs = len(by_output(targets.y))
    loss = as_objective("squared_error")._fitted_to(targets)
    data = Dataset(schema, features, targets, None, loss, _core.Link(), outputs)
    training = TrainingSet(data, np.zeros(outputs), [], threads)
    booster = Booster(training, [], params, share_threads(data, params), 1)
    rounds: list[Round] = []

    def after_round(_: int) -> list[Booster]:
        rounds.append(booster.latest_trees)
        return [booster]

    boost([booster], range(params["n_estimators"]), after_round)
    start = _core.constant_forest(schema.feature_count, booster.initial_margins.tolist(), outputs)
    return _core.extend_forest(start, rounds)
