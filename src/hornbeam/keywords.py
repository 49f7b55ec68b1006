"""The parameters as keyword arguments, for editors and type checkers.

build_tools/parameters.py writes this file from `Params`. Edit that class, and not this.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict

from hornbeam._types import LossLike


class Keywords(TypedDict, total=False):
    """The parameters of a fit. One that is left out, or None, comes from the preset."""

    preset: Literal["auto", "plain", "fast", "best"] | None
    """`"auto"`, the default, chooses from the data; `"fast"` gives one small model soon, and
    `"best"` the least loss; `"plain"` is the textbook algorithm."""
    loss: str | LossLike | None
    """a loss by name, or a `Loss`; by default, by target."""
    method: Literal["newton", "gradient"] | None
    """second-order boosting, or Friedman's with line search."""
    n_estimators: int | None
    """rounds of boosting."""
    learning_rate: float | None
    """shrinkage of each tree."""
    initial_margin: float | Iterable[float] | None
    """where boosting starts, before the link; by default, the best constant."""
    max_depth: int | None
    """most splits on a path; 0 for no limit."""
    max_leaves: int | None
    """most leaves in a tree; 0 for no limit."""
    min_samples_leaf: int | None
    """least rows in a leaf."""
    min_samples_category: int | None
    """least rows that a category needs in a node, or it goes the way of missing values."""
    min_child_weight: float | None
    """least hessian sum in a leaf."""
    reg_lambda: float | None
    """λ, the L2 penalty on leaf values."""
    reg_alpha: float | None
    """α, the L1 penalty on leaf values."""
    reg_gamma: float | None
    """γ, the price of a leaf."""
    subsample: float | None
    """share of the rows for each round."""
    colsample: float | None
    """share of the columns for each split."""
    leaf_smoothing: float | None
    """each node's value moves towards its parent's, as if by this many rows."""
    max_step: float | None
    """largest leaf value before shrinkage; 0 for no limit."""
    threshold_stride: int | None
    """a split may use only one in this many of a column's thresholds, from a random start."""
    split_noise: float | None
    """when columns compete for a split, each one's gain is cut at random by up to this share."""
    symmetric: bool | None
    """whether all the splits of a level test the same column and threshold."""
    vector_leaves: bool | None
    """whether one tree a round serves all the classes, targets or quantiles."""
    category_splits: Literal["sets", "statistics", "both"] | None
    """what trees test of a category: `"sets"` of labels, target `"statistics"`, or `"both"`."""
    max_bins: int | Literal["exact"] | None
    """most bins of a numeric column, or `"exact"` for every distinct value."""
    categorical: str | int | Iterable[str | int] | None
    """numeric columns to treat as categories."""
    text: str | int | Iterable[str | int] | None
    """columns of free text to learn from, or `"auto"` to find them."""
    derived_features: str | Iterable[str] | None
    """what features to derive: any of `"calendar"`, `"arithmetic"` and `"linear"`."""
    monotone: Mapping[Any, int] | None
    """`{column: 1 or -1}`: predictions never fall, or never rise, as that column rises."""
    interactions: Iterable[Iterable[str | int]] | None
    """lists of columns that may meet on a path; a column in none meets no other."""
    class_weight: str | Mapping[Any, float] | None
    """`{class: factor}` on the weights, or `"balanced"` to make all classes weigh the same."""
    early_stopping_rounds: int | None
    """rounds without a better score before stopping at the best; 0 for never."""
    validation_fraction: float | None
    """share of the rows to hold out when there is no `eval_set`; 0.15 if stopping needs some."""
    metric: str | Callable[..., Any] | Sequence[str | Callable[..., Any]] | None
    """a name from `hb.metrics`, a function `f(y, prediction, weight)`, a scikit-learn metric or
    scorer, or a list of those, of which the first decides when to stop; by default, the loss's
    own."""
    time_limit: float | None
    """seconds in which the fit is to finish; the one setting under which it need not repeat."""
    random_state: int | None
    """seed for sampling."""
    n_jobs: int | None
    """threads; by default, all usable."""
    verbose: bool | int | Literal["auto"] | None
    """whether to show progress, or a number above 1 for a line every so many rounds; by default, a
    bar for long fits on a terminal or in a notebook."""
