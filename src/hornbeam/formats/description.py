"""The model file's JSON record of how a model was trained."""

import json
from typing import Any

from hornbeam.formats import bounded_json
from hornbeam.params import Params, code_as_names, only_given
from hornbeam.spec.model_spec import ModelSpec


def write_description(spec: ModelSpec) -> str:
    description = {
        "params": _to_json(dict(spec.params)),
        "history": dict(spec.history),
        "inherited_rounds": spec.inherited_rounds,
    }
    if spec.given_params is not None:
        description["given_params"] = _to_json(only_given(code_as_names(spec.given_params)))
    if spec.held_out:
        description["held_out"] = spec.held_out
    if spec.output_names:
        description["output_names"] = spec.output_names
    if spec.custom_loss_is_off_scale:
        description["predicts_on_target_scale"] = False
    return json.dumps(description)


def read_description(content: bytes) -> dict[str, Any]:
    """Reads the description into fields of a `ModelSpec`."""
    try:
        description = bounded_json.parse(content.decode(errors="replace").encode())
        given, history = description.get("given_params"), description["history"]
        return {
            "params": _from_json(description["params"]),
            "given_params": None if given is None else _from_json(given),
            "history": {name: tuple(map(float, row)) for name, row in history.items()},
            "held_out": str(description.get("held_out", "")),
            "output_names": tuple(map(_output_name, description.get("output_names", ()))),
            "inherited_rounds": int(description.get("inherited_rounds", 0)),
            "custom_loss_is_off_scale": not description.get("predicts_on_target_scale", True),
        }
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError, OverflowError):
        raise ValueError("invalid model: its description is malformed") from None


def _output_name(saved: Any) -> str | float:
    return saved if isinstance(saved, str) else float(saved)


def _to_json(params: dict[str, Any]) -> dict[str, Any]:
    """Turns each dict into a list of pairs, since JSON's keys are all text."""
    return {name: list(x.items()) if isinstance(x, dict) else x for name, x in params.items()}


def _from_json(saved: dict[str, Any]) -> Params:
    # A later release may have written parameters that this one lacks.
    return Params(**{name: saved.get(name) for name in Params()})
