"""The learning curve: the held-out score, round by round."""

from typing import TYPE_CHECKING

import numpy as np

from hornbeam._types import Floats
from hornbeam.history import split_key
from hornbeam.inspection.formatting import rounded
from hornbeam.inspection.palette import BLUE, GREY, RED
from hornbeam.metric_names import BY_NAME
from hornbeam.model import Model
from hornbeam.plot.canvas import PLAIN, axes, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def learning_curve(
    model: Model,
    metric: str | None = None,
    *,
    higher_is_better: bool | None = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """Plots a metric of `model.history` against the round, and marks the best round.

    Rounds count from 1, so that `model[:k]` is the model at round k.

    Args:
        model: A model that was trained with held-out rows.
        metric: A key of `model.history`; by default, the first.
        higher_is_better: Which way the metric improves. A model does not record that for a metric
            of your own, so by default it is inferred.
        ax: The Axes to draw on; by default, those of a new figure.

    Returns:
        The matplotlib Axes.

    Examples:
        >>> hb.plot.learning_curve(model)
    """
    metric, scores = _scores(model, metric)
    rounds = model._spec.inherited_rounds + 1 + np.arange(len(scores))
    if higher_is_better is None:
        higher_is_better = _rises(model, metric, scores)
    best = scores.argmax() if higher_is_better else scores.argmin()
    ax = axes(ax)
    ax.plot(rounds, scores, color=BLUE)
    label = f"best: {rounded(scores[best])} at round {rounds[best]:,}"
    ax.plot(rounds[best], scores[best], "o", color=RED, label=label)
    if rounds[-1] > model.n_rounds:
        ax.axvspan(model.n_rounds, rounds[-1], color=GREY, alpha=0.15, lw=0, label="not kept")
    ax.locator_params(axis="x", integer=True, min_n_ticks=1)
    ax.set_xlabel("round")
    ax.set_ylabel(f"held-out {literal(metric)}", **PLAIN)
    ax.legend(title=f"{'higher' if higher_is_better else 'lower'} is better", frameon=False)
    return ax


def _scores(model: Model, metric: str | None) -> tuple[str, Floats]:
    history = model.history
    if not any(history.values()):
        raise ValueError(
            "this model has no held-out scores to draw; train with eval_set or validation_fraction"
        )
    metric = next(iter(history)) if metric is None else metric
    if metric not in history:
        raise ValueError(f"metric must be one of {list(history)}, not {metric!r}")
    return metric, np.array(history[metric])


def _rises(model: Model, metric: str, scores: Floats) -> bool:
    if (name := split_key(metric)[1]) in BY_NAME:
        return hasattr(BY_NAME[name], "higher_is_better")
    params = model.params
    if params.metric is None:  # the loss itself
        return False
    if params.early_stopping_rounds and metric == next(iter(model.history)):
        kept = model.n_rounds - model._spec.inherited_rounds
        if kept < len(scores):  # so it was cut at its best
            return bool(scores[kept - 1] > scores.min())
    # Boosting begins by improving.
    changed = scores[scores != scores[0]]
    return bool(len(changed) and changed[0] > scores[0])
