"""Every training parameter, defined once with its meaning, its check and its plain value."""

import inspect
import re
import textwrap
from collections.abc import Callable, Iterator, Mapping
from dataclasses import Field, dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any, Literal, TypeVar, get_args

from hornbeam import param_checks as checks
from hornbeam._types import ColumnName, Label

if TYPE_CHECKING:
    from hornbeam.porting import Caller

DERIVED_FEATURES = ("calendar", "arithmetic", "linear")
_Documented = TypeVar("_Documented", bound=Callable[..., Any])


def _parameter(meaning: str, check: checks.Check, plain: Any = None, accepts: str = "") -> Any:
    facts = {"meaning": meaning, "check": check, "plain": plain, "accepts": accepts}
    return field(default=None, metadata=facts)


@dataclass(frozen=True, kw_only=True, eq=False)
class Params(Mapping[str, Any]):
    """The parameters of a fit, as `model.params` gives them. One that is None is unset.

    Each is an attribute, and the whole is also a read-only mapping from their names.
    `help(hb.train)` and the manual's page of parameters explain them.

    Examples:
        >>> model.params.learning_rate
        >>> dict(model.params)
    """

    preset: Literal["auto", "plain", "fast", "best"] | None = _parameter(
        '`"auto"`, the default, chooses from the data; `"fast"` gives one small model soon, and '
        '`"best"` the least loss; `"plain"` is the textbook algorithm',
        checks.one_of("auto", "plain", "fast", "best"),
    )
    loss: Any = _parameter(
        "a [loss](tasks.md) by name, or a `Loss`; by default, by target",
        checks.name_or(
            "an instance of Loss", lambda value: callable(getattr(value, "gradients", None))
        ),
        accepts="str | LossLike",
    )
    method: Literal["newton", "gradient"] | None = _parameter(
        "second-order boosting, or Friedman's with line search",
        checks.one_of("newton", "gradient"),
        "newton",
    )
    n_estimators: int | None = _parameter("rounds of boosting", checks.integer(0), 100)
    learning_rate: float | None = _parameter("shrinkage of each tree", checks.POSITIVE, 0.1)
    initial_margin: float | tuple[float, ...] | None = _parameter(
        "where boosting starts, before the link; by default, the best constant",
        checks.margins,
        accepts="float | Iterable[float]",
    )
    max_depth: int | None = _parameter(
        "most splits on a path; 0 for no limit", checks.integer(0), 6
    )
    max_leaves: int | None = _parameter(
        "most leaves in a tree; 0 for no limit", checks.integer(0), 0
    )
    min_samples_leaf: int | None = _parameter("least rows in a leaf", checks.integer(1), 1)
    min_samples_category: int | None = _parameter(
        "least rows that a category needs in a node, or it goes the way of missing values",
        checks.integer(1),
        1,
    )
    min_child_weight: float | None = _parameter(
        "least hessian sum in a leaf", checks.NOT_NEGATIVE, 1.0
    )
    reg_lambda: float | None = _parameter(
        "λ, the L2 penalty on leaf values", checks.NOT_NEGATIVE, 1.0
    )
    reg_alpha: float | None = _parameter(
        "α, the L1 penalty on leaf values", checks.NOT_NEGATIVE, 0.0
    )
    reg_gamma: float | None = _parameter("γ, the price of a leaf", checks.NOT_NEGATIVE, 0.0)
    subsample: float | None = _parameter("share of the rows for each round", checks.SHARE, 1.0)
    colsample: float | None = _parameter("share of the columns for each split", checks.SHARE, 1.0)
    leaf_smoothing: float | None = _parameter(
        "each node's value moves towards its parent's, as if by this many rows",
        checks.NOT_NEGATIVE,
        0.0,
    )
    max_step: float | None = _parameter(
        "largest leaf value before shrinkage; 0 for no limit", checks.NOT_NEGATIVE, 0.0
    )
    threshold_stride: int | None = _parameter(
        "a split may use only one in this many of a column's thresholds, from a random start",
        checks.integer(1),
        1,
    )
    split_noise: float | None = _parameter(
        "when columns compete for a split, each one's gain is cut at random by up to this share",
        checks.ZERO_TO_ONE,
        0.0,
    )
    symmetric: bool | None = _parameter(
        "whether all the splits of a level test the same column and threshold",
        checks.boolean,
        False,
    )
    vector_leaves: bool | None = _parameter(
        "whether one tree a round serves all the classes, targets or quantiles",
        checks.boolean,
        False,
    )
    category_splits: Literal["sets", "statistics", "both"] | None = _parameter(
        'what trees test of a category: `"sets"` of labels, target `"statistics"`, or `"both"`',
        checks.one_of("sets", "statistics", "both"),
        "sets",
    )
    max_bins: int | Literal["exact"] | None = _parameter(
        'most bins of a numeric column, or `"exact"` for every distinct value',
        checks.integer(2, 65_535, also="exact"),
        255,
    )
    categorical: tuple[ColumnName, ...] | None = _parameter(
        "numeric columns to treat as categories",
        checks.column_names,
        accepts="str | int | Iterable[str | int]",
    )
    text: tuple[ColumnName, ...] | Literal["auto"] | None = _parameter(
        'columns of [free text](features.md#text) to learn from, or `"auto"` to find them',
        checks.column_names_or_auto,
        accepts="str | int | Iterable[str | int]",
    )
    derived_features: tuple[str, ...] | None = _parameter(
        'what [features to derive](features.md): any of `"calendar"`, `"arithmetic"` '
        'and `"linear"`',
        checks.some_of(*DERIVED_FEATURES),
        (),
        accepts="str | Iterable[str]",
    )
    monotone: Mapping[ColumnName, int] | None = _parameter(
        "`{column: 1 or -1}`: predictions never fall, or never rise, as that column rises",
        checks.directions,
        accepts="Mapping[Any, int]",
    )
    interactions: tuple[tuple[ColumnName, ...], ...] | None = _parameter(
        "lists of columns that may meet on a path; a column in none meets no other",
        checks.column_groups,
        accepts="Iterable[Iterable[str | int]]",
    )
    class_weight: str | Mapping[Label, float] | None = _parameter(
        '`{class: factor}` on the weights, or `"balanced"` to make all classes weigh the same',
        checks.class_weights,
        accepts="str | Mapping[Any, float]",
    )
    early_stopping_rounds: int | None = _parameter(
        "rounds without a better score before stopping at the best; 0 for never",
        checks.integer(0),
        0,
    )
    validation_fraction: float | None = _parameter(
        "share of the rows to hold out when there is no `eval_set`; 0.15 if stopping needs some",
        checks.FRACTION,
    )
    metric: Any = _parameter(
        "a name from `hb.metrics`, a function `f(y, prediction, weight)`, a scikit-learn metric or "
        "scorer, or a list of those, of which the first decides when to stop; by default, the "
        "loss's own",
        checks.metrics,
        accepts="str | Callable[..., Any] | Sequence[str | Callable[..., Any]]",
    )
    time_limit: float | None = _parameter(
        "seconds in which the fit is to finish; the one setting under which it need not repeat",
        checks.POSITIVE,
    )
    random_state: int | None = _parameter("seed for sampling", checks.integer(0, 2**64 - 1), 0)
    n_jobs: int | None = _parameter("threads; by default, all usable", checks.integer(-(2**31)))
    verbose: bool | int | None = _parameter(
        "whether to show progress, or a number above 1 for a line every so many rounds; by "
        "default, a bar for long fits on a terminal or in a notebook",
        checks.verbosity,
        accepts="bool | int | Literal['auto']",
    )

    def __post_init__(self) -> None:
        for name, value in only_given(self).items():
            object.__setattr__(self, name, _checked(name, value))

    def __getitem__(self, name: str) -> Any:
        if name not in self.__dataclass_fields__:
            raise KeyError(name)
        return getattr(self, name)

    def __iter__(self) -> Iterator[str]:
        return iter(self.__dataclass_fields__)

    def __len__(self) -> int:
        return len(self.__dataclass_fields__)


