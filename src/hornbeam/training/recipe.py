"""The default preset's recipe: probe a few kinds of tree, weigh them, and refit on all the rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from hornbeam._types import Array, Floats
from hornbeam.model import Model
from hornbeam.params import Params
from hornbeam.parts import ModelParts
from hornbeam.runtime import thread_count
from hornbeam.team import ALONE, join_teams
from hornbeam.training.boosting import Round, assemble, grow
from hornbeam.training.callbacks import Callback, State, report_round
from hornbeam.training.dataset import Dataset
from hornbeam.training.judges import LossChange, choose_judges
from hornbeam.training.monitor import Monitor
from hornbeam.training.progress import Progress
from hornbeam.training.run import Run, Start
from hornbeam.training.splitting import Shuffle, divide

# A small table is probed on several folds, until about this many rows have been held out.
_FOLDS, _ROWS_TO_HOLD = 6, 15_000
# The refit takes more and smaller steps, and goes a little further, since it sees more rows.
_MORE_ROUNDS, _FURTHER, _LEAST_ROUNDS = 2.0, 1.15, 100
# How hard the members' weights are pulled towards equal, and the least share worth its trees.
_PULL, _LEAST_SHARE = 20.0, 0.15
# Above this many rows times outputs, or columns, a blend gains too little for its time and size.
_MOST_CELLS_TO_BLEND, _MOST_COLUMNS_TO_BLEND = 75_000, 500
# Below this many rows, a thread does more good on a run of its own than on a part of each tree.
_ROWS_TO_SHARE_A_TREE = 50_000


@dataclass
class _Probe:
    """One member on every fold at once. `best_margins` are those of all the held-out rows."""

    member: Params
    runs: list[Run]
    monitor: Monitor
    best_margins: Floats


def blends_members(data: Dataset) -> bool:
    is_narrow = len(data.schema.columns) <= _MOST_COLUMNS_TO_BLEND
    return is_narrow and data.rows * data.outputs <= _MOST_CELLS_TO_BLEND


def fit_blend(
    data: Dataset, members: list[Params], callbacks: Sequence[Callback], progress: Progress
) -> ModelParts:
    """Each member's `n_estimators` is the most rounds, and its `learning_rate` the probe's."""
    progress.begin("finding when to stop", None)
    folds = _choose_folds(data, members[0])
    held = _held_targets(data, folds)
    probes, initial_margins = _probe(data, folds, held, members, progress)
    if not blends_members(data):
        probes = [min(probes, key=lambda probe: probe.monitor.best_cost)]
    weights = _weigh(held, initial_margins, [probe.best_margins for probe in probes])
    kept = sorted(np.flatnonzero(weights), key=lambda index: -weights[index])
    return _refit(data, [probes[index] for index in kept], weights[kept], callbacks, progress)


def _choose_folds(data: Dataset, params: Params) -> list[Array]:
    shuffle = Shuffle(data.targets, params["random_state"], by_class=data.classes is not None)
    if params.validation_fraction:
        return [shuffle.held_out(params.validation_fraction)]
    numbers = shuffle.folds(_FOLDS, keep_one=True)
    filled = [fold for fold in range(_FOLDS) if data.targets.team.any(fold in numbers)]
    return [numbers == fold for fold in filled[: max(round(_ROWS_TO_HOLD / data.rows), 1)]]


def _held_targets(data: Dataset, folds: list[Array]) -> Dataset:
    """The rows of one fold after another, without their features."""
    rows, targets = [np.flatnonzero(fold) for fold in folds], data.targets
    team = join_teams([targets.team.take(each) for each in rows])
    held = replace(targets, team=ALONE).take(np.concatenate(rows))
    return replace(data, features=[], targets=replace(held, team=team))


def _share_threads(data: Dataset, runs: int, params: Params) -> tuple[int, int]:
    """How many runs work at once, and how many threads each has."""
    threads = thread_count(params.n_jobs)
    pays = data.rows < _ROWS_TO_SHARE_A_TREE or runs >= 2 * threads
    pays &= data.targets.team.is_alone  # a team must send its messages in one order
    return (threads, 1) if pays and runs > data.outputs else (1, threads)


def _probe(
    data: Dataset, folds: list[Array], held: Dataset, members: list[Params], progress: Progress
) -> tuple[list[_Probe], Floats]:
    at_once, threads = _share_threads(data, len(folds) * len(members), members[0])
    parts = [divide(data, fold) for fold in folds]
    starts = [(Start(rows, members[0], threads), rest) for rows, rest in parts]
    initial = np.hstack([rest.margins_at(start.constants) for start, rest in starts])
    probes = []
    for member in members:
        runs = [Run(start, rest, member, threads) for start, rest in starts]
        judges = choose_judges(member.metric, held)
        monitor = Monitor(judges, initial, member["early_stopping_rounds"])
        probes.append(_Probe(member, runs, monitor, initial))

    for number in range(members[0]["n_estimators"]):
        runs = [run for probe in probes for run in probe.runs]
        rates = [members[0]["learning_rate"]] * len(runs)
        grown = grow(runs, rates, data.first_round + number, at_once)
        for run, trees in zip(runs, grown, strict=True):
            run.add(trees)
        for probe in probes:
            _record(probe)
        progress.advance()
        if not any(probe.runs for probe in probes):
            break
    for probe in probes:
        probe.runs.clear()
    return probes, initial


def _record(probe: _Probe) -> None:
    if not probe.runs:
        return
    margins = np.hstack([run.held_margins for run in probe.runs])
    probe.monitor.record(margins)
    if probe.monitor.best_rounds == probe.monitor.rounds:
        probe.best_margins = margins
    if probe.monitor.should_stop():
        probe.runs.clear()


def _weigh(held: Dataset, initial: Floats, margins: list[Floats]) -> Floats:
    """The members' weights. For classes their sum is free, and acts as a temperature."""
    equal, judge = np.full(len(margins), 1 / len(margins)), choose_judges(None, held)[0]
    if isinstance(judge.score, LossChange):
        return equal
    steps = [each - initial for each in margins]

    def score(weights: Floats) -> float:
        return judge.score(sum((w * step for w, step in zip(weights, steps, strict=True)), initial))

    # Log loss has a natural unit. Any other is measured against itself.
    unit = 1.0 if held.classes else abs(score(equal)) or 1.0
    scale = held.rows / unit * (-1 if judge.higher_is_better else 1)

    def cost(weights: Floats) -> float:
        return scale * score(weights) + _PULL * float(np.square(weights - equal).sum())

    axes = np.eye(len(margins))
    moves = [a - b for a, b in product(axes, repeat=2) if (a != b).any()]
    weights = _descend(cost, equal, moves + ([*axes, *-axes] if held.classes else []))
    kept = np.where(weights >= _LEAST_SHARE * weights.sum(), weights, 0)
    return kept * float(weights.sum() / kept.sum())


