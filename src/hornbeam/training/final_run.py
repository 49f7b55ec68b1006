"""The run that makes the model: one booster, or the members of a blend side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from hornbeam._types import Floats
from hornbeam.history import merge_sets
from hornbeam.model import Model
from hornbeam.params import Params
from hornbeam.training.booster import Booster
from hornbeam.training.callbacks import State, run_callbacks
from hornbeam.training.dataset import Dataset
from hornbeam.training.early_stopping import EarlyStopping
from hornbeam.training.ensemble import Ensemble
from hornbeam.training.holding_out import describe_holding_out, held_out_fold
from hornbeam.training.loop import boost
from hornbeam.training.options import FitOptions
from hornbeam.training.preparation import prepare
from hornbeam.training.threads import share_threads
from hornbeam.training.time_limit import Pace

_VALIDATION_FRACTION = 0.15


@dataclass(frozen=True)
class Plan:
    """Members with resolved parameters. The first sets the rounds, and the model reports it."""

    members: Sequence[Params]
    # The blend is one forest: each member's weight is multiplied into its leaves.
    weights: Sequence[float] = (1.0,)
    # If a search held rows out: its score for each round, by metric, and which rows those were.
    history: Mapping[str, Sequence[float]] = field(default_factory=dict)
    held_out: str = ""


def carry_out(
    data: Dataset, eval_sets: Sequence[Dataset], plan: Plan, options: FitOptions
) -> Model:
    """Trains by a plan. With early stopping, the model ends at its best round."""
    params, held_out = plan.members[0], "eval_set" if eval_sets else plan.held_out
    if not eval_sets and (params.early_stopping_rounds or params.validation_fraction):
        fraction = params.validation_fraction or _VALIDATION_FRACTION
        held_out = describe_holding_out(data)
        params = replace(params, validation_fraction=fraction)
        data, validation = data.split(held_out_fold(data, params, fraction))
        eval_sets = [validation]
    options.progress.begin("training", params["n_estimators"])

    threads = share_threads(data, params, len(plan.members))
    training = prepare(data, plan.members, threads.total)
    pairs = zip(plan.members, plan.weights, strict=True)
    boosters = [Booster(training, eval_sets, member, threads, weight) for member, weight in pairs]
    scores = _Scores(eval_sets, boosters, params) if eval_sets else None
    history = scores.history if scores else plan.history
    ensemble = Ensemble(training, boosters[0], params, options.given_params, history, held_out)
    state = State(params["learning_rate"], ensemble.to_model)
    pace = Pace(options.deadline, data.targets.comm)

    def after_round(number: int) -> list[Booster]:
        ensemble.rounds.append(trees := [x for booster in boosters for x in booster.latest_trees])
        latest = scores.record_round() if scores else {}
        options.progress.advance(latest)
        goes_on = run_callbacks(options.callbacks, state, number, trees, latest)
        for booster, member in zip(boosters, plan.members, strict=True):
            share = member["learning_rate"] / params["learning_rate"]
            booster.learning_rate = state.learning_rate * share
        is_done = pace.is_out_of_time() or (scores and scores.stopping.should_stop())
        return boosters if goes_on and not is_done else []

    rounds = data.next_rounds(params["n_estimators"])
    boost(boosters, rounds, after_round, options.journal)
    if scores and params.early_stopping_rounds:
        scores.stopping.warn_if_stalled(has_eval_set=held_out == "eval_set")
        del ensemble.rounds[scores.stopping.best_rounds :]
    return ensemble.to_model()


class _Scores:
    """Scores sets of held-out rows by the model so far. The last set decides when to stop."""

    def __init__(
        self, sets: Sequence[Dataset], boosters: Sequence[Booster], params: Params
    ) -> None:
        self._sets, self._boosters = sets, boosters
        self._margins = self._initial_margins()
        pairs = zip(sets, self._margins, strict=True)
        self._curves = [EarlyStopping(rows, margins, params) for rows, margins in pairs]
        self.stopping = self._curves[-1]
        self.history = merge_sets([each.history for each in self._curves])

    def _initial_margins(self) -> list[Floats]:
        return [rows.margins_at(self._boosters[0].initial_margins) for rows in self._sets]

    def record_round(self) -> dict[str, float]:
        if not self.stopping.rounds:  # the first round may have moved the start onto its grid
            self._margins = self._initial_margins()
        for booster in self._boosters:
            for router, margins in zip(booster.routers, self._margins, strict=True):
                router.add_leaves(booster.latest_trees, margins)
        return merge_sets(list(map(EarlyStopping.record, self._curves, self._margins)))
