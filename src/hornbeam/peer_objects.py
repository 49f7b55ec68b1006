"""Recognises other libraries' callbacks and data sets, and says what to use instead."""

from typing import Any

_LIBRARIES = ("lightgbm", "xgboost", "catboost", "optuna", "optuna_integration")
_OWN = "write a function of hb.State, which is called after each round"
# By a part of the class's name: the parameter that does its job, and the attributes with its value.
_AS_PARAMETERS = {
    "EarlyStopping": ("early_stopping_rounds", "stopping_rounds", "rounds"),
    "LogEvaluation": ("verbose", "period"),
    "EvaluationMonitor": ("verbose", "period"),
}
_ADVICE = {
    "RecordEvaluation": "read model.history, or an estimator's evals_result_",
    "ResetParameter": f"{_OWN}, and set state.learning_rate in it",
    "LearningRateScheduler": f"{_OWN}, and set state.learning_rate in it",
    "CheckPoint": f"{_OWN}, and call state.model().save(path) in it",
    "Pruning": f"{_OWN}; in it call trial.report(state.scores[metric], state.round), and raise "
    "optuna.TrialPruned if trial.should_prune()",
}


def peer_callbacks(given: Any) -> list[Any]:
    """Picks the callbacks that were written for another library."""
    return list(filter(_is_peer_callback, given if isinstance(given, list | tuple) else [given]))


def _is_peer_callback(callback: Any) -> bool:
    # CatBoost's have no base class.
    is_catboosts = hasattr(callback, "after_iteration") and not callable(callback)
    return is_catboosts or _has_a_peers_class(callback)


def _has_a_peers_class(value: Any) -> bool:
    return any(str(kind.__module__).partition(".")[0] in _LIBRARIES for kind in type(value).__mro__)


def refuse_peer_data(*values: Any) -> None:
    """Raises a TypeError for a DMatrix, a Dataset or a Pool."""
    for value in filter(_has_a_peers_class, values):
        raise TypeError(
            f"hornbeam takes no {type(value).__name__}; pass the table and the target themselves, "
            "as in hb.train(X, y, eval_set=(X_valid, y_valid), **params)"
        )


def translate_callback(callback: Any) -> tuple[str, dict[str, Any]]:
    """Says what to do in place of a callback, and gives any parameter that does its job."""
    name = type(callback).__name__
    problem = f"the callback {name.strip('_')} is another library's"
    for part, (parameter, *attributes) in _AS_PARAMETERS.items():
        for attribute in attributes:
            if part in name and (value := getattr(callback, attribute, None)) is not None:
                return f"{problem}; use {parameter}={value!r}", {parameter: value}
    return f"{problem}; {next((x for part, x in _ADVICE.items() if part in name), _OWN)}", {}
