"""Scores of a fit on rows that it has not seen."""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, Unpack

import numpy as np

from hornbeam._types import Array, Floats
from hornbeam.data.splitting import Fold, RandomSplitter, later_folds
from hornbeam.data.tables.base import Table
from hornbeam.data.tables.sources import is_lazy_type
from hornbeam.data.targets import by_row
from hornbeam.keywords import Keywords
from hornbeam.model import Model
from hornbeam.params import Params, documents_parameters, parse_params
from hornbeam.runtime import thread_count
from hornbeam.training.api import params_to_record, read_arguments, warn_of_overshoot
from hornbeam.training.callbacks import checked_callbacks
from hornbeam.training.dataset import Dataset, add_offset, margins_of
from hornbeam.training.evaluation import choose_metrics
from hornbeam.training.groups import read_groups
from hornbeam.training.inputs import DataArguments
from hornbeam.training.options import FitOptions
from hornbeam.training.presets import drop_unused_labels, run_preset
from hornbeam.training.progress import Progress
from hornbeam.training.time_limit import Deadline
from hornbeam.warn import warning_once


@dataclass(frozen=True)
class CrossValidation:
    """The result of `hb.cross_validate`.

    Attributes:
        metric: The name of the metric.
        scores: Each fold's score on the rows that it held out.
        predictions: Each row's out-of-fold prediction. A row that several folds hold out gets their
            mean, and one that none does gets NaN.
        models: Each fold's model.
    """

    metric: str
    scores: Floats
    predictions: Floats
    models: list[Model]

    def __repr__(self) -> str:
        scores = ", ".join(f"{score:.4g}" for score in self.scores)
        return f"<hornbeam.CrossValidation: {self.metric} by fold {scores}>"


@documents_parameters
def cross_validate(
    X: Any,
    y: Any,
    folds: Any = 5,
    *,
    stratify: bool = True,
    sample_weight: Any = None,
    offset: Any = None,
    group: Any = None,
    time: Any = None,
    init_model: Any = None,
    callbacks: Any = None,
    **params: Unpack[Keywords],
) -> CrossValidation:
    """Scores a fit on rows that it has not seen, by training once without each fold.

    Args:
        X: A table in memory, as for `hb.train`.
        y: The target, or the name of its column.
        folds: A number of random folds, which never part a group; each row's fold; pairs of
            training and test positions; or a scikit-learn splitter. With `time`, a number cuts the
            rows into one more period than that, and tests on each after training on those before.
        stratify: Whether random folds keep the shares of the classes.
        sample_weight: Row weights, or the name of their column.
        offset: A known part of each row's margin, or the name of its column.
        group: Each row's query, or any other id whose rows must be held out together.
        time: Each row's time, or the name of a column that stays a feature.
        init_model: A model that every fold continues.
        callbacks: Functions of a `State`, called after each round of each fold.
        **params: Any of the training parameters, such as `learning_rate`. One that is not given
            comes from the preset.

    Returns:
        A `CrossValidation`, with the `scores`, the `models` and the out-of-fold `predictions`.

    Examples:
        >>> result = hb.cross_validate(frame, "price", folds=5, metric="mae")
        >>> result.scores.mean()
    """
    given = parse_params(params, callbacks)
    if isinstance(folds, str):
        raise TypeError(f"folds cannot be a name; take the column {folds!r} out of X and pass it")
    if is_lazy_type(type(X)):
        raise TypeError("cross_validate needs X in memory; collect it first")
    arguments = DataArguments(X, y, sample_weight, offset, group, time)
    inputs, inherited = read_arguments(arguments, given, None, init_model)
    data, recorded = inputs.all_rows(), params_to_record(given, inputs)
    metric = choose_metrics(given.metric, data)[0]
    if metric.is_cumulative:
        raise ValueError("cross_validate needs a metric, as the loss has no value method")
    models, scores = [], []
    sums, counts = np.zeros((data.rows, data.outputs)), np.zeros((data.rows, 1))
    with closing(Progress(given.verbose)) as progress, warning_once():
        options = FitOptions(inherited, recorded, checked_callbacks(callbacks), progress, None)
        for training, test in _folds(folds, inputs.table, data, given.random_state or 0, stratify):
            rows = data.take(_with_weight(data, training))
            deadline = Deadline.from_now(given.time_limit)
            model = run_preset(rows, [], replace(options, deadline=deadline))
            predicted, score = _test_fold(model, data, test, given)
            sums[test] += predicted
            counts[test] += 1
            scores.append(score)
            models.append(drop_unused_labels(model, rows))
    warn_of_overshoot(inherited.learning_rate)
    predictions = np.divide(sums, counts, out=np.full_like(sums, np.nan), where=counts > 0)
    return CrossValidation(metric.name, np.array(scores), by_row(predictions.T), models)


