"""scikit-learn estimators: thin wrappers over `train`."""

import warnings
from inspect import Parameter, Signature
from typing import Any, ClassVar, Self, Unpack

import numpy as np

from hornbeam._core import Link
from hornbeam._types import Array, Floats
from hornbeam.data.row_values import as_numbers, read_column, read_columns
from hornbeam.data.tables.batched import open_for_training
from hornbeam.data.tables.opening import open_table
from hornbeam.data.values import label_array, to_label
from hornbeam.extras import needs_extra
from hornbeam.keywords import Keywords
from hornbeam.losses.base import Task
from hornbeam.metrics import ndcg
from hornbeam.model import Model
from hornbeam.params import PLAIN_VALUES, Params, check_names, documents_parameters
from hornbeam.runtime import thread_count
from hornbeam.training.api import fit_model
from hornbeam.training.inputs import DataArguments
from hornbeam.training.weights import read_groups, read_weights

with needs_extra("sklearn", "the estimators"):
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.exceptions import DataConversionWarning
    from sklearn.utils.validation import check_is_fitted


def _is_column_vector(y: Any) -> bool:
    return tuple(getattr(y, "shape", ()))[1:] == (1,)


class _Estimator(BaseEstimator):  # type: ignore[misc]
    _task: ClassVar[Task]
    n_jobs: int | None

    def __init__(self, **params: Unpack[Keywords]) -> None:
        check_names(params)
        for name in PLAIN_VALUES:
            setattr(self, name, params.get(name))

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Takes a pickle's state, which lacks any parameter that is newer than it."""
        super().__setstate__(dict.fromkeys(PLAIN_VALUES) | state)

    # scikit-learn finds an estimator's parameters in this signature.
    __init__.__signature__ = Signature(  # type: ignore[attr-defined]
        [
            Parameter("self", Parameter.POSITIONAL_OR_KEYWORD),
            *(Parameter(name, Parameter.KEYWORD_ONLY, default=None) for name in PLAIN_VALUES),
        ]
    )

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        offset: Any = None,
        group: Any = None,
        time: Any = None,
        eval_set: Any = None,
        init_model: Any = None,
        callbacks: Any = None,
    ) -> Self:
        """Trains as `hb.train` does, and keeps the result in `model_`."""
        if _is_column_vector(y) and self._task is not Task.REGRESSION:
            message = "A column-vector y was passed when a 1d array was expected; it is read as one"
            warnings.warn(message, DataConversionWarning, stacklevel=2)
        params = Params(**{name: getattr(self, name) for name in PLAIN_VALUES})
        arguments = DataArguments(X, y, sample_weight, offset, group, time)
        self.model_ = fit_model(arguments, params, self._task, eval_set, init_model, callbacks)
        self._note_target(X, y)
        return self

    @classmethod
    def from_model(cls, model: Model) -> Self:
        """Makes a fitted estimator around a trained, loaded or converted `Model`.

        Example:
            >>> HornbeamClassifier.from_model(hb.convert(pipeline)).predict_proba(X)
        """
        if not isinstance(model, Model):
            raise TypeError(
                f"from_model takes a Model, as from hb.load or hb.convert, not "
                f"{type(model).__name__}"
            )
        estimator = cls(**model.given_params)
        estimator.model_ = model
        estimator._note_model(model)
        return estimator

    def predict(self, X: Any, *, offset: Any = None) -> Array:
        return self._fitted().predict(X, offset=offset, n_jobs=self.n_jobs)

    def _note_target(self, X: Any, y: Any) -> None:
        pass

    def _note_model(self, model: Model) -> None:
        if model.classes is not None:
            raise ValueError("this model has classes; use HornbeamClassifier.from_model")

    def _fitted(self) -> Model:
        check_is_fitted(self, "model_")
        return self.model_

    @property
    def n_features_in_(self) -> int:
        return len(self._fitted().columns)

    @property
    def feature_names_in_(self) -> Array:
        names = self._fitted().columns
        if not all(isinstance(name, str) for name in names):
            raise AttributeError("the training table had no column names")
        return np.array(names, dtype=object)

    @property
    def feature_importances_(self) -> Floats:
        """Each column's share of the total gain."""
        gains: Floats = np.array(list(self._fitted().importance().values()))
        return gains / float(gains.sum() or 1)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags


@documents_parameters
class HornbeamRegressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    """A scikit-learn regressor of gradient-boosted trees."""

    _task = Task.REGRESSION

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


@documents_parameters
class HornbeamRanker(_Estimator):
    """A scikit-learn ranker, whose `fit` needs each row's query as `group`. Higher is first."""

    _task = Task.RANKING

    def score(
        self, X: Any, y: Any, sample_weight: Any = None, *, group: Any, offset: Any = None
    ) -> float:
        """Computes the mean NDCG@10 of the queries."""
        table = open_table(X)
        relevance = as_numbers([read_column(table, y, "y")], "y")
        weights = read_weights(table, sample_weight, "sample_weight")
        scores = self.predict(X, offset=offset)
        return ndcg(relevance, scores, weights, group=read_groups(table, group, "group"))


@documents_parameters
class HornbeamClassifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    """A scikit-learn classifier of gradient-boosted trees."""

    _task = Task.CLASSIFICATION

    def _note_target(self, X: Any, y: Any) -> None:
        columns, labels = read_columns(open_for_training(X, [y]), y, "y"), self.model_.classes
        self.classes_ = label_array(labels or range(max(len(columns), 2)))
        self._label_type = getattr(y, "dtype", np.dtype(int)) if labels is None else None
        # A model holds other labels, such as intervals and bytes, as text; these are y's own.
        own = {to_label(value): value for value in columns[0].as_dictionary().in_use()}
        if labels and any(own.get(label, label) != label for label in labels):
            self.classes_ = np.fromiter((own.get(label, label) for label in labels), object)

    def _note_model(self, model: Model) -> None:
        if model.classes is None and model._spec.link.name != "sigmoid":
            raise ValueError("this model has no classes; use HornbeamRegressor.from_model")
        self.classes_ = label_array(model.classes or range(max(model._spec.forest.output_count, 2)))
        self._label_type = np.dtype(int) if model.classes is None else None

    def predict(self, X: Any, *, offset: Any = None) -> Array:
        """Predicts a class for each row, or a 0 or 1 for each label if `y` had several columns."""
        model = self._fitted()
        labels = model.predict_label(X, offset=offset, n_jobs=self.n_jobs)
        if model.classes is None:
            return labels.astype(self._label_type)
        if self.classes_.dtype != object:
            return labels
        numbers = {label: number for number, label in enumerate(model.classes)}
        return self.classes_.take([numbers[label] for label in labels.tolist()])

    def predict_proba(self, X: Any, *, offset: Any = None) -> Floats:
        """Predicts probabilities, with a column for each of `classes_`."""
        model = self._fitted()
        # XGBoost's multi:softmax predicts only the winner's number.
        link = Link("softmax") if model._spec.link.name == "argmax" else model._spec.link
        probabilities = model._predictor.predict(X, offset, link, thread_count(self.n_jobs))
        if probabilities.ndim == 1 and len(self.classes_) == 2:
            return np.column_stack([1 - probabilities, probabilities])
        return probabilities.reshape(-1, len(self.classes_))

    def decision_function(self, X: Any, *, offset: Any = None) -> Floats:
        return self._fitted().predict_margin(X, offset=offset, n_jobs=self.n_jobs)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags
