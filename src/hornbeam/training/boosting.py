"""The boosting loop."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hornbeam import _core
from hornbeam._types import Floats
from hornbeam.data.values import Kind
from hornbeam.losses.names import describe_loss
from hornbeam.model import Model
from hornbeam.params import Params
from hornbeam.parts import ModelParts
from hornbeam.runtime import thread_count
from hornbeam.training.callbacks import Callback, State
from hornbeam.training.constraints import interaction_groups, monotone_directions
from hornbeam.training.dataset import Dataset
from hornbeam.training.judges import choose_judges, metric_name
from hornbeam.training.monitor import Monitor
from hornbeam.training.objective import make_objective

_GROWTH_PARAMETERS = (
    *("max_depth", "max_leaves", "min_samples_leaf", "min_samples_category", "min_child_weight"),
    *("reg_lambda", "reg_alpha", "reg_gamma", "subsample", "colsample"),
)


def boost(
    data: Dataset, validation: Dataset | None, params: Params, callbacks: Sequence[Callback]
) -> ModelParts:
    """One run with resolved parameters, cut at its best round if it stops early."""
    run = _Run(data, validation, params)
    objective, grower, margins, monitor = run.objective, run.grower, run.margins, run.monitor
    state = State(params["learning_rate"], lambda: Model(run.finish(len(run.rounds))))

    for number in range(run.first_round, run.first_round + params["n_estimators"]):
        trees = grower.grow(*objective.gradients(margins), number)
        if run.searches_line:
            run.search_leaves(trees)
        for tree in trees:
            tree.shrink(state.learning_rate, objective.largest_step)
        grower.add_leaves(trees, margins)
        run.rounds.append(trees)
        state.round, state.scores = number + 1, run.score(trees)
        for callback in callbacks:
            callback(state)
        if state.stopped or (monitor and monitor.should_stop()):
            break

    return run.finish(monitor.best_rounds if monitor and params.early_stopping_rounds else None)


class _Run:
    """The state of one run, and the steps before and after its loop."""

    def __init__(self, data: Dataset, validation: Dataset | None, params: Params) -> None:
        self._data, self._params = data, params
        threads, weights = thread_count(params.n_jobs), data.targets.weight
        settings = _growth_settings(data, params)
        self.objective = make_objective(data, params["method"], threads)
        self._constants = self._initial_margins()
        self.margins = data.margins_at(self._constants)
        self.searches_line = self.objective.begin(self.margins)
        self.first_round = data.base.forest.round_count if data.base else 0
        self.rounds: list[list[_core.Tree]] = []
        binning = _core.Binning(
            data.features,
            [len(c.labels) if c.kind is Kind.CATEGORY else -1 for c in data.schema.columns],
            weights,
            None if params.max_bins == "exact" else params.max_bins,
            threads,
        )
        table = _core.BinnedTable(data.features, binning, True, threads)
        self.grower = _core.Grower(table, weights, settings, data.outputs, threads)
        self.monitor = None
        if validation:
            table = _core.BinnedTable(validation.features, binning, False, threads)
            self._router = _core.Router(table, threads)
            self._held_margins = validation.margins_at(self._constants)
            judges = choose_judges(params.metric, validation)
            self.monitor = Monitor(judges, self._held_margins, params["early_stopping_rounds"])

    def _initial_margins(self) -> Floats:
        outputs, given = self._data.outputs, self._params.initial_margin
        if self._data.base:
            return np.zeros(outputs)
        constants = np.ravel(self.objective.best_constants() if given is None else given)
        if len(constants) not in (1, outputs) or not np.isfinite(constants).all():
            source = "the loss's best constant" if given is None else "initial_margin"
            raise ValueError(f"{source} must be one finite number or {outputs}: {constants}")
        return np.resize(constants, outputs).astype(np.float64)

    def search_leaves(self, trees: list[_core.Tree]) -> None:
        for output, tree in enumerate(trees):
            leaf_of_row, leaves = self.grower.leaf_of_row(output), len(tree.leaf_values)
            tree.leaf_values = self.objective.best_steps(self.margins, output, leaf_of_row, leaves)

    def score(self, trees: list[_core.Tree]) -> dict[str, float]:
        if not self.monitor:
            return {}
        self._router.add_leaves(trees, self._held_margins)
        self.monitor.record()
        return {name: scores[-1] for name, scores in self.monitor.history.items()}

    def finish(self, rounds: int | None) -> ModelParts:
        data, history = self._data, self.monitor.history if self.monitor else {}
        start = data.base or ModelParts(
            data.schema,
            _core.constant_forest(len(data.schema.columns), self._constants.tolist()),
            data.link,
            data.classes,
        )
        return replace(
            start,
            schema=data.schema,
            forest=_core.extend_forest(start.forest, self.rounds[:rounds]),
            params=_as_saved(self._params),
            history={name: tuple(scores) for name, scores in history.items()},
            inherited_rounds=self.first_round,
            calibration=None,
        )


def _growth_settings(data: Dataset, params: Params) -> _core.GrowthSettings:
    settings = _core.GrowthSettings()
    for name in _GROWTH_PARAMETERS:
        setattr(settings, name, params[name])
    settings.fit_least_squares, settings.seed = params.method == "gradient", params["random_state"]
    settings.monotone = monotone_directions(data, params)
    settings.interactions = interaction_groups(data, params)
    return settings


def _as_saved(params: Params) -> Params:
    """Without code, or anything that depends on the machine."""
    metric = params.metric
    if metric is not None:
        metric = (
            tuple(map(metric_name, metric)) if isinstance(metric, tuple) else metric_name(metric)
        )
    loss = describe_loss(params.loss)
    return replace(params, loss=loss, metric=metric, n_jobs=None, verbose=None)