def _test_fold(model: Model, data: Dataset, test: Array, params: Params) -> tuple[Floats, float]:
    """Predicts the `test` rows, and scores those that have weight."""
    spec, rows, scored = model._spec, data.take(test), _with_weight(data, test)
    margins = margins_of(spec, rows.features, thread_count(params.n_jobs))
    margins = add_offset(margins, rows.targets.offset)
    metric = choose_metrics(params.metric, data.take(scored))[0]
    return spec.link.apply(margins), metric.score(margins[np.isin(test, scored)].T.copy())


def _with_weight(data: Dataset, rows: Array) -> Array:
    weights = data.targets.weight
    kept = rows if weights is None else rows[weights[rows] > 0]
    if not len(kept):
        raise ValueError("a fold has no rows with weight to train or to test on")
    return kept


def _folds(folds: Any, table: Table, data: Dataset, seed: int, stratify: bool) -> list[Fold]:
    if isinstance(folds, Integral) and data.targets.time is not None:
        if not 1 <= (count := int(folds)) < data.rows:
            raise ValueError(f"folds must be from 1 to {data.rows - 1}: {folds}")
        return later_folds(data.targets, [(n + 1) / (count + 1) for n in range(count)])
    if isinstance(folds, Integral):
        # A row of no weight may be of a class that the model lacks.
        known = replace(data.targets, y=np.maximum(data.targets.y, 0))
        splitter = RandomSplitter(known, seed, by_class=stratify and data.classes is not None)
        if not 2 <= int(folds) <= splitter.count:
            raise ValueError(
                f"folds must be from 2 to {splitter.count}, the rows or groups: {folds}"
            )
        return _by_number(splitter.folds(int(folds)))
    if hasattr(folds, "split"):
        groups = () if data.targets.group is None else (data.targets.group,)
        folds = folds.split(np.zeros((data.rows, 1)), data.targets.y, *groups)
    if not isinstance(folds, Iterable):
        raise TypeError(f"folds must be a number, a list or a splitter, not {folds!r}")
    folds = folds if hasattr(folds, "__len__") else list(folds)
    if isinstance(folds, list | tuple) and folds and isinstance(folds[0], list | tuple):
        pairs = [tuple(_positions(rows, data.rows) for rows in pair) for pair in folds]
        return [_checked_pair(data, *pair) for pair in pairs]
    numbers = read_groups(table, folds, "folds")
    assert numbers is not None
    return [_checked_pair(data, *pair) for pair in _by_number(numbers)]


def _by_number(numbers: Array) -> list[Fold]:
    return [Fold.of_mask(numbers == fold) for fold in range(numbers.max() + 1)]


def _positions(rows: Any, count: int) -> Array:
    array = np.asarray(rows)
    if array.dtype == bool and array.shape == (count,):
        return np.flatnonzero(array)
    if (
        array.ndim != 1
        or array.dtype.kind not in "iu"
        or not ((array >= 0) & (array < count)).all()
    ):
        raise ValueError(f"a fold must list positions of rows, from 0 to {count - 1}")
    return array


def _checked_pair(data: Dataset, training: Array, test: Array) -> Fold:
    group = data.targets.group
    units = np.arange(data.rows) if group is None else group
    if (shared := np.isin(units[test], units[training])).any():
        what = "row" if group is None else "the group of row"
        raise ValueError(f"a fold both trains and tests on {what} {test[shared.argmax()]}")
    return Fold(training, np.unique(test))
