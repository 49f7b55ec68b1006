"""scikit-learn estimators: thin wrappers over `train`."""

import warnings
from inspect import Parameter, Signature
from typing import Any, ClassVar, Never, Self, Unpack

import numpy as np

from hornbeam._core import Link
from hornbeam._types import Array, Floats
from hornbeam.data.row_values import as_numbers, read_column
from hornbeam.data.tables.opening import open_table
from hornbeam.data.values import label_array
from hornbeam.explanation import Explanation
from hornbeam.extras import needs_extra
from hornbeam.history import by_set
from hornbeam.keywords import Keywords
from hornbeam.losses.base import Task
from hornbeam.metrics import ndcg
from hornbeam.model import Model
from hornbeam.params import PLAIN_VALUES, Params, check_names, documents_parameters
from hornbeam.runtime import thread_count
from hornbeam.training.api import fit_model
from hornbeam.training.class_types import as_type, own_labels, type_of_target
from hornbeam.training.groups import read_groups
from hornbeam.training.inputs import DataArguments
from hornbeam.training.weights import read_weights

with needs_extra("sklearn", "the estimators"):
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.exceptions import DataConversionWarning
    from sklearn.metrics import accuracy_score, r2_score
    from sklearn.utils.validation import check_is_fitted


def _is_column_vector(y: Any) -> bool:
    return tuple(getattr(y, "shape", ()))[1:] == (1,)


def _seed(random_state: Any) -> Any:
    """Draws a seed from one of NumPy's generators, which moves it on, as scikit-learn does."""
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return int.from_bytes(random_state.bytes(8), "little")
    return random_state


class _Estimator(BaseEstimator):  # type: ignore[misc]
    _task: ClassVar[Task]
    n_jobs: int | None

    def __init__(self, **params: Unpack[Keywords]) -> None:
        check_names(params, "constructor")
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

    def set_params(self, **params: Any) -> Self:
        """Sets parameters, as in scikit-learn. An error translates another library's names."""
        try:
            check_names({name: x for name, x in params.items() if "__" not in name}, "constructor")
        except TypeError as error:
            raise ValueError(f"Invalid parameter for {type(self).__name__}: {error}") from None
        super().set_params(**params)
        return self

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
        **unknown: Never,
    ) -> Self:
        """Trains as `hb.train` does, and keeps the result in `model_`.

        Args:
            X: An array, a frame or a list of rows. Categories and missing values need no
                preparation.
            y: The target, or the name of its column.
            sample_weight: Row weights, or the name of their column.
            offset: A known part of each row's margin, or the name of its column.
            group: Each row's query, or any other id whose rows must be held out together.
            time: Each row's time, or the name of a column that stays a feature.
            eval_set: Rows to score after each round, such as `[(X_valid, y_valid)]`.
            init_model: A model or an estimator to continue, or a model's file.
            callbacks: Functions of a `State`, called after each round.
            **unknown: Any other argument raises a TypeError, which translates those of other
                libraries.

        Returns:
            The estimator itself.
        """
        check_names(unknown, "fit", callbacks)
        if _is_column_vector(y) and self._task is not Task.REGRESSION:
            message = "A column-vector y was passed when a 1d array was expected; it is read as one"
            warnings.warn(message, DataConversionWarning, stacklevel=2)
        given = {name: getattr(self, name) for name in PLAIN_VALUES}
        params = Params(**given | {"random_state": _seed(given["random_state"])})
        arguments = DataArguments(X, y, sample_weight, offset, group, time)
        self.model_ = fit_model(arguments, params, self._task, eval_set, init_model, callbacks)
        self._note_classes(arguments)
        return self

    @classmethod
    def from_model(cls, model: Model) -> Self:
        """Makes a fitted estimator around a trained, loaded or converted `Model`.

        Args:
            model: A model with classes or labels for the classifier, and otherwise one without
                classes.

        Returns:
            An estimator whose parameters are the model's `given_params`.

        Examples:
            >>> HornbeamClassifier.from_model(hb.convert(pipeline)).predict_proba(X)
        """
        if not isinstance(model, Model):
            raise TypeError(
                f"from_model takes a Model, as from hb.load or hb.convert, not "
                f"{type(model).__name__}"
            )
        estimator = cls(**model.given_params)
        estimator.model_ = model
        estimator._note_classes(None)
        return estimator

    def predict(self, X: Any, *, offset: Any = None) -> Array:
        """Predicts as `Model.predict` does. For a ranker, a query's highest score comes first."""
        return self._fitted().predict(X, offset=offset, n_jobs=self.n_jobs)

    def explain(self, X: Any, *, offset: Any = None, **options: Any) -> Explanation:
        """Computes SHAP values, as `Model.explain` does, and with its options."""
        options.setdefault("n_jobs", self.n_jobs)
        return self._fitted().explain(X, offset=offset, **options)

    def _note_classes(self, data: DataArguments | None) -> None:
        """Records the classes of `model_`, in the types of any `data` that it was fitted to."""
        if self.model_.classes is not None:
            raise ValueError("this model has classes; use HornbeamClassifier.from_model")

    def _fitted(self) -> Model:
        check_is_fitted(self, "model_")
        return self.model_

    @property
    def best_iteration_(self) -> int:
        """The number of rounds in the model, which after early stopping ends at the best."""
        return self._fitted().n_rounds

    @property
    def evals_result_(self) -> dict[str, dict[str, list[float]]]:
        """The score after each round, by set and by metric.

        The sets of `eval_set` are `valid_0`, `valid_1` and so on. Without one, `valid_0` is any
        rows that the fit held out.
        """
        return by_set(self._fitted().history)

    @property
    def best_score_(self) -> dict[str, dict[str, float]]:
        """The scores of `evals_result_` at `best_iteration_`."""
        return by_set(self._fitted()._spec.final_scores())

    @property
    def n_features_in_(self) -> int:
        """The number of columns that the model reads."""
        return len(self._fitted().columns)

    @property
    def feature_names_in_(self) -> Array:
        """The names of the columns that the model reads; absent unless they are all text."""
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
    """A scikit-learn regressor of gradient-boosted trees.

    It takes the parameters of `hb.train` as keywords.

    Attributes:
        model_: The fitted `Model`.

    Examples:
        >>> hb.HornbeamRegressor(loss="huber").fit(X, y).predict(new_rows)
    """

    _task = Task.REGRESSION

    def predict(self, X: Any, *, offset: Any = None, return_std: bool = False) -> Any:
        """Predicts the target of each row.

        Args:
            X: A table, as for `Model.predict`.
            offset: The rows' offsets, as for `Model.predict`.
            return_std: Whether to give the standard deviations too, which needs `loss="normal"`.

        Returns:
            `(n,)` predictions, or `(n, K)` for K targets or quantiles. With `return_std`, a pair of
            the means and the standard deviations.
        """
        predictions = super().predict(X, offset=offset)
        if self.model_._spec.link_traits.gives_mean_and_std:
            return tuple(predictions.T) if return_std else predictions[:, 0]
        if return_std:
            raise ValueError("return_std needs a model that was trained with loss='normal'")
        return predictions

    def score(self, X: Any, y: Any, sample_weight: Any = None, *, offset: Any = None) -> float:
        """Computes the coefficient of determination, R²."""
        return float(r2_score(y, self.predict(X, offset=offset), sample_weight=sample_weight))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


