"""The boosting loop."""

from collections.abc import Sequence
from dataclasses import replace

from hornbeam import _core
from hornbeam.losses.names import describe_loss
from hornbeam.model import Model
from hornbeam.params import Params
from hornbeam.parts import ModelParts
from hornbeam.runtime import thread_count
from hornbeam.training.callbacks import Callback, State, report_round
from hornbeam.training.dataset import Dataset
from hornbeam.training.judges import choose_judges, metric_name
from hornbeam.training.monitor import Monitor
from hornbeam.training.run import Run, Start

Round = list[_core.Tree]


def boost(
    data: Dataset, validation: Dataset | None, params: Params, callbacks: Sequence[Callback]
) -> ModelParts:
    """One run with resolved parameters, cut at its best round if it stops early."""
    threads = thread_count(params.n_jobs)
    start = Start(data, params, threads)
    run = Run(start, validation, params, threads)
    judges = choose_judges(params.metric, validation) if validation else []
    monitor = Monitor(judges, run.held_margins, params["early_stopping_rounds"])
    rounds: list[Round] = []
    state = State(
        params["learning_rate"], lambda: Model(assemble(start, rounds, params, monitor.history))
    )

    for number in range(data.first_round, data.first_round + params["n_estimators"]):
        (trees,) = grow([run], [state.learning_rate], number, 1)
        rounds.append([tree.rounded(1) for tree in trees])
        run.add(rounds[-1])
        scores = monitor.record(run.held_margins)
        if not report_round(state, number, rounds[-1], scores, callbacks) or monitor.should_stop():
            break

    if params.early_stopping_rounds:
        del rounds[monitor.best_rounds :]
    return assemble(start, rounds, params, monitor.history)


def grow(runs: Sequence[Run], rates: Sequence[float], number: int, threads: int) -> list[Round]:
    """The next round of each run, with this many runs at work at once."""
    derivatives = [run.objective.gradients(run.margins) for run in runs]
    rounds = _core.grow([run.grower for run in runs], derivatives, number, threads)
    for run, trees, rate in zip(runs, rounds, rates, strict=True):
        run.set_leaves(trees, rate)
    return rounds


def assemble(
    start: Start, rounds: list[Round], params: Params, history: dict[str, list[float]]
) -> ModelParts:
    data, features = start.data, start.schema.feature_count
    constant = _core.constant_forest(features, start.constants.tolist())
    base = data.base or ModelParts(start.schema, constant, data.link, data.classes)
    return replace(
        base,
        schema=start.schema,
        forest=_core.extend_forest(base.forest, rounds),
        params=_as_saved(params),
        history={name: tuple(scores) for name, scores in history.items()},
        inherited_rounds=data.first_round,
        calibration=None,
    )


def _as_saved(params: Params) -> Params:
    """Without code, or anything that depends on the machine."""
    metric = params.metric
    if metric is not None:
        metric = (
            tuple(map(metric_name, metric)) if isinstance(metric, tuple) else metric_name(metric)
        )
    loss = describe_loss(params.loss)
    return replace(params, loss=loss, metric=metric, n_jobs=None, verbose=None)
