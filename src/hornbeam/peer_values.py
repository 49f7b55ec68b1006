"""Translates the value of another library's parameter, where the meaning is sure."""

from collections.abc import Callable, Mapping
from typing import Any

from hornbeam.peer_names import LOSSES, METRICS

# The parameters that hold a loss's argument.
_LOSS_ARGUMENTS = {
    "huber": ("alpha",),
    "quantile": ("quantile_alpha", "alpha"),
    "tweedie": ("tweedie_variance_power",),
}
# LightGBM's default for both a quantile's level and Huber's delta.
_LIGHTGBM_ALPHA = 0.9


def translate_value(name: str, ours: str, given: Mapping[str, Any]) -> Any:
    """Converts `given[name]` for the parameter `ours`; None if that is best left out.

    Raises:
        LookupError, TypeError, ValueError: if the value has no sure counterpart.
    """
    if ours == "loss":
        return _loss(given[name], name, given)
    convert = _BY_THEIR_NAME.get(name) or _BY_OUR_NAME.get(ours)
    return convert(given[name]) if convert else given[name]


def loss_argument(given: Mapping[str, Any]) -> str | None:
    """Finds the parameter that holds the argument of the objective, as `alpha` may."""
    names = _LOSS_ARGUMENTS.get(LOSSES.get(str(given.get("objective")).lower(), ""), ())
    return next((name for name in names if given.get(name) is not None), None)


def _loss(value: Any, name: str, given: Mapping[str, Any]) -> Any:
    if name == "loss":
        return LOSSES.get(value.lower(), value) if isinstance(value, str) else value
    if not isinstance(value, str):  # the peers' functions have other arguments
        raise TypeError(name)
    if value.lower() not in LOSSES:  # CatBoost's "Quantile:alpha=0.9"
        value, _, setting = value.partition(":")
        levels = [float(each) for each in setting.partition("=")[2].split(",")]
        if (loss := LOSSES[value.lower()]) not in _LOSS_ARGUMENTS:
            raise LookupError(name)
        return f"{loss}({levels if len(levels) > 1 else levels[0]})"
    if source := loss_argument(given):
        argument = given[source]
        return f"{LOSSES[value.lower()]}({getattr(argument, 'tolist', lambda: argument)()})"
    is_lightgbms = name == "objective" and value in ("huber", "quantile")
    return f"{value}({_LIGHTGBM_ALPHA})" if is_lightgbms else LOSSES[value.lower()]


def _metric(value: Any) -> Any:
    listed = value.replace(" ", "").split(",") if isinstance(value, str) else list(value)
    names = [METRICS[str(each).lower()] for each in listed]
    names = list(dict.fromkeys(names))
    return names if len(names) > 1 else names[0]


def _directions(value: Any) -> Any:
    if isinstance(value, str):  # XGBoost's "(1,0,-1)"
        value = map(int, value.strip("()[] ").split(","))
    return value if isinstance(value, Mapping) else {at: x for at, x in enumerate(value) if x}


def _unsure(value: Any) -> Any:
    raise LookupError(value)


_BY_THEIR_NAME: dict[str, Callable[[Any], Any]] = {
    "base_score": _unsure,
    "random_strength": _unsure,
    "border_count": lambda borders: borders + 1,
    "tree_method": lambda method: "exact" if method == "exact" else None,
    "grow_policy": lambda policy: True if policy == "SymmetricTree" else None,
    "multi_strategy": lambda strategy: True if strategy == "multi_output_tree" else None,
    "extra_trees": lambda is_on: 256 if is_on else None,
    "scale_pos_weight": lambda factor: {1: factor},
    "is_unbalance": lambda is_on: None if str(is_on).lower() in ("false", "0") else "balanced",
    "auto_class_weights": {"Balanced": "balanced", "None": None}.__getitem__,
    "class_weights": lambda each: each if isinstance(each, Mapping) else dict(enumerate(each)),
    "verbosity": lambda level: level > 1,
    "reg_gamma": lambda gamma: gamma,
}
_BY_OUR_NAME: dict[str, Callable[[Any], Any]] = {
    "metric": _metric,
    "monotone": _directions,
    "reg_gamma": lambda gamma: gamma / 2,
    "max_depth": lambda depth: max(depth, 0),
    "n_jobs": lambda threads: threads or None,
    "categorical": lambda given: None if str(given) in ("auto", "from_dtype") else given,
}
