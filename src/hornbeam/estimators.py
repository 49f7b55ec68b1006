"""scikit-learn estimators: thin wrappers over `train`."""

import warnings
from inspect import Parameter, Signature
from typing import Any, ClassVar, Self

import numpy as np

try:
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.exceptions import DataConversionWarning
    from sklearn.utils.validation import check_is_fitted
except ImportError as error:
    raise ImportError(
        "hornbeam's estimators need scikit-learn: in hornbeam's folder, run "
        'pip install ".[sklearn]"'
    ) from error

from hornbeam._types import Array, Floats
from hornbeam.data.table import open_table
from hornbeam.data.values import label_array, to_label
from hornbeam.model import Model
from hornbeam.params import PLAIN_VALUES, Params, check_names
from hornbeam.training.api import fit_model
from hornbeam.training.dataset import DataArguments
from hornbeam.training.targets import Task, is_column_name, read_argument, read_given


def _is_column_vector(y: Any) -> bool:
    return tuple(getattr(y, "shape", ()))[1:] == (1,)


class _Estimator(BaseEstimator):  # type: ignore[misc]
    _task: ClassVar[Task]
    n_jobs: int | None

    def __init__(self, **params: Any) -> None:
        check_names(params)
        for name in PLAIN_VALUES:
            setattr(self, name, params.get(name))

    # scikit-learn finds an estimator's parameters in this signature.
    __init__.__signature__ = Signature(  # type: ignore[attr-defined]
        [
            Parameter("self", Parameter.POSITIONAL_OR_KEYWORD),
            *(Parameter(name, Parameter.KEYWORD_ONLY, default=None) for name in PLAIN_VALUES),
        ]
    )

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, eval_set: Any = None) -> Self:
        """Trains as `hb.train` does, and keeps the result in `model_`."""
        if _is_column_vector(y):
            message = "A column-vector y was passed when a 1d array was expected; it is read as one"
            warnings.warn(message, DataConversionWarning, stacklevel=2)
        params = Params(**{name: getattr(self, name) for name in PLAIN_VALUES})
        self.model_ = fit_model(DataArguments(X, y, sample_weight), eval_set, params, self._task)
        return self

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
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags


class HornbeamRegressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    """Gradient-boosted regression. It takes the parameters of `hb.train`."""

    _task = Task.REGRESSION

    def predict(self, X: Any) -> Floats:
        return self._fitted().predict(X, n_jobs=self.n_jobs)


class HornbeamClassifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    """Gradient-boosted classification. It takes the parameters of `hb.train`."""

    _task = Task.CLASSIFICATION

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, eval_set: Any = None) -> Self:
        """Trains as `hb.train` does, and keeps the result in `model_`."""
        super().fit(X, y, sample_weight, eval_set=eval_set)
        labels = self.model_.classes or []
        self.classes_ = label_array(labels)
        # A model holds other labels, such as intervals and bytes, as text; these are y's own.
        target = read_argument(open_table(X), y, "y") if is_column_name(y) else read_given(y, "y")
        own = {to_label(value): value for value in target.as_coded().in_use()}
        if any(own.get(label, label) != label for label in labels):
            self.classes_ = np.fromiter((own[label] for label in labels), object)
        return self

    def predict(self, X: Any) -> Array:
        winners = self._fitted()._class_numbers(X, self.n_jobs)
        labels: Array = self.classes_[winners]
        return labels

    def predict_proba(self, X: Any) -> Floats:
        """One column for each of `classes_`."""
        probabilities = self._fitted().predict(X, n_jobs=self.n_jobs)
        if len(self.classes_) == 2:
            return np.column_stack([1 - probabilities, probabilities])
        return probabilities.reshape(-1, len(self.classes_))

    def decision_function(self, X: Any) -> Floats:
        return self._fitted().predict_margin(X, n_jobs=self.n_jobs)
