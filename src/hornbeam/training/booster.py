"""One sequence of trees, each fitted to the gradients that those before it left."""

import math
from collections.abc import Sequence

import numpy as np

from hornbeam import _core
from hornbeam._types import Floats
from hornbeam.params import Params
from hornbeam.training.binning import fit_binning
from hornbeam.training.constraints import interaction_groups, monotone_directions
from hornbeam.training.dataset import Dataset
from hornbeam.training.leaf_grid import LeafGrid
from hornbeam.training.threads import Threads
from hornbeam.training.training_set import TrainingSet

# The trees of one round: one for each output, or one with vector leaves for them all.
Round = list[_core.Tree]

_GROWTH_PARAMETERS = (
    *("max_depth", "max_leaves", "min_samples_leaf", "min_samples_category", "min_child_weight"),
    *("reg_lambda", "reg_alpha", "reg_gamma", "subsample", "colsample"),
    *("threshold_stride", "split_noise", "symmetric", "vector_leaves"),
)


class Booster:
    """The state of one boosting run: its binned rows, its tree grower and its margins.

    Margins are the raw scores before the link, as `(outputs, rows)`.

    Attributes:
        learning_rate: The shrinkage of the next round, which a callback may change.
        latest_trees: The trees of the last round; with a `weight`, as a model stores them.
        initial_margins: Where the margins start. The first round may move them onto its grid.
        routers: For each set of held-out rows, what sends them down its trees.
    """

    def __init__(
        self,
        training: TrainingSet,
        held_out: Sequence[Dataset],
        params: Params,
        threads: Threads,
        weight: float | None = None,
    ) -> None:
        """Bins the training and the held-out rows, and starts the training margins.

        `weight` is the booster's factor in a model, or None if no model will hold its trees. With
        one, margins add up the leaves as that model stores them, so that later rounds make up for
        the rounding.
        """
        data, targets = training.data, training.data.targets
        self.params, self._loss, self._targets = params, data.loss, targets
        self._threads, self._weight, self._init_model = threads.total, weight, data.init_model
        # A tree has one grid, which would round away the leaves of an output on a smaller scale.
        mixes_scales = params["vector_leaves"] and _has_unlike_outputs(data)
        self._uses_grid = params.preset != "plain" and not mixes_scales
        self._grid: LeafGrid | None = None
        self.initial_margins = training.initial_margins
        self.learning_rate: float = params["learning_rate"]
        self.latest_trees: Round = []

        features = training.training_features(params["random_state"])
        category_counts = training.category_counts(params)
        max_bins = None if params.max_bins == "exact" else params.max_bins
        binning = fit_binning(
            features, category_counts, targets, max_bins, _least_rows(params), self._threads
        )
        settings = _growth_settings(training, binning, params)
        # True: the table is for growing, so it also keeps its bins by row, for histograms.
        bins = _core.BinnedTable(features.batches(), data.local_rows, binning, True, self._threads)
        self.grower = _core.Grower(
            bins, targets.comm, targets.weight, settings, data.outputs, *threads
        )
        self._bins = bins
        self.routers: list[_core.Router] = []
        for rows in held_out:
            batches = training.batches_of(rows.features)
            bins = _core.BinnedTable(batches, rows.local_rows, binning, False, self._threads)
            self.routers.append(_core.Router(bins, self._threads))

        # These are allocated after binning, whose batches of rows set the peak of memory.
        self._derivatives = data.loss._derivatives(targets, data.outputs, self._threads)
        self._margins = data.margins_at(training.initial_margins)
        self._uses_line_search = data.loss._needs_line_search(
            targets, self._margins, params["method"]
        )
        self._step_limit = data.loss._step_limit(has_classes=data.classes is not None)

    def compute_derivatives(self) -> tuple[Floats, Floats | None]:
        """Computes the loss's gradients and hessians at the margins; hessians of None are all 1."""
        gradients, hessians = self._derivatives(self._margins)
        return gradients, None if self._uses_line_search else hessians

    def set_leaf_values(self, trees: Round) -> None:
        """Smooths and clips the leaves, and multiplies them by the learning rate.

        They arrive as Newton steps. If the hessian is of no use, a line search replaces them first.
        """
        params, rate = self.params, self.learning_rate
        limit = min(params["max_step"] or math.inf, self._step_limit / rate)
        for output, tree in enumerate(trees):
            if self._uses_line_search:
                count, outputs = (
                    len(tree.leaf_values) // tree.width,
                    range(output, output + tree.width),
                )
                tree.leaf_values = np.concatenate([self._line_search(k, count) for k in outputs])
            tree.shrink(params["leaf_smoothing"], limit, rate)

    def update_margins(self, trees: Round) -> None:
        """Adds the trees' predictions to the margins."""
        self.grower.add_leaves(self._accept(trees), self._margins)

    def replay(self, trees: Round) -> None:
        """Updates the margins by trees that an earlier attempt grew on the same table."""
        _core.Router(self._bins, self._threads).add_leaves(self._accept(trees), self._margins)

    def _accept(self, trees: Round) -> Round:
        """Records a round's trees as `latest_trees`, and gives those to add to the margins."""
        self.latest_trees = trees
        if (weight := self._weight) is not None:
            trees = self.latest_trees = self._as_stored(trees, weight)
            trees = trees if weight == 1 else [tree.rounded(1 / weight) for tree in trees]
        return trees

    def _as_stored(self, trees: Round, weight: float) -> Round:
        if not self._uses_grid:
            return [tree.rounded(weight) for tree in trees]
        self._grid = self._grid or self._start_grid(trees, weight)
        return self._grid.round(trees, weight)

    def _start_grid(self, trees: Round, weight: float) -> LeafGrid:
        if self._init_model:
            return LeafGrid.for_continuing(self._init_model.forest)
        grid = LeafGrid.for_new_model(self.initial_margins, trees, weight)
        self._margins += (grid.initial_margins - self.initial_margins)[:, None]
        self.initial_margins = grid.initial_margins
        return grid

    def _line_search(self, output: int, leaf_count: int) -> Floats:
        targets, leaf_of_row = self._targets, self.grower.leaf_of_row(output)
        leaves = targets.reductions.grouped(targets.weight, leaf_of_row, leaf_count, self._threads)
        return self._loss._best_steps(targets, self._margins, leaves, output)


