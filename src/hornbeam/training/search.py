"""The default preset's fit: search on held-out folds, blend, and refit on all the rows.

A *member* is one set of tree parameters. The search finds each member's best round, the blend gives
each a weight, and the refit trains them again into one model.
"""

from dataclasses import dataclass, replace

import numpy as np

from hornbeam._types import Array, Floats
from hornbeam.model import Model
from hornbeam.params import Params
from hornbeam.runtime import thread_count
from hornbeam.training.blending import blend_weights
from hornbeam.training.booster import Booster, trees_a_round
from hornbeam.training.callbacks import State, run_callbacks
from hornbeam.training.dataset import Dataset
from hornbeam.training.early_stopping import EarlyStopping
from hornbeam.training.ensemble import Ensemble
from hornbeam.training.evaluation import choose_metrics
from hornbeam.training.loop import boost
from hornbeam.training.options import FitOptions
from hornbeam.training.preparation import prepare
from hornbeam.training.progress import Progress

# A small table is searched on several folds, until about this many rows have been held out.
_FOLDS, _ROWS_TO_HOLD = 6, 15_000
# Against the search, the refit takes twice the rounds at a lower rate. Its distance, the rounds
# times the rate, is a little longer, since it sees more rows.
_REFIT_ROUNDS_FACTOR, _REFIT_DISTANCE_FACTOR, _LEAST_REFIT_ROUNDS = 2.0, 1.15, 100
# Above this many rows times outputs, or columns, a blend gains too little for its time and size.
_MOST_CELLS_TO_BLEND, _MOST_COLUMNS_TO_BLEND = 75_000, 500
# Below this many rows, a thread does more good on a booster of its own than on a part of each tree.
_ROWS_TO_SHARE_A_TREE = 50_000


@dataclass
class Trial:
    """One member in the search, with a booster for each fold until it stops early."""

    member: Params
    boosters: list[Booster]
    stopping: EarlyStopping
    # The margins of all the held-out rows, fold after fold, at the best round so far.
    best_margins: Floats

    def record_round(self) -> None:
        """Scores the round just boosted, and drops the boosters if it is time to stop."""
        margins = np.hstack([booster.validation_margins for booster in self.boosters])
        self.stopping.record(margins)
        if self.stopping.best_rounds == self.stopping.rounds:
            self.best_margins = margins
        if self.stopping.should_stop():
            self.boosters.clear()


def blends_members(data: Dataset) -> bool:
    """Whether the model is a blend of members, and not just the best of them."""
    is_narrow = len(data.schema.columns) <= _MOST_COLUMNS_TO_BLEND
    return is_narrow and data.rows * data.outputs <= _MOST_CELLS_TO_BLEND


def search_and_refit(data: Dataset, members: list[Params], options: FitOptions) -> Model:
    """Finds each member's best round and weight on held-out rows, then refits on all the rows.

    A member's `n_estimators` and `learning_rate` are for the search; the refit derives its own.
    """
    options.progress.begin("finding when to stop", None)
    folds = _choose_folds(data, members[0])
    # The folds' held-out rows are pooled, so that each member has one score in each round.
    held_out = data.without_features([np.flatnonzero(fold) for fold in folds])
    trials, initial_margins = _search(data, folds, held_out, members, options.progress)
    if not blends_members(data):
        trials = [min(trials, key=lambda trial: trial.stopping.best_cost)]
    weights = blend_weights(held_out, initial_margins, [trial.best_margins for trial in trials])
    kept = sorted(np.flatnonzero(weights), key=lambda index: -weights[index])
    return _refit(data, [trials[index] for index in kept], weights[kept], options)


def _choose_folds(data: Dataset, params: Params) -> list[Array]:
    """Makes a mask of each fold's held-out rows."""
    splitter = data.splitter(params["random_state"])
    if params.validation_fraction:
        return [splitter.held_out(params.validation_fraction)]
    numbers = splitter.folds(_FOLDS, keep_one=True)
    filled = [fold for fold in range(_FOLDS) if data.targets.reductions.any(fold in numbers)]
    return [numbers == fold for fold in filled[: max(round(_ROWS_TO_HOLD / data.rows), 1)]]


