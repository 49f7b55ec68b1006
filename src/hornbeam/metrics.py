"""Scores of predictions. Each is `f(y, prediction, weight=None) -> float`, and lower is better."""

import math
from typing import Any

import numpy as np

from hornbeam import _core
from hornbeam._types import Floats
from hornbeam.sums import weighted_mean

__all__ = ["log_loss", "mae", "rmse"]


def rmse(y: Any, prediction: Any, weight: Any = None) -> float:
    """Root mean squared error."""
    errors = _errors(y, prediction)
    # Scaling by a power of two is exact, and keeps the squares from overflow and underflow.
    exponent = math.frexp(np.abs(errors).max())[1]
    scaled = np.ldexp(errors, -exponent)
    return math.ldexp(math.sqrt(weighted_mean(scaled * scaled, _floats(weight))), exponent)


def mae(y: Any, prediction: Any, weight: Any = None) -> float:
    """Mean absolute error."""
    return weighted_mean(np.abs(_errors(y, prediction)), _floats(weight))


def log_loss(y: Any, prediction: Any, weight: Any = None) -> float:
    """Cross-entropy of class numbers, against P(class 1) or one column for each class."""
    probabilities = np.asarray(prediction, np.float64)
    if probabilities.ndim == 1:
        probabilities = np.column_stack([1 - probabilities, probabilities])
    classes = np.asarray(y, np.float64)
    if classes.shape != probabilities.shape[:1]:
        raise ValueError(f"y has shape {classes.shape} but there are {len(probabilities)} rows")
    if not np.isin(classes, np.arange(probabilities.shape[1])).all():
        raise ValueError(f"y must hold class numbers from 0 to {probabilities.shape[1] - 1}")
    of_truth = probabilities[np.arange(len(classes)), classes.astype(np.intp)]
    least = np.finfo(np.float64).eps
    return -weighted_mean(_core.log(np.maximum(of_truth, least)), _floats(weight))


def _errors(y: Any, prediction: Any) -> Floats:
    target, predicted = np.asarray(y, np.float64), np.asarray(prediction, np.float64)
    if target.shape != predicted.shape or target.ndim != 1:
        raise ValueError(
            f"y and the prediction must be equally long vectors, not {target.shape} and "
            f"{predicted.shape}"
        )
    return predicted - target


def _floats(weight: Any) -> Floats | None:
    return None if weight is None else np.asarray(weight, np.float64)