def _descend(cost: Callable[[Floats], float], point: Floats, moves: list[Floats]) -> Floats:
    """A pattern search among weights from 0 to 2 that are not all 0."""
    least = cost(point)
    for size in (1 / 4, 1 / 16, 1 / 64):
        improved = True
        while improved:
            improved = False
            for move in moves:
                trial = point + size * move
                if trial.min() >= 0 and 0 < trial.max() <= 2 and (value := cost(trial)) < least:
                    point, least, improved = trial, value, True
    return point


def _refit_params(leader: Params, stops: list[int]) -> Params:
    wanted = max(round(_MORE_ROUNDS * sum(stops) / len(stops)), _LEAST_ROUNDS)
    count = min(wanted, leader["n_estimators"])
    rate = leader["learning_rate"] * _FURTHER * stops[0] / count
    unwatched = replace(leader, early_stopping_rounds=0, validation_fraction=None)
    return replace(unwatched, n_estimators=count, learning_rate=rate)


def _refit(
    data: Dataset,
    probes: list[_Probe],
    weights: Floats,
    callbacks: Sequence[Callback],
    progress: Progress,
) -> ModelParts:
    """A round has a tree of each member for each output. The first member speaks for the rest."""
    leader, stops = probes[0].member, [probe.monitor.best_rounds for probe in probes]
    params = _refit_params(leader, stops)
    count = params["n_estimators"]
    at_once, threads = _share_threads(data, len(probes), leader)
    start = Start(data, leader, threads)
    runs = [Run(start, None, probe.member, threads) for probe in probes]
    rounds: list[Round] = []

    def finish() -> ModelParts:
        # The probe's score when it had gone the same share of its way.
        places = [number * stops[0] // count for number in range(len(rounds))]
        scores = probes[0].monitor.history
        history = {name: [row[place] for place in places] for name, row in scores.items()}
        return assemble(start, rounds, params, history)

    state = State(params["learning_rate"], lambda: Model(finish()))
    progress.begin("training", count)
    for number in range(data.first_round, data.first_round + count):
        rates = [state.learning_rate * stop / stops[0] for stop in stops]
        grown = grow(runs, rates, number, at_once)
        rounds.append([])
        for run, trees, weight in zip(runs, grown, weights, strict=True):
            run.add(trees)
            rounds[-1] += [tree.rounded(weight) for tree in trees]
        progress.advance()
        if not report_round(state, number, rounds[-1], {}, callbacks):
            break
    return finish()