def _share_threads(data: Dataset, boosters: int, params: Params) -> tuple[int, int]:
    """Decides how many boosters work at once, and how many threads each has."""
    threads = thread_count(params.n_jobs)
    pays = data.rows < _ROWS_TO_SHARE_A_TREE or boosters >= 2 * threads
    pays &= data.targets.comm.is_local  # workers must send their messages in one order
    return (threads, 1) if pays and boosters > trees_a_round(data, params) else (1, threads)


def _search(
    data: Dataset, folds: list[Array], held_out: Dataset, members: list[Params], progress: Progress
) -> tuple[list[Trial], Floats]:
    """Boosts every member on every fold until it stops early.

    Returns:
        A trial for each member, and the initial margins of the held-out rows.
    """
    parallel_boosters, threads = _share_threads(data, len(folds) * len(members), members[0])
    splits = [data.split(fold) for fold in folds]
    sets = [(prepare(rows, members[0], threads), validation) for rows, validation in splits]
    initial = np.hstack([rows.margins_at(training.initial_margins) for training, rows in sets])
    trials = []
    for member in members:
        boosters = [Booster(training, validation, member, threads) for training, validation in sets]
        metrics = choose_metrics(member.metric, held_out)
        stopping = EarlyStopping(metrics, initial, member["early_stopping_rounds"])
        trials.append(Trial(member, boosters, stopping, initial))

    def active_boosters() -> list[Booster]:
        return [booster for trial in trials for booster in trial.boosters]

    def after_round(_: int) -> list[Booster]:
        for trial in trials:
            if trial.boosters:
                trial.record_round()
        progress.advance()
        return active_boosters()

    boost(
        active_boosters(),
        data.next_rounds(members[0]["n_estimators"]),
        after_round,
        parallel_boosters,
    )
    for trial in trials:
        trial.boosters.clear()  # the refit needs their memory
    return trials, initial


def _refit_params(leader: Params, best_rounds: list[int]) -> Params:
    """Derives the refit's rounds and learning rate from the members' best rounds."""
    wanted = round(_REFIT_ROUNDS_FACTOR * sum(best_rounds) / len(best_rounds))
    count = min(max(wanted, _LEAST_REFIT_ROUNDS), leader["n_estimators"])
    rate = leader["learning_rate"] * _REFIT_DISTANCE_FACTOR * best_rounds[0] / count
    no_stopping = replace(leader, early_stopping_rounds=0, validation_fraction=None)
    return replace(no_stopping, n_estimators=count, learning_rate=rate)


def _refit(data: Dataset, trials: list[Trial], weights: Floats, options: FitOptions) -> Model:
    """Boosts the members on all the rows, and adds their weighted trees to one model.

    All take the same number of rounds, at rates in proportion to their best rounds in the search.
    The model reports the parameters and scores of the first, the leader, which has the most weight.
    """
    leader, best_rounds = trials[0], [trial.stopping.best_rounds for trial in trials]
    params = _refit_params(leader.member, best_rounds)
    count = params["n_estimators"]
    parallel_boosters, threads = _share_threads(data, len(trials), params)
    training = prepare(data, leader.member, threads)
    # The blend is one forest: each member's weight is multiplied into its leaves.
    boosters = [
        Booster(training, None, trial.member, threads, weight)
        for trial, weight in zip(trials, weights.tolist(), strict=True)
    ]

    def history(rounds: int) -> dict[str, list[float]]:
        """Stretches the leader's scores in the search over the refit's rounds."""
        places = [number * best_rounds[0] // count for number in range(rounds)]
        return {name: [row[i] for i in places] for name, row in leader.stopping.history.items()}

    ensemble = Ensemble(training, boosters[0], params, options.given_params, history)
    state = State(params["learning_rate"], ensemble.to_model)

    def with_member_rates() -> list[Booster]:
        for booster, own_rounds in zip(boosters, best_rounds, strict=True):
            booster.learning_rate = state.learning_rate * own_rounds / best_rounds[0]
        return boosters

    def after_round(number: int) -> list[Booster]:
        trees = [tree for booster in boosters for tree in booster.latest_trees]
        ensemble.rounds.append(trees)
        options.progress.advance()
        return (
            with_member_rates()
            if run_callbacks(options.callbacks, state, number, trees, {})
            else []
        )

    options.progress.begin("training", count)
    boost(with_member_rates(), data.next_rounds(count), after_round, parallel_boosters)
    return ensemble.to_model()