_CHECKS = {parameter.name: parameter.metadata["check"] for parameter in fields(Params)}
PLAIN_VALUES = {parameter.name: parameter.metadata["plain"] for parameter in fields(Params)}


def only_given(params: Params) -> dict[str, Any]:
    """Picks the parameters that are not None."""
    return {name: value for name, value in vars(params).items() if value is not None}


def name_of_code(given: Any) -> str:
    """Names a metric or a loss, which may be a name already, a function or an object."""
    if isinstance(given, str):
        return given
    if hasattr(given, "_score_func"):  # scikit-learn's scorer, which negates a loss
        average = given._kwargs.get("average")
        suffix = f"_{average}" if average not in (None, "binary") else ""
        return f"{'neg_' if given._sign < 0 else ''}{name_of_code(given._score_func)}{suffix}"
    function = getattr(given, "func", given)  # functools.partial
    return str(getattr(function, "__name__", type(function).__name__))


def code_as_names(params: Params) -> Params:
    """Replaces a user's loss and metrics by their names, since a model file holds no code."""
    loss, metric = params.loss, params.metric
    if metric is not None:
        is_list = isinstance(metric, tuple)
        metric = tuple(map(name_of_code, metric)) if is_list else name_of_code(metric)
    return replace(params, loss=None if loss is None else name_of_code(loss), metric=metric)


