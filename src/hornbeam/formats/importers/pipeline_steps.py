"""Follows each raw column through the steps of a scikit-learn pipeline.

What a step computes is never written again here: `pipeline_probes` asks the step itself.
"""

from dataclasses import dataclass, field
from enum import Enum, auto
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from hornbeam._types import ColumnName
from hornbeam.data.values import is_missing
from hornbeam.formats.importers.parsing import derives_from
from hornbeam.formats.options import Refusal

_ENCODERS = ("OneHotEncoder", "OrdinalEncoder", "TargetEncoder")
_SCALERS = ("StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler")


@dataclass(eq=False)
class InputColumn:
    """One of a pipeline's inputs, and what its steps show of it."""

    name: ColumnName
    is_read: bool = False
    is_number: bool = False
    is_float32: bool = False
    is_object: bool = False
    is_imputed: bool = False
    # The values that an encoder or an imputer singles out, in order, and whether any encodes it.
    labels: dict[Any, None] = field(default_factory=dict)
    is_encoded: bool = False
    # The ways of writing a gap that they know. To scikit-learn, None is not NaN.
    knows_none: bool = False
    encodes_nan: bool = False

    @property
    def is_category(self) -> bool:
        return self.is_encoded and not self.is_number

    def single_out(self, values: Any, is_encoder: bool) -> None:
        self.is_encoded |= is_encoder
        for value in values:
            if is_missing(value):
                self.knows_none |= value is None
                self.encodes_nan |= is_encoder and value is not None
            elif isinstance(value, str | Real | np.bool_):
                self.labels[value.item() if isinstance(value, np.generic) else value] = None
            else:
                raise Refusal(
                    f"column {self.name!r} has the label {value!r}, which is no text or number"
                )


class Stage(Enum):
    RAW = auto()  # but for filled gaps
    SCALED = auto()
    ENCODED = auto()  # it has one value for each label, one for gaps, and one for all else


class Origin(NamedTuple):
    """Where a column between two steps comes from."""

    column: InputColumn
    stage: Stage = Stage.RAW


def is_idle(step: Any) -> bool:
    return step is None or (isinstance(step, str) and step == "passthrough")


def trace(step: Any, inputs: list[Origin]) -> list[Origin]:
    """Finds the origins of a fitted step's outputs, and makes it take unseen labels and gaps."""
    # A subclass may compute anything.
    kind = type(step).__name__ if type(step).__module__.startswith("sklearn.") else ""
    if is_idle(step) or (kind == "FunctionTransformer" and step.func is None):
        return inputs
    if kind == "Pipeline":
        for _, each in step.steps:
            inputs = trace(each, inputs)
        return inputs
    if kind == "ColumnTransformer" and not step.transformer_weights:
        return _trace_parts(step, inputs)
    for each in inputs:
        each.column.is_read = True
        each.column.is_float32 |= _was_fitted_to_float32(step) and each.stage is Stage.RAW
    if kind in _ENCODERS:
        return _trace_encoder(step, kind, inputs)
    if kind in _SCALERS:
        return list(map(_scaled, inputs))
    if kind in ("SimpleImputer", "MissingIndicator"):
        return _trace_imputer(step, kind, inputs)
    if kind and derives_from(step, "sklearn", "SelectorMixin"):
        return [inputs[index] for index in step.get_support(indices=True)]
    weighted = " with transformer_weights" * (kind == "ColumnTransformer")
    raise Refusal(
        f"the pipeline's step {type(step).__name__}{weighted} is not supported; these are: "
        f"{', '.join(_ENCODERS + _SCALERS)}, SimpleImputer, MissingIndicator and column selection"
    )


def _trace_parts(parts: Any, inputs: list[Origin]) -> list[Origin]:
    outputs = []
    for name, step, _ in parts.transformers_:
        own = [inputs[index] for index in parts._transformer_to_input_indices[name]]
        if own and not (isinstance(step, str) and step == "drop"):
            outputs += trace(step, own)
    # Without an encoder, only sparse rows could have made a sparse result, and probes are dense.
    parts.sparse_output_ &= any(each.stage is Stage.ENCODED for each in outputs)
    return outputs


def _was_fitted_to_float32(step: Any) -> bool:
    types = [getattr(getattr(step, name, None), "dtype", None) for name in ("scale_", "center_")]
    return np.float32 in [*types, getattr(step, "_fit_dtype", None)]


def _scaled(origin: Origin) -> Origin:
    if origin.stage is Stage.ENCODED:
        return origin
    origin.column.is_number = True
    return Origin(origin.column, Stage.SCALED)


def _single_out(step: Any, origin: Origin, values: Any, is_encoder: bool) -> None:
    if origin.stage is Stage.RAW:
        origin.column.single_out(values, is_encoder)
    elif origin.stage is Stage.SCALED and not all(map(is_missing, values)):
        raise Refusal(f"the pipeline's step {type(step).__name__} is not supported after a scaler")


def _trace_encoder(step: Any, kind: str, inputs: list[Origin]) -> list[Origin]:
    for origin, labels in zip(inputs, step.categories_, strict=True):
        _single_out(step, origin, labels, is_encoder=True)
        origin.column.is_object |= labels.dtype == object
    if kind == "OneHotEncoder":
        widths = list(step._n_features_outs)
        step.handle_unknown = "ignore" if step.handle_unknown == "error" else step.handle_unknown
    else:
        widths = [len(step.get_feature_names_out()) // len(inputs)] * len(inputs)
    if kind == "OrdinalEncoder" and step.handle_unknown == "error":
        step.handle_unknown, step.unknown_value = "use_encoded_value", np.nan
        step.dtype = np.result_type(step.dtype, np.float32)
    pairs = zip(inputs, widths, strict=True)
    return [Origin(each.column, Stage.ENCODED) for each, width in pairs for _ in range(width)]


def _trace_imputer(step: Any, kind: str, inputs: list[Origin]) -> list[Origin]:
    for origin in inputs:
        _single_out(step, origin, [step.missing_values], is_encoder=False)
        origin.column.is_imputed = True
    indicator, flags = step if kind == "MissingIndicator" else step.indicator_, []
    if indicator is not None:
        indicator.error_on_new = False
        flags = [Origin(inputs[index].column, Stage.ENCODED) for index in indicator.features_]
    # It may leave out a column that was empty in training.
    names = getattr(step, "feature_names_in_", [f"x{index}" for index in range(len(inputs))])
    by_name, outputs = dict(zip(names, inputs, strict=True)), step.get_feature_names_out()
    return [by_name[name] for name in outputs[: len(outputs) - len(flags)]] + flags
