"""Warns where rows that were held out at random are a poor guide to new ones.

Copies of a row, other rows of its customer, and its neighbours in time all give its target away.
"""

from dataclasses import replace

import numpy as np

from hornbeam import _core
from hornbeam._types import Array, Floats
from hornbeam.data.splitting import Fold, later_folds, random_keys
from hornbeam.data.values import Kind
from hornbeam.diagnostics import Argument, Diagnostic
from hornbeam.training.booster import Booster
from hornbeam.training.dataset import Dataset
from hornbeam.training.loop import boost
from hornbeam.training.preparation import prepare
from hornbeam.training.threads import share_threads
from hornbeam.training.trial import Trial
from hornbeam.warn import warn_user

_MOST_COLUMNS, _MOST_CELLS, _MOST_ROWS_TO_REFIT = 200, 10_000_000, 20_000
_LEAST_ROWS, _LEAST_SHARE_OF_COPIES = 20, 0.1
_LEAST_ENTITIES, _MOST_ROWS_AN_ENTITY, _MOST_SPREAD_WITHIN = 30, 10, 0.05
_LEAST_TIMES, _LEAST_CORRELATION = 100, 0.2
# Random rows mislead if others have so many times their squared error, and this share of that of a
# constant.
_LEAST_RATIO, _LEAST_SHARE = 2.0, 0.1
_HOPEFUL = "so the held-out score is too hopeful, and the model may be overfitted"


def warn_of_leaks(
    data: Dataset, folds: list[Fold], held_out: Dataset, leader: Trial, margins: Floats
) -> None:
    """Looks for one leak, given the blend's margins for the held-out rows of all the folds."""
    targets, width = data.targets, len(data.schema.columns)
    is_random = targets.time is None and targets.group is None and data.loss.is_row_wise
    # Not even on one worker, as a warning must not depend on where the partitions lie.
    is_at_hand = not targets.comm.sizes and data.features.is_in_memory
    if not (is_random and is_at_hand and width <= min(_MOST_COLUMNS, _MOST_CELLS / data.rows)):
        return
    residuals = _residuals(data, data.margins_at(leader.constants))
    if not (scale := np.abs(residuals).max()):
        return
    residuals, columns = residuals / scale, _core.read_columns(data.features)
    errors = np.square(_residuals(held_out, margins) / scale).sum(axis=0)
    least = _LEAST_SHARE * np.square(residuals).sum(axis=0).mean()
    residual = residuals[np.square(residuals).sum(axis=1).argmax()]
    message = (
        _copies(columns, data, folds, errors, least)
        or _entities(data, columns, residual)
        or _order_in_time(
            data, columns, residual, leader, scale, max(_LEAST_RATIO * errors.mean(), least)
        )
    )
    if message:
        warn_user(message)


def _residuals(data: Dataset, margins: Floats) -> Floats:
    return data.loss._derivatives(data.targets, data.outputs, 1)(margins)[0].copy()


def _copies(
    values: Floats, data: Dataset, folds: list[Fold], errors: Floats, least: float
) -> Diagnostic | None:
    """Compares the held-out rows that have a copy in training with those that have none."""
    keys = np.zeros(data.rows, np.uint64)
    for column in (*values, *(text.codes * 1.0 for text in data.features.texts.values())):
        keys = random_keys(keys ^ np.ascontiguousarray(column).view(np.uint64), 1)
    is_copy = np.concatenate([np.isin(keys[x.held_out], keys[x.training]) for x in folds])
    if is_copy.mean() < _LEAST_SHARE_OF_COPIES or np.count_nonzero(~is_copy) < _LEAST_ROWS:
        return None
    if errors[~is_copy].mean() < max(_LEAST_RATIO * errors[is_copy].mean(), least):
        return None
    problem = f"{data.rows - len(np.unique(keys)):,} rows are copies of others, {_HOPEFUL}"
    remedy = "; unless new rows will be copies too, drop them, or give copies one id in "
    return Diagnostic(problem, remedy, Argument("group"))


def _entities(data: Dataset, columns: Floats, residuals: Floats) -> Diagnostic | None:
    """Looks for ids, each of a few rows that share a target which is unlike the next id's."""
    for column, values in zip(data.schema.columns, columns, strict=True):
        is_present = ~np.isnan(values)
        if column.kind is not Kind.CATEGORY and (np.rint(values) != values)[is_present].any():
            continue
        _, ids, counts = np.unique(values[is_present], return_inverse=True, return_counts=True)
        if len(counts) < _LEAST_ENTITIES or not 2 <= counts.mean() <= _MOST_ROWS_AN_ENTITY:
            continue
        own = residuals[is_present]
        means, variance = np.bincount(ids, own) / counts, own.var()
        within = np.square(own - means[ids]).sum() / (len(own) - len(counts))
        if (
            within
            < _MOST_SPREAD_WITHIN * variance
            < _MOST_SPREAD_WITHIN * np.square(np.diff(means)).mean()
        ):
            problem = f"rows with the same {column.name!r} have the same target, {_HOPEFUL}"
            remedy = "; if new rows will have new ones, pass "
            return Diagnostic(problem, remedy, Argument("group"), repr(column.name))
    return None


def _order_in_time(
    data: Dataset, columns: Floats, residuals: Floats, leader: Trial, scale: float, most: float
) -> Diagnostic | None:
    """Finds a time along which the target drifts, so that the latest rows are hard to predict."""
    for column, times in zip(data.schema.columns, columns, strict=True):
        # A number counts as a time if it counts the rows of a table of named columns.
        is_counter = len(columns) > 1 and isinstance(column.name, str) and _counts_up(times)
        is_time = column.kind is Kind.DATETIME and np.isfinite(times).all()
        if not (is_time or is_counter) or len(np.unique(times)) < _LEAST_TIMES:
            continue
        in_order = residuals[np.argsort(times, kind="stable")] - residuals.mean()
        if (in_order[1:] * in_order[:-1]).mean() <= _LEAST_CORRELATION * in_order.var():
            continue
        residuals_of = _later_residuals(data, times, leader)
        constant, model = (np.square(x / scale).sum(axis=0).mean() for x in residuals_of)
        # Any trend along a sorted column is hard to extend, and need have nothing to do with time.
        if model > (most if is_time else max(most, constant)):
            problem = f"the latest rows by {column.name!r} are far harder to predict than random "
            remedy = f"ones, {_HOPEFUL}; if new rows will be later, pass "
            return Diagnostic(problem, remedy, Argument("time"), repr(column.name))
        break  # one more fit is all that a warning is worth
    return None


def _counts_up(values: Array) -> bool:
    return bool((values[1:] > values[:-1]).all() and (np.rint(values) == values).all())


def _later_residuals(data: Dataset, times: Floats, leader: Trial) -> list[Floats]:
    """Gives the residuals of the latest sixth, before and after training the leader on the rest."""
    (fold,) = later_folds(replace(data.targets, time=times), [5 / 6])
    step, member = -(-data.rows // _MOST_ROWS_TO_REFIT), leader.member
    earlier, later = data.split(Fold(fold.training[::step], fold.held_out[::step]))
    threads = share_threads(earlier, member)
    member = replace(member, metric=None, early_stopping_rounds=0)
    trial = Trial(member, [(prepare(earlier, [member], threads.total), later)], later, threads)

    def after_round(_: int) -> list[Booster]:
        trial.record_round()
        return trial.boosters

    boost(trial.boosters, data.next_rounds(leader.stopping.best_rounds), after_round)
    trained = trial.margins_after(leader.stopping.best_rounds)
    return [_residuals(later, margins) for margins in (trial.initial_margins, trained)]
