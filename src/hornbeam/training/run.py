"""One sequence of boosting rounds, each on the residuals of those before."""

import math
from dataclasses import replace

import numpy as np

from hornbeam import _core
from hornbeam._types import Features, Floats
from hornbeam.data.features import as_blocks, batches_of, by_batch
from hornbeam.data.values import Kind
from hornbeam.params import Params
from hornbeam.sums import Leaves
from hornbeam.training.binning import fit_binning
from hornbeam.training.constraints import feature_directions, feature_groups, may_meet
from hornbeam.training.dataset import Dataset
from hornbeam.training.objective import make_objective
from hornbeam.training.statistics import CategoryStatistics

_GROWTH_PARAMETERS = (
    *("max_depth", "max_leaves", "min_samples_leaf", "min_samples_category", "min_child_weight"),
    *("reg_lambda", "reg_alpha", "reg_gamma", "subsample", "colsample"),
    *("threshold_stride", "split_noise", "symmetric"),
)
# In place of a count of categories, for the core.
_NUMERIC, _UNUSED = -1, -2
# Beyond 255 labels, sets overfit more than they add to statistics, and outgrow a byte.
_MOST_LABELS_FOR_SETS = {"sets": math.inf, "both": 255, "statistics": 0}


class Start:
    """What runs on the same rows share: the initial margins, and the look-ups in `schema`."""

    def __init__(self, data: Dataset, params: Params, threads: int) -> None:
        self.data, self.schema, self._statistics = data, data.schema, None
        objective = make_objective(data, params["method"], threads)
        given = 0.0 if data.base else params.initial_margin
        constants = np.ravel(objective.best_constants() if given is None else given)
        if len(constants) not in (1, data.outputs) or not np.isfinite(constants).all():
            source = "the loss's best constant" if given is None else "initial_margin"
            raise ValueError(f"{source} must be one finite number or {data.outputs}: {constants}")
        self.constants = np.resize(constants, data.outputs).astype(np.float64)
        has_categories = any(column.kind is Kind.CATEGORY for column in data.schema.columns)
        if params.category_splits != "sets" and has_categories and not data.base:
            margins = data.margins_at(self.constants)
            objective.begin(margins)
            gradients, hessians = objective.gradients(margins)
            pairs = may_meet(data.schema, params)
            self._statistics = CategoryStatistics(data, gradients, hessians, pairs, threads)
            self.schema = replace(data.schema, lookups=self._statistics.lookups)

    def training_features(self, seed: int) -> Features:
        if self._statistics is None:
            return self.features_of(self.data)
        return [*as_blocks(self.data.features), *self._statistics.training_features(seed)]

    def features_of(self, rows: Dataset) -> Features:
        """As a finished model would see them."""
        if not self.schema.lookups:
            return rows.features
        lookups = _core.Lookups(self.schema.lookups, len(self.schema.columns))
        return [
            *as_blocks(rows.features),
            by_batch(lambda batch: lookups.values_of(batch).T, rows.features),
        ]

    def feature_kinds(self, category_splits: str) -> list[int]:
        schema = self.schema
        kinds = [len(c.labels) if c.kind is Kind.CATEGORY else _NUMERIC for c in schema.columns]
        kinds += [_NUMERIC] * (schema.feature_count - len(kinds))
        for position in self._columns_with_statistics():
            if kinds[position] > _MOST_LABELS_FOR_SETS[category_splits] or not kinds[position]:
                kinds[position] = _UNUSED
        return kinds if set(kinds) != {_UNUSED} else [0, *kinds[1:]]

    def _columns_with_statistics(self) -> list[int]:
        """Those that statistics speak for in full, even if only to say that they are noise."""
        if self._statistics is None:
            return [lookup.columns[0] for lookup in self.schema.lookups if len(lookup.columns) == 1]
        columns = enumerate(self.schema.columns) if self._statistics.covers_every_output else ()
        return [position for position, column in columns if column.kind is Kind.CATEGORY]


class Run:
    def __init__(self, start: Start, held: Dataset | None, params: Params, threads: int) -> None:
        data, targets = start.data, start.data.targets
        self._params = params
        self._leaves = Leaves(targets.weight, threads=threads, team=targets.team)
        features = start.training_features(params["random_state"])
        kinds = start.feature_kinds(params["category_splits"])
        settings = _growth_settings(start, kinds, params)
        max_bins = None if params.max_bins == "exact" else params.max_bins
        binning = fit_binning(features, kinds, targets, max_bins, threads)
        table = _core.BinnedTable(batches_of(features), data.own_rows, binning, True, threads)
        self.grower = _core.Grower(
            table, targets.team, targets.weight, settings, data.outputs, threads
        )
        self._router, self.held_margins = None, np.empty((data.outputs, 0))
        if held:
            batches = batches_of(start.features_of(held))
            table = _core.BinnedTable(batches, held.own_rows, binning, False, threads)
            self._router = _core.Router(table, threads)
            self.held_margins = held.margins_at(start.constants)
        # These come last, so that they do not add to the memory of a reader of batches.
        self.objective = make_objective(data, params["method"], threads)
        self.margins = data.margins_at(start.constants)
        self._searches_line = self.objective.begin(self.margins)

    def set_leaves(self, trees: list[_core.Tree], learning_rate: float) -> None:
        params = self._params
        limit = min(params["max_step"] or math.inf, self.objective.largest_step / learning_rate)
        for output, tree in enumerate(trees):
            if self._searches_line:
                tree.leaf_values = self._best_steps(output, len(tree.leaf_values))
            tree.shrink(params["leaf_smoothing"], limit, learning_rate)

    def add(self, trees: list[_core.Tree]) -> None:
        self.grower.add_leaves(trees, self.margins)
        if self._router:
            self._router.add_leaves(trees, self.held_margins)

    def _best_steps(self, output: int, count: int) -> Floats:
        leaves = self._leaves._replace(of_row=self.grower.leaf_of_row(output), count=count)
        return self.objective.best_steps(self.margins, leaves, output)


def _growth_settings(start: Start, kinds: list[int], params: Params) -> _core.GrowthSettings:
    settings = _core.GrowthSettings()
    for name in _GROWTH_PARAMETERS:
        setattr(settings, name, params[name])
    settings.fit_least_squares, settings.seed = params.method == "gradient", params["random_state"]
    pairs = zip(start.schema.feature_sources(), kinds, strict=True)
    sources = [columns for columns, kind in pairs if kind != _UNUSED]
    settings.monotone = feature_directions(start.data, params, sources)
    settings.interactions = feature_groups(start.schema, params, sources)
    return settings