@documents_parameters
class HornbeamRanker(_Estimator):
    """A scikit-learn estimator that ranks the rows of each query, by gradient-boosted trees.

    It takes the parameters of `hb.train` as keywords. Its `fit` needs each row's query as `group`.

    Attributes:
        model_: The fitted `Model`.

    Examples:
        >>> hb.HornbeamRanker().fit(X, relevance, group=query).predict(candidates)
    """

    _task = Task.RANKING

    def score(
        self, X: Any, y: Any, sample_weight: Any = None, *, group: Any, offset: Any = None
    ) -> float:
        """Computes the mean NDCG@10 of the queries. `group` is each row's query."""
        table = open_table(X)
        relevance = as_numbers([read_column(table, y, "y")], "y")
        weights = read_weights(table, sample_weight, "sample_weight")
        scores = self.predict(X, offset=offset)
        return ndcg(relevance, scores, weights, group=read_groups(table, group, "group"))


@documents_parameters
class HornbeamClassifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    """A scikit-learn classifier of gradient-boosted trees.

    It takes the parameters of `hb.train` as keywords.

    Attributes:
        model_: The fitted `Model`.
        classes_: The class labels, in the order of the columns of `predict_proba`.

    Examples:
        >>> hb.HornbeamClassifier(class_weight="balanced").fit(X, y).predict_proba(new_rows)
    """

    _task = Task.CLASSIFICATION

    def _note_classes(self, data: DataArguments | None) -> None:
        spec, kind = self.model_._spec, type_of_target(data.X, data.y) if data else None
        if data is None and not spec.has_labels:
            raise ValueError("this model has no classes; use HornbeamRegressor.from_model")
        self.classes_ = label_array(spec.classes or range(max(spec.forest.output_count, 2)))
        flags = kind if kind is not None and kind.kind in "biuf" else np.dtype(int)
        self._label_type = None if spec.classes else flags
        if data and spec.classes:
            self.classes_ = as_type(own_labels(self.classes_, data.X, data.y), kind)

    def predict(self, X: Any, *, offset: Any = None) -> Array:
        """Predicts a class for each row, or a 0 or 1 for each label if `y` had several columns."""
        model = self._fitted()
        labels = model.predict_label(X, offset=offset, n_jobs=self.n_jobs)
        if model.classes is None:
            return labels.astype(self._label_type)
        if self.classes_.tolist() == model.classes:
            return labels.astype(self.classes_.dtype, copy=False)
        numbers = {label: number for number, label in enumerate(model.classes)}
        return self.classes_.take([numbers[label] for label in labels.tolist()])

    def score(self, X: Any, y: Any, sample_weight: Any = None, *, offset: Any = None) -> float:
        """Computes the accuracy: the share of the rows whose class is predicted rightly."""
        return float(accuracy_score(y, self.predict(X, offset=offset), sample_weight=sample_weight))

    def predict_proba(self, X: Any, *, offset: Any = None) -> Floats:
        """Predicts the probability of each class.

        Args:
            X: A table, as for `Model.predict`.
            offset: The rows' offsets, as for `Model.predict`.

        Returns:
            `(n, classes)` probabilities, with a column for each of `classes_`.
        """
        model = self._fitted()
        # XGBoost's multi:softmax predicts only the winner's number.
        link = Link("softmax") if model._spec.link.name == "argmax" else model._spec.link
        probabilities = model._predictor.predict(X, offset, link, thread_count(self.n_jobs))
        if probabilities.ndim == 1 and len(self.classes_) == 2:
            return np.column_stack([1 - probabilities, probabilities])
        return probabilities.reshape(-1, len(self.classes_))

    def decision_function(self, X: Any, *, offset: Any = None) -> Floats:
        """Predicts the margins, with any calibration applied to them."""
        margins = self._fitted().predict_margin(X, offset=offset, n_jobs=self.n_jobs)
        link = self.model_._spec.link
        return margins * link.scale * link.slope + link.shifts if link.is_calibrated else margins

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags
