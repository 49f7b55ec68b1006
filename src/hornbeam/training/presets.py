"""The presets' recipe: fills in the parameters that were not given, and decides how to train.

A *member* is one set of tree parameters. `search` tries a few on held-out rows, and plans how far
each is to go and what it weighs in the blend. `final_run` carries out that plan.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from hornbeam.data.inference import id_columns
from hornbeam.model import Model
from hornbeam.params import DERIVED_FEATURES, PLAIN_VALUES, Params, only_given
from hornbeam.runtime import thread_count
from hornbeam.spec.label_pruning import without_unused_labels
from hornbeam.training.dataset import Dataset
from hornbeam.training.final_run import Plan, carry_out
from hornbeam.training.options import FitOptions
from hornbeam.training.outliers import with_capped_weights, without_outliers
from hornbeam.training.search import Effort, search

_Values = dict[str, Any]


class Recipe(NamedTuple):
    """What sets one preset apart from the others. Work is rows x features x trees a round."""

    # The search's learning rate, and a factor on the leaves of a tree.
    rate: float
    leaves: float
    # A small table is searched on several folds, until about so many rows have been held out.
    most_folds: int
    rows_to_hold: int
    # The final run has this many rounds for each that the search found best, and at least so many.
    rounds_factor: float
    least_rounds: int
    most_members: int
    # Above so much work there is only one member, or none that derives features from numbers.
    most_work_to_blend: float
    most_work_to_derive: float


RECIPES = {
    "fast": Recipe(0.2, 0.6, 1, 0, 1.2, 40, 2, 3e6, 0),
    "auto": Recipe(0.125, 0.67, 3, 5000, 1.3, 80, 3, 3e6, 3e6),
    "best": Recipe(0.07, 1.0, 6, 30_000, 2.0, 200, 3, 3e7, 1e8),
}

# These two are for a rate of 0.1. A long search quickens, and so goes as far as in 1,000 rounds.
_PATIENCE, _MOST_SEARCH_ROUNDS = 30, 550
# A table with fewer rows than this cannot spare enough of them for early stopping.
_LEAST_ROWS_TO_HOLD_OUT = 40
# A fit that is given so few rounds cannot overshoot by much, and a search would take longer.
_MOST_ROUNDS_WITHOUT_SEARCH = 100
# Beyond so many features, the time goes to searching them for splits, however few the rows.
_WIDE = 500
# Under a shorter limit there is one fold and no choosing of features, which cannot be cut short.
_LEAST_SECONDS_TO_DERIVE = 10


def run_preset(data: Dataset, eval_sets: Sequence[Dataset], options: FitOptions) -> Model:
    """Plans a fit by its preset, and carries it out. Only the last of `eval_sets` has a say."""
    given, validation = options.params, eval_sets[-1] if eval_sets else None
    if given.preset == "plain":
        return carry_out(data, eval_sets, Plan([_resolve(given, PLAIN_VALUES)]), options)
    data, recipe = without_outliers(data), RECIPES[given.preset or "auto"]
    shared = PLAIN_VALUES | _regularisers(with_capped_weights(data), given, recipe)
    if not _searches(data, given):
        shared |= _schedule_without_search(data, validation, given) | _general_member(data)
        return carry_out(data, eval_sets, Plan([_resolve(given, shared)]), options)
    if given.vector_leaves is None:
        given = replace(given, vector_leaves=_suits_vector_leaves(data))
    if (given.time_limit or math.inf) < _LEAST_SECONDS_TO_DERIVE:
        recipe = recipe._replace(most_work_to_derive=0, most_folds=1)
    trees = data.trees_a_round(given)
    shared |= _schedule_of_search(data, given, recipe, trees)
    free = replace(given, n_estimators=None, learning_rate=None)
    seed = given.random_state or 0
    members = [
        _resolve(replace(free, random_state=(seed + number) % 2**64), shared | member)
        for number, member in enumerate(_members(data, recipe, trees))
    ]
    folds = 1 if _width(data) > _WIDE else round(recipe.rows_to_hold / data.rows)
    effort = Effort(
        min(max(folds, 1), recipe.most_folds), recipe.rounds_factor, recipe.least_rounds
    )
    return carry_out(data, eval_sets, search(data, validation, members, effort, options), options)


def drop_unused_labels(model: Model, data: Dataset) -> Model:
    """Drops the ids and free text that a model has no use for. Its codes are then not `data`'s."""
    ids = [] if data.init_model else id_columns(data.schema, data.features, data.targets.comm)
    spec = without_unused_labels(model._spec, ids)
    return model if spec is model._spec else Model(spec)


