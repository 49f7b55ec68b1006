"""Makes scikit-learn's metrics and scorers into scores of margins.

It is imported only once a caller has passed one of them.
"""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import UndefinedMetricWarning

from hornbeam._types import Array, Floats
from hornbeam.data.targets import by_row, read_only
from hornbeam.data.values import label_array
from hornbeam.metric_names import is_from_sklearn, parameters_of, unwrapped
from hornbeam.params import name_of_code
from hornbeam.training.dataset import Dataset

_Score = Callable[[Floats], float]


def bind(given: Any, data: Dataset) -> tuple[_Score, bool]:
    """Binds a metric or a scorer to rows, and tells whether higher is better."""
    is_scorer = hasattr(given, "_score_func")
    score, rises = (_bind_scorer if is_scorer else _bind_function)(given, data)

    def quietly(margins: Floats) -> float:
        with warnings.catch_warnings():
            # The first rounds often predict only the commonest class.
            warnings.simplefilter("ignore", UndefinedMetricWarning)
            try:
                return float(score(margins))
            except ValueError as error:
                problem = f"{name_of_code(given)} cannot score the {data.rows:,} held-out rows"
                raise ValueError(f"{problem}: {error}") from error

    return quietly, rises


def _rises(function: Any) -> bool | None:
    """Tells a metric's direction from scikit-learn's rule for names; None for what is no metric."""
    name, first = name_of_code(function), next(iter(parameters_of(function)), "")
    if first not in ("y_true", "y1", "labels_true"):
        return None
    if name.endswith(("_score", "_corrcoef")):
        return True
    return False if name.endswith(("_loss", "_error", "_deviance")) else None


def _weights_for(function: Any, data: Dataset) -> dict[str, Floats]:
    weights = data.targets.weight
    if weights is None or "sample_weight" not in parameters_of(function):
        return {}
    return {"sample_weight": read_only(weights)}


def _predictions(data: Dataset, margins: Floats) -> Floats:
    predictions = data.link.apply(margins.T).T
    return by_row(predictions[:1] if data.link_traits.gives_mean_and_std else predictions)


def _winners(data: Dataset, margins: Floats) -> Array:
    """Finds the number of each row's likeliest class, or 0 or 1 for each label."""
    chances = _predictions(data, margins)
    return chances.argmax(axis=1) if chances.ndim > data.targets.y.ndim else 1 * (chances > 0.5)


def _classifies(data: Dataset) -> bool:
    return data.classes is not None or data.link_traits.gives_label_probabilities


def _bind_function(given: Any, data: Dataset) -> tuple[_Score, bool]:
    function, chosen = unwrapped(given)
    name, rises = name_of_code(function), _rises(function)
    if rises is None:
        raise ValueError(f"metric must give one score of y and a prediction, which {name} does not")
    wants, options = _wanted_input(function), _weights_for(function, data)
    if wants == "labels" and not _classifies(data):
        raise ValueError(f"the metric {name} compares classes, but y is read as numbers")
    if _classifies(data):
        options |= _class_options(function, chosen, data, wants)
    y, is_reversed = read_only(data.targets.y), options.get("pos_label") == 0

    def score(margins: Floats) -> Any:
        if wants == "labels":
            return given(y, _winners(data, margins), **options)
        guess = by_row(margins) if wants == "margins" else _predictions(data, margins)
        return given(y, 1 - guess if is_reversed else guess, **options)

    return score, rises or hasattr(given, "higher_is_better")


def _wanted_input(function: Any) -> str:
    """Tells what a metric compares with y: "labels", "margins" or "predictions"."""
    second = list(parameters_of(function))[1]
    if second == "pred_decision":
        return "margins"
    is_about_classes = function.__module__.endswith(("._classification", "._supervised"))
    # Older releases call the probabilities of the log loss y_pred too.
    takes_chances = second.startswith("y_prob") or "log_loss" in function.__name__
    return "labels" if is_about_classes and not takes_chances else "predictions"


def _class_options(
    function: Any, chosen: dict[str, Any], data: Dataset, wants: str
) -> dict[str, Any]:
    """Turns the classes that the caller names into numbers, and fills in what many classes need."""
    numbers = {label: number for number, label in enumerate(data.classes or ())}
    usual: dict[str, Any] = {}
    if data.outputs > 1:
        usual |= {"average": "macro", "multi_class": "ovr"}
    if wants != "labels" and len(numbers) > 1:  # the held-out rows may lack a class
        usual["labels"] = list(numbers.values())
    if wants == "labels" and len(numbers) == 2 and chosen.get("average", "binary") == "binary":
        usual["pos_label"] = numbers.get(1, 1)  # scikit-learn's is the label 1, or else an error
    options = {key: usual[key] for key in usual.keys() & parameters_of(function) - chosen.keys()}
    if chosen.get("pos_label") is not None:
        options["pos_label"] = numbers.get(chosen["pos_label"], chosen["pos_label"])
    if (labels := chosen.get("labels")) is not None and numbers.keys() >= set(labels):
        options["labels"] = [numbers[label] for label in labels]
    return options


def _bind_scorer(scorer: Any, data: Dataset) -> tuple[_Score, bool]:
    function, y = unwrapped(scorer._score_func)[0], read_only(data.targets.y)
    if is_from_sklearn(function) and (rises := _rises(function)) == (scorer._sign < 0):
        raise ValueError(
            f"the scorer of {function.__name__} would stop at the worst round; "
            f"give make_scorer greater_is_better={rises}"
        )
    estimator = _Classifier(data) if _classifies(data) else _Regressor(data)
    truth = estimator.classes_.take(y.astype(np.intp)) if data.classes else y
    return partial(scorer, estimator, y_true=truth, **_weights_for(function, data)), True


# A scorer calls an estimator. These two stand in for the model, and get its margins as X.
class _Regressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    def __init__(self, data: Dataset) -> None:
        self.data = data

    def predict(self, margins: Floats) -> Floats:
        return _predictions(self.data, margins)


class _Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    def __init__(self, data: Dataset) -> None:
        self.data = data
        self.classes_ = label_array(data.classes or range(max(data.outputs, 2)))

    def predict(self, margins: Floats) -> Array:
        return self.classes_.take(_winners(self.data, margins))

    def predict_proba(self, margins: Floats) -> Floats:
        chances = _predictions(self.data, margins)
        return np.column_stack([1 - chances, chances]) if chances.ndim == 1 else chances

    def decision_function(self, margins: Floats) -> Floats:
        return by_row(margins)
