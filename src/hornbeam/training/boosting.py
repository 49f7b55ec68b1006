"""The boosting loop."""

from dataclasses import replace

import numpy as np

from hornbeam import _core
from hornbeam._types import Floats
from hornbeam.data.values import Kind
from hornbeam.losses.links import link_of
from hornbeam.params import Params
from hornbeam.parts import ModelParts
from hornbeam.runtime import thread_count
from hornbeam.training.dataset import Dataset
from hornbeam.training.monitor import Monitor, choose_judge, name_of
from hornbeam.training.objective import Objective
from hornbeam.training.progress import Progress

_GROWTH_PARAMETERS = (
    *("max_depth", "max_leaves", "min_samples_leaf", "min_samples_category", "min_child_weight"),
    *("reg_lambda", "reg_alpha", "reg_gamma", "subsample", "colsample"),
)


def boost(
    data: Dataset, validation: Dataset | None, params: Params, progress: Progress
) -> ModelParts:
    """One run with resolved parameters, cut at its best round if it stops early."""
    run = _Run(data, params)
    objective, grower, margins = run.objective, run.grower, run.margins
    metric, monitor = run.watch(validation) if validation else ("", None)
    rounds: list[list[_core.Tree]] = []

    for number in range(params["n_estimators"]):
        trees = grower.grow(*objective.gradients(margins), number)
        if objective.searches_line:
            run.search_leaves(trees)
        for tree in trees:
            tree.shrink(params["learning_rate"], objective.largest_step)
        grower.add_leaves(trees, margins)
        rounds.append(trees)
        progress.advance()
        if monitor and monitor.should_stop(trees):
            break

    if monitor and params.early_stopping_rounds:
        del rounds[monitor.best_rounds :]
    return run.finish(rounds, {metric: tuple(monitor.scores)} if monitor else {})


class _Run:
    """The state of one run, and the steps before and after its loop."""

    def __init__(self, data: Dataset, params: Params) -> None:
        self._data, self._params = data, params
        self._threads = threads = thread_count(params.n_jobs)
        self._link = link_of(params.loss, len(data.classes or ()))
        self.objective = Objective(params.loss, data, params["method"], threads)
        self.margins = self.objective.start(params.initial_margin)
        self._initial_margins = self.margins[:, 0].tolist()
        self._binning = _core.Binning(
            data.features,
            [len(c.labels) if c.kind is Kind.CATEGORY else -1 for c in data.schema.columns],
            data.weights,
            None if params.max_bins == "exact" else params.max_bins,
            threads,
        )
        settings = _core.GrowthSettings(
            fit_least_squares=params.method == "gradient",
            seed=params["random_state"],
            **{name: params[name] for name in _GROWTH_PARAMETERS},
        )
        table = _core.BinnedTable(data.features, self._binning, True, threads)
        self.grower = _core.Grower(table, data.weights, settings, data.outputs, threads)

    def watch(self, validation: Dataset) -> tuple[str, Monitor]:
        params = self._params
        table = _core.BinnedTable(validation.features, self._binning, False, self._threads)
        margins: Floats = np.repeat(self.margins[:, :1], validation.rows, axis=1)
        metric, judge = choose_judge(params.metric, params.loss, self._link, validation)
        router = _core.Router(table, self._threads)
        return metric, Monitor(router, margins, judge, params["early_stopping_rounds"])

    def search_leaves(self, trees: list[_core.Tree]) -> None:
        for output, tree in enumerate(trees):
            leaf_of_row, leaves = self.grower.leaf_of_row(output), len(tree.leaf_values)
            tree.leaf_values = self.objective.best_steps(self.margins, output, leaf_of_row, leaves)

    def finish(
        self, rounds: list[list[_core.Tree]], history: dict[str, tuple[float, ...]]
    ) -> ModelParts:
        data, params = self._data, self._params
        trees = [tree for trees in rounds for tree in trees]
        # What is saved holds no code, and nothing that depends on the machine.
        metric = None if params.metric is None else name_of(params.metric)
        saved = replace(params, loss=name_of(params.loss), metric=metric, n_jobs=None, verbose=None)
        return ModelParts(
            data.schema,
            _core.assemble_forest(
                len(data.schema.columns), self._initial_margins, len(rounds), trees
            ),
            self._link,
            data.classes,
            params=saved,
            history=history,
        )