def _searches(data: Dataset, given: Params) -> bool:
    """Whether held-out rows have anything to decide, and there are enough of them."""
    rounds, patience = given.n_estimators, given.early_stopping_rounds
    is_short = rounds is not None and rounds <= _MOST_ROUNDS_WITHOUT_SEARCH
    is_settled = rounds is not None and given.learning_rate is not None and not patience
    return not (is_short or is_settled or patience == 0) and _can_hold_out(data)


def _can_hold_out(data: Dataset) -> bool:
    """Whether there are enough rows, or groups, to hold some out for early stopping."""
    group, comm = data.targets.group, data.targets.comm
    units = data.rows if group is None else sum(comm.allgather(len(np.unique(group))))
    return data.rows >= _LEAST_ROWS_TO_HOLD_OUT and units >= max(4, 2 * len(data.classes or ()))


def _resolve(given: Params, preset: _Values) -> Params:
    """Lays the given parameters over a preset's."""
    values = dict(preset)
    if given.max_depth is not None or given.max_leaves is not None:
        values |= {"max_depth": 0, "max_leaves": 0}
    if given.method == "gradient":
        values |= {"reg_lambda": 0.0, "reg_alpha": 0.0, "reg_gamma": 0.0}
    return Params(**values | only_given(given))


def _width(data: Dataset) -> int:
    """Estimates the features that trees will test, with the target encodings and text scores."""
    encodings = len(data.schema.categories()) * min(data.outputs, 8)
    return len(data.schema.listed_columns()) + encodings + len(data.features.texts) * data.outputs


def _suits_vector_leaves(data: Dataset) -> bool:
    """Whether there are enough classes for one tree a round to serve them all."""
    least = 3 if _width(data) > _WIDE else 8
    return data.classes is not None and data.outputs >= least


def _max_leaves(data: Dataset, recipe: Recipe) -> int:
    return max(round(min(math.sqrt(data.rows) / 3, 128) * recipe.leaves), 8)


def _general_member(data: Dataset) -> _Values:
    """Chooses the tree parameters for a booster that is not blended with others."""
    stride = 16 if data.rows < 10_000 else 1
    noise = {"split_noise": 0.5, "colsample": 0.6, "subsample": 0.9}
    return {"leaf_smoothing": 20, "threshold_stride": stride, **noise}


def _members(data: Dataset, recipe: Recipe, trees: int) -> list[_Values]:
    """Chooses the sets of tree parameters that the search tries."""
    width = _width(data)
    work = data.rows * width * trees if width <= _WIDE else math.inf
    derived = {"derived_features": DERIVED_FEATURES} if work <= recipe.most_work_to_derive else {}
    # Three unlike learners, as a blend gains from errors that differ: large best-first trees,
    # CatBoost's symmetric trees, and trees with nearly random thresholds, like extra-trees.
    greedy: _Values = {"max_leaves": 2 * _max_leaves(data, recipe), "max_depth": 8}
    greedy |= {"leaf_smoothing": 20, "subsample": 0.9, "split_noise": 0.8}
    # Splits on sets of labels find what a target encoding cannot show. One such member is enough.
    encoded_only: _Values = {"category_splits": "statistics"}
    random = encoded_only | {"leaf_smoothing": 2, "threshold_stride": 256, "colsample": 0.7}
    symmetric = encoded_only | {"symmetric": True, "max_leaves": 0, "max_depth": 6}
    symmetric |= {"leaf_smoothing": 5, "max_bins": 63, "threshold_stride": 4, "split_noise": 0.5}
    if work > recipe.most_work_to_blend:
        # With many classes, either may be a tenth better.
        tries_both = data.outputs > 2 and work <= 10 * recipe.most_work_to_blend
        return [_general_member(data) | derived, *[random | derived] * tries_both]
    # Derived features lose on some tables. The blend then leans on the member that lacks them.
    return [greedy, symmetric | derived, random | derived][: recipe.most_members]


