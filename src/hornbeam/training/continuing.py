"""Training that goes on from `init_model`."""

import math
import os
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from hornbeam._types import Array
from hornbeam.data.row_values import is_reordered
from hornbeam.data.schema import Column, Schema
from hornbeam.data.values import Coding, Kind
from hornbeam.diagnostics import Argument, Diagnostic
from hornbeam.loading import convert, load
from hornbeam.losses.names import saved_loss
from hornbeam.model import Model
from hornbeam.params import Params
from hornbeam.spec.model_spec import ModelSpec
from hornbeam.training.dataset import Dataset, margins_of
from hornbeam.transforms.registry import transforms_of
from hornbeam.warn import warn_user

# What the model promises or means, as opposed to how hard it is fitted.
_INHERITED = ("loss", "monotone", "interactions", "class_weight")


def open_init_model(init_model: Any) -> ModelSpec | None:
    """Reads `init_model`, which may be a model, an estimator, a file or another library's model."""
    if init_model is None:
        return None
    if isinstance(init_model, str | bytes | os.PathLike):
        init_model = load(init_model)
    model = getattr(init_model, "model_", init_model)
    return (model if isinstance(model, Model) else convert(model))._spec.uncalibrated()


def inherit(init_model: ModelSpec, given: Params) -> Params:
    """Fills in the parameters that `init_model` hands down, and refuses those that clash."""
    if given.initial_margin is not None:
        raise ValueError("initial_margin cannot be given with init_model, which has its own")
    if hashed := init_model.schema.coded_by(Coding.HASHES):
        column = init_model.schema.columns[hashed[0]].name
        raise ValueError(
            f"init_model knows the labels of column {column!r} only by CatBoost's hashes, "
            "and cannot be trained further"
        )
    numbers = [
        column.name for column in init_model.schema.columns if column.kind is not Kind.CATEGORY
    ]
    if changed := [name for name in given.categorical or () if name in numbers]:
        raise ValueError(f"categorical names {changed[0]!r}, which init_model reads as a number")
    texts = [init_model.schema.columns[at].name for at in init_model.schema.text_columns()]
    if given.text != "auto" and (new := [name for name in given.text or () if name not in texts]):
        raise ValueError(f"text names {new[0]!r}, which init_model does not read as text")
    if given.loss is None and (name := init_model.params.loss) and not saved_loss(name):
        raise ValueError(
            Diagnostic(
                f"init_model was trained with the loss {name}; pass it again as ", Argument("loss")
            )
        )
    has_no_loss = given.loss is None and init_model.params.loss is None
    if has_no_loss and init_model.link_traits.gives_label_probabilities:
        given = replace(given, loss="log_loss")
    for name in ("monotone", "interactions"):
        if given[name] and given[name] != init_model.params[name] and init_model.forest.tree_count:
            warn_user(f"init_model was not trained with this {name}; it binds only the new trees")
    return replace(
        given, **{name: init_model.params[name] for name in _INHERITED if given[name] is None}
    )


def start_from(init_model: ModelSpec, data: Dataset, threads: int) -> Dataset:
    """Starts boosting from `init_model`'s margins. Its schema must have encoded the rows."""
    link, outputs = init_model.link, init_model.forest.output_count
    if (link.name, link.scale) != (data.link.name, 1) or outputs != data.outputs:
        scale = "" if link.scale == 1 else f" of scale {link.scale:g}"
        raise ValueError(
            Diagnostic(
                f"init_model has {outputs} outputs and the {link.name} link{scale}, but this loss "
                f"and target have {data.outputs} and the {data.link.name} link; pass a fitting ",
                Argument("loss"),
            )
        )
    ours, theirs = data.output_names, init_model.output_names
    if is_reordered(ours, theirs):
        raise ValueError(f"y has the columns {list(ours)}, but init_model has {list(theirs)}")
    if init_model.schema.offset and data.targets.offset is None:
        raise ValueError("an offset is required, as init_model was trained with one")
    if any(each.has_seen_targets for each in transforms_of(init_model.schema)):
        warn_user(
            "init_model's target encodings or text scores have seen the targets of its own "
            "training rows, so new trees will trust them too much there; continue on new rows, or "
            "train afresh"
        )
    data = with_init_model_margins(replace(data, init_model=init_model), threads)
    return replace(data, schema=_widen_ranges(data, threads))


def with_init_model_margins(data: Dataset, threads: int) -> Dataset:
    """Scores the rows with `init_model`."""
    assert data.init_model is not None
    margins, marker = (
        margins_of(data.init_model, data.features, threads),
        data.init_model.forest.missing_value,
    )
    if math.isnan(marker):
        return replace(data, init_model_margins=margins)
    # XGBoost's `missing` holds for the whole forest, so new trees must see it as missing too.
    features = data.features.map_values(partial(_marker_as_nan, marker))
    return replace(data, features=features, init_model_margins=margins)


@np.errstate(over="ignore")
def _marker_as_nan(marker: float, values: Array) -> Array:
    return np.where(values.astype(np.float32) == np.float32(marker), np.nan, values)


def _widen_ranges(data: Dataset, threads: int) -> Schema:
    def widen(column: Column, lowest: float, highest: float, has_missing: bool) -> Column:
        if column.kind is Kind.CATEGORY and (lowest < 0 or highest >= len(column.labels)):
            raise ValueError(
                f"column {column.name!r} holds a code for which init_model has no label"
            )
        lowest, highest = min(column.lowest, lowest), max(column.highest, highest)
        return replace(
            column, lowest=lowest, highest=highest, had_missing=column.had_missing or has_missing
        )

    schema = data.schema
    pairs = zip(schema.columns, data.features.ranges(data.targets.comm, threads), strict=True)
    return replace(schema, columns=tuple(widen(column, *extent) for column, extent in pairs))