def documents_parameters(function: _Documented) -> _Documented:
    """Adds every parameter's type and meaning to a docstring, for `help`."""
    if function.__doc__:  # python -OO has none
        entries = (
            f"{each.name} ({accepted_type(each)}): {meaning_of(each)}" for each in fields(Params)
        )
        lines = (
            textwrap.fill(each, 92, initial_indent=" " * 4, subsequent_indent=" " * 8)
            for each in entries
        )
        function.__doc__ = "\n".join(
            [inspect.cleandoc(function.__doc__), "", "Parameters:", *lines]
        )
    return function


def accepted_type(parameter: "Field[Any]") -> str:
    """Writes the type of what a caller may pass besides None, which may be wider than is stored."""
    stored = (each for each in get_args(parameter.type) if each is not type(None))
    return parameter.metadata["accepts"] or " | ".join(map(inspect.formatannotation, stored))


def meaning_of(parameter: "Field[Any]") -> str:
    """Writes a parameter's meaning as plain text, without the manual's links."""
    return re.sub(r"\[(.*?)\]\(.*?\)", r"\1", parameter.metadata["meaning"])


def check_names(keywords: Mapping[str, Any], caller: "Caller", callbacks: Any = None) -> None:
    """Raises one TypeError that translates all unknown names, and other libraries' callbacks."""
    from hornbeam.porting import Call  # which a program that only scores never needs

    Call(keywords, caller, _CHECKS).refuse_what_is_foreign(callbacks)


def parse_params(keywords: Mapping[str, Any], callbacks: Any = None) -> Params:
    """Checks the names and the values of keyword arguments, and the callbacks that go with them."""
    check_names(keywords, "train", callbacks)
    return Params(**keywords)


def _checked(name: str, value: Any) -> Any:
    """Checks a value. If it is right only in another library, the error translates it."""
    try:
        return checks.apply(_CHECKS[name], name, value)
    except (TypeError, ValueError) as error:
        raise type(error)(f"{error}{hint_for_value(name, value)}") from None


def hint_for_value(name: str, value: Any) -> str:
    """Ends an error about a value with hornbeam's form of it, if it is another library's."""
    from hornbeam.porting import Call

    params, _ = Call({name: value}, "train", _CHECKS).translated()
    is_new = name in params and params[name] is not value
    return f"; use {name}={params[name]!r}" if is_new else ""