def _most_rounds(data: Dataset, trees: int) -> int:
    """Caps the rounds. A large table gets fewer and longer steps, to keep the wait reasonable."""
    most = 1000 if trees == 1 and _width(data) <= _WIDE else 400
    return min(most, max(round(1e6 / math.sqrt(data.rows * trees)), 200))


def _schedule_of_search(data: Dataset, given: Params, recipe: Recipe, trees: int) -> _Values:
    """Chooses the search's rounds, rate and patience. A slower given rate would only waste time."""
    scale = 0.1 / recipe.rate
    rounds = round(_most_rounds(data, trees) * scale)
    rate = max(recipe.rate, min(40 / rounds, 0.3), given.learning_rate or 0)
    rounds = min(rounds, round(_MOST_SEARCH_ROUNDS * scale))
    if given.early_stopping_rounds:
        rounds = min(rounds, given.n_estimators or rounds)
    patience = round(_PATIENCE * scale)
    return {"n_estimators": rounds, "learning_rate": rate, "early_stopping_rounds": patience}


def _schedule_without_search(data: Dataset, validation: Dataset | None, given: Params) -> _Values:
    """Chooses the rounds, the learning rate and the patience of a single run."""
    patience = given.early_stopping_rounds
    if patience is None:
        patience = _PATIENCE if validation is not None and given.n_estimators is None else 0
    most_rounds = _most_rounds(data, data.trees_a_round(given))
    rounds = given.n_estimators or (most_rounds if patience else 100)
    rate = max(0.1, 40 / most_rounds) if patience else min(0.3, 1 / math.sqrt(rounds))
    return {"n_estimators": rounds, "learning_rate": rate, "early_stopping_rounds": patience}


def _regularisers(data: Dataset, given: Params, recipe: Recipe) -> _Values:
    """Chooses the size limits and the penalties that all the members share."""
    unit = _typical_hessian(data, given)
    return {
        "preset": given.preset or "auto",
        "category_splits": "both",
        "derived_features": ("calendar",),
        "max_depth": 0,
        "max_leaves": _max_leaves(data, recipe),
        "min_samples_leaf": 2 if data.rows >= _LEAST_ROWS_TO_HOLD_OUT else 1,
        # Never 1, or a column of ids would be learnt by heart.
        "min_samples_category": min(max(data.rows // 500, min(data.rows // 20, 10), 2), 100),
        "min_child_weight": 1e-3 * unit,
        "reg_lambda": 0.1 * unit,
        "max_step": 0.0 if data.link_traits.has_margins_in_target_units else 4.0,
    }


def _typical_hessian(data: Dataset, given: Params) -> float:
    """Estimates a row's typical hessian, which under the exp link follows the target's scale."""
    mean_weight = data.targets.total_weight / data.rows
    if not data.link_traits.has_log_margins or given.method == "gradient":
        return mean_weight
    derivatives = data.loss._derivatives(data.targets, data.outputs, thread_count(given.n_jobs))
    if (hessians := derivatives(data.margins_at(data.best_constants()))[1]) is None:
        return mean_weight
    typical = min(data.targets.total(row) for row in hessians) / data.rows
    return typical if 0 < typical < math.inf else mean_weight
