"""The search: boosts each member on held-out folds, and plans the final run from what it finds."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hornbeam._types import Floats
from hornbeam.data.splitting import Fold
from hornbeam.params import Params
from hornbeam.runtime import thread_count
from hornbeam.training.blending import blend_weights
from hornbeam.training.booster import Booster
from hornbeam.training.dataset import Dataset
from hornbeam.training.early_stopping import EarlyStopping
from hornbeam.training.final_run import Plan
from hornbeam.training.holding_out import describe_holding_out, search_folds
from hornbeam.training.leaks import warn_of_leaks
from hornbeam.training.loop import boost
from hornbeam.training.options import FitOptions
from hornbeam.training.outliers import with_capped_weights
from hornbeam.training.preparation import prepare
from hornbeam.training.threads import share_threads
from hornbeam.training.time_limit import MOST_RATE, Pace
from hornbeam.training.trial import Trial

# The final run's distance, its rounds times its rate, is a little longer if it sees more rows.
_DISTANCE_FACTOR = 1.15
_MOST_ROUNDS = 10_000
# The search's rate is steady for this distance, and then grows with its rounds, within two limits.
_STEADY_DISTANCE, _QUICKEST, _MOST_QUICKENING = 15.0, 0.4, 2.5


class Effort(NamedTuple):
    """How much work a preset spends: on the search's folds, and on the final run's rounds."""

    folds: int
    rounds_factor: float
    least_rounds: int


def search(
    data: Dataset,
    validation: Dataset | None,
    members: list[Params],
    effort: Effort,
    options: FitOptions,
) -> Plan:
    """Finds how far each member should go, and its weight in the blend.

    A member's `n_estimators` and `learning_rate` are for the search; the plan derives its own.
    """
    most_rounds, pace = members[0]["n_estimators"], Pace(options.deadline, data.targets.comm)
    options.progress.begin("searching", round(most_rounds * (1 + effort.rounds_factor)))
    folds = [] if validation else search_folds(data, members[0], effort.folds)
    folds, held_out, trials = _run_trials(data, validation, folds, members, pace, options)
    weights = blend_weights(held_out, trials[0].initial_margins, [x.best_margins for x in trials])
    order = sorted(np.flatnonzero(weights), key=lambda index: -weights[index])
    kept, weights = [trials[index] for index in order], weights[order]
    kept[0].stopping.warn_if_stalled(has_eval_set=False)
    planned = _plan_members(kept, validation is not None, effort, pace, options.params)
    if validation:
        return Plan(planned, weights.tolist())
    history, margins = _blend_history(kept, weights, held_out, planned[0]["n_estimators"])
    if options.deadline is None:
        warn_of_leaks(data, folds, held_out, kept[0], margins)
    return Plan(planned, weights.tolist(), history, describe_holding_out(data))


def _run_trials(
    data: Dataset,
    validation: Dataset | None,
    folds: list[Fold],
    members: list[Params],
    pace: Pace,
    options: FitOptions,
) -> tuple[list[Fold], Dataset, list[Trial]]:
    """Boosts every member on every fold until it stops early.

    Returns:
        The folds that there was time for, their held-out rows, and the members' trials.
    """
    sets = []
    for rows, others in [(data, validation)] if validation else map(data.split, folds):
        sets.append((prepare(rows, members, thread_count(members[0].n_jobs)), others))
        if pace.is_short_of_time():
            folds, members = folds[: len(sets)], members[:1]
            break
    # The folds' held-out rows are pooled, so that each member has one score in each round.
    pooled = [fold.held_out for fold in folds]
    held_out = validation or with_capped_weights(data).without_features(pooled)
    threads = share_threads(data, members[0], len(sets) * len(members))
    trials = [Trial(member, sets, held_out, threads) for member in members]
    pace.begin_rounds(len(sets))

    def active_boosters() -> list[Booster]:
        return [booster for trial in trials for booster in trial.boosters]

    def usual_rate(number: int) -> float:
        return _quickened(members[0]["learning_rate"], number - data.first_round + 1)

    def after_round(number: int) -> list[Booster]:
        pace.note_round(len(active_boosters()))
        for trial in trials:
            if trial.boosters:
                trial.record_round()
        options.progress.advance(min(trials, key=lambda x: x.stopping.best_cost).stopping.latest)
        # The first round is slow, as it allocates.
        is_second = number == data.first_round + 1
        if is_second and not pace.has_time_to_blend(len(active_boosters()), len(trials)):
            del trials[1:]
        if not (rate := pace.search_rate(len(active_boosters()), len(trials), usual_rate(number))):
            return []
        for booster in active_boosters():
            booster.learning_rate = rate
        return active_boosters()

    rounds = data.next_rounds(members[0]["n_estimators"])
    boost(active_boosters(), rounds, after_round, options.journal)
    for trial in trials:
        trial.boosters.clear()  # the final run needs their memory
    return folds, held_out, trials


def _quickened(rate: float, rounds: int) -> float:
    """Raises the learning rate of a long search, whose target has little noise to fit."""
    return rate * min(
        max(rate * rounds / _STEADY_DISTANCE, 1), max(_QUICKEST / rate, 1), _MOST_QUICKENING
    )


def _plan_members(
    trials: list[Trial], has_eval_set: bool, effort: Effort, pace: Pace, given: Params
) -> list[Params]:
    """Gives all the members the same rounds, at rates in proportion to how far each went."""
    leader = trials[0]
    distance = leader.best_distance * (1 if has_eval_set else _DISTANCE_FACTOR)
    is_full = given.n_estimators is not None and not given.early_stopping_rounds
    if is_full:
        count = given["n_estimators"]
    elif given.learning_rate:
        count = min(math.ceil(distance / given.learning_rate), given.n_estimators or _MOST_ROUNDS)
    else:
        best = sum(trial.stopping.best_rounds for trial in trials) / len(trials)
        count = max(round(effort.rounds_factor * best), effort.least_rounds)
        count = min(count, given.n_estimators or leader.member["n_estimators"])
    count = pace.affordable_rounds(count, len(trials))
    rate = given.learning_rate or min(distance / count, MOST_RATE)
    patience = 0
    if has_eval_set and not is_full:  # the final run then finds its own best round
        patience = leader.member["early_stopping_rounds"]
        count = given.n_estimators or max(2 * count, leader.member["n_estimators"])
    schedule = {"n_estimators": count, "early_stopping_rounds": patience}
    return [
        replace(
            trial.member,
            learning_rate=rate * (trial.best_distance / leader.best_distance),
            validation_fraction=None,
            **schedule,
        )
        for trial in trials
    ]


def _blend_history(
    trials: list[Trial], weights: Floats, held_out: Dataset, rounds: int
) -> tuple[dict[str, list[float]], Floats]:
    """Scores the blend after each round of the final run, and gives its last margins too.

    That run holds out no rows. So each of its members is stood in for by its trial, when that had
    gone the same share of its way.
    """
    initial = margins = trials[0].initial_margins
    scores = EarlyStopping(held_out, initial, trials[0].member)
    for trial in trials:
        trial.rewind()
    last = None
    for number in range(1, rounds + 1):
        reached = [round(trial.stopping.best_rounds * number / rounds) for trial in trials]
        if reached == last:
            scores.repeat()
            continue
        moves = (x.margins_after(own) - initial for x, own in zip(trials, reached, strict=True))
        margins = sum(map(np.multiply, weights, moves), initial)
        scores.record(margins)
        last = reached
    return scores.history, margins
