"""Scores a model beside a constant guess, for the report and the command line."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from hornbeam._types import Floats
from hornbeam.data.targets import Targets
from hornbeam.losses import LambdaRank, LogLoss, SquaredError
from hornbeam.losses.kernel_loss import KernelLoss
from hornbeam.losses.names import saved_loss
from hornbeam.metric_names import parse_metric, with_options
from hornbeam.spec.model_spec import ModelSpec
from hornbeam.training.api import train

# By metric, the score of the "model" and that of the "constant".
Scores: TypeAlias = dict[str, dict[str, float]]
# The metrics of labels, each with the threshold that gives a constant share its best label.
_CONSTANT_THRESHOLDS = {"accuracy": 0.5, "f1": 0.0}


def loss_of(spec: ModelSpec, has_groups: bool = False) -> KernelLoss:
    """Gives a model's loss. If it is imported or the user's own, the link stands for it."""
    if loss := saved_loss(spec.params.loss):
        return loss
    if spec.has_labels:
        return LogLoss()
    may_rank = spec.params.loss is None or spec.custom_loss_is_off_scale
    is_score = spec.link.name == "identity" and not spec.output_labels
    return LambdaRank() if has_groups and may_rank and is_score else SquaredError()


def compare(
    spec: ModelSpec,
    loss: KernelLoss,
    predictions: Floats,
    test: Targets,
    known: Targets,
    names: Sequence[str] = (),
) -> Scores:
    """Scores the predictions for the `test` rows, and the best constant for the `known` rows."""
    if spec.classes and are_probabilities(predictions):
        predictions = predictions.clip(0, 1)
    constant = _constant_guess(spec, loss, known, test)

    def measure(name: str, guess: Floats, threshold: float) -> float:
        if spec.has_threshold and name in _CONSTANT_THRESHOLDS:
            guess = (guess > threshold).astype(np.float64)
        return with_options(parse_metric(name), loss, test.group)(test.y, guess, test.weight)

    return {
        name: {
            "model": measure(name, predictions, spec.decision_threshold),
            "constant": measure(name, constant, _CONSTANT_THRESHOLDS.get(name, 0)),
        }
        for name in names or usual_metrics(spec, loss, test)
    }


def are_probabilities(predictions: Floats) -> bool:
    """Whether all lie from 0 to 1, but for the rounding in the mean of an imported forest."""
    return bool((np.abs(predictions - 0.5) < 0.5 + 1e-9).all())


def usual_metrics(spec: ModelSpec, loss: KernelLoss, test: Targets) -> list[str]:
    first = loss._default_metric or loss.name
    if spec.classes:
        y = test.y if test.weight is None else test.y[test.weight > 0]
        return [first, "accuracy", *(["auc"] if np.ptp(y) else [])]
    return list(dict.fromkeys([first, *loss._other_metrics]))


def _constant_guess(spec: ModelSpec, loss: KernelLoss, known: Targets, test: Targets) -> Floats:
    if spec.classes:  # by hand, since the known rows may lack a class
        totals = np.bincount(known.y.astype(np.intp), known.weight, len(spec.classes))
        shares = np.tile(totals / totals.sum(), (len(test.y), 1))
        return shares[:, -1] if spec.forest.output_count == 1 else shares
    constant = train(
        np.zeros((len(known.y), 1)),
        known.y,
        sample_weight=known.weight,
        offset=known.offset,
        group=known.group,
        loss=loss,
        preset="plain",
        n_estimators=0,
    )
    return constant.predict(np.zeros((len(test.y), 1)), offset=test.offset)