def grow_trees(
    boosters: Sequence[Booster],
    derivatives: list[tuple[Floats, Floats | None]],
    round_number: int,
) -> list[Round]:
    """Grows each booster's next trees from histograms, in the core.

    The way there, in csrc: `grow` in bindings/training.cpp, then `Grower::grow_tree`,
    `TreeBuilder::build` and `HistogramBuilder` in grow/.
    """
    return _core.grow([booster.grower for booster in boosters], derivatives, round_number)


def _has_unlike_outputs(data: Dataset) -> bool:
    """Whether there are several outputs, each of which may have a unit of its own."""
    return data.outputs > 1 and data.link_traits.may_mix_scales


def _least_rows(params: Params) -> int:
    """Gives the size of a leaf, or 0 if even features that cannot split must keep their numbers.

    Random draws go by those numbers, and "plain" promises the same trees in every release.
    """
    draws = params["colsample"] < 1 or params["split_noise"] or params["threshold_stride"] > 1
    return 0 if draws and params.preset == "plain" else int(params["min_samples_leaf"])


def _growth_settings(
    training: TrainingSet, binning: _core.Binning, params: Params
) -> _core.GrowthSettings:
    """Copies the tree parameters and the constraints into the core's settings."""
    settings = _core.GrowthSettings()
    for name in _GROWTH_PARAMETERS:
        setattr(settings, name, params[name])
    settings.fit_least_squares, settings.seed = params.method == "gradient", params["random_state"]
    # That lets workers split ahead, but "plain" promises the same trees in every release.
    settings.draws_by_path = params.preset != "plain"
    settings.balances_outputs = _has_unlike_outputs(training.data)
    if params.monotone or params.interactions is not None:
        every = training.schema.feature_sources()
        sources = [every[feature] for feature in binning.columns]
        settings.monotone = monotone_directions(training.data, params, sources)
        settings.interactions = interaction_groups(training.schema, params, sources)
    return settings
