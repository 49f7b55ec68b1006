"""Training that goes on from `init_model`."""

import math
import os
from dataclasses import replace
from typing import Any

import numpy as np

from hornbeam._types import Features
from hornbeam.data.features import Streamed, as_blocks, find_ranges
from hornbeam.data.schema import Column, Schema
from hornbeam.data.sparse import SparseFeatures
from hornbeam.data.values import Kind
from hornbeam.loading import convert, load
from hornbeam.losses.base import by_row
from hornbeam.losses.names import BY_NAME
from hornbeam.model import Model
from hornbeam.params import Params
from hornbeam.parts import ModelParts
from hornbeam.training.dataset import Dataset, margins_of
from hornbeam.warn import warn_user

# What the model promises or means, as opposed to how hard it is fitted.
_INHERITED = ("loss", "monotone", "interactions", "class_weight")


def open_base(init_model: Any) -> ModelParts | None:
    if init_model is None:
        return None
    if isinstance(init_model, str | bytes | os.PathLike):
        return load(init_model)._parts
    model = getattr(init_model, "model_", init_model)
    return (model if isinstance(model, Model) else convert(model))._parts


def inherit(base: ModelParts, given: Params) -> Params:
    if given.initial_margin is not None:
        raise ValueError("initial_margin cannot be given with init_model, which has its own")
    numbers = [column.name for column in base.schema.columns if column.kind is not Kind.CATEGORY]
    if changed := [name for name in given.categorical or () if name in numbers]:
        raise ValueError(f"categorical names {changed[0]!r}, which init_model reads as a number")
    if given.loss is None and (name := base.params.loss) and name.partition("(")[0] not in BY_NAME:
        raise ValueError(f"init_model was trained with the loss {name}; pass it again as loss=")
    if given.loss is None and base.params.loss is None and base.link.name == "sigmoid":
        given = replace(given, loss="log_loss")
    for name in ("monotone", "interactions"):
        if given[name] and given[name] != base.params[name] and base.forest.tree_count:
            warn_user(f"init_model was not trained with this {name}; it binds only the new trees")
    return replace(given, **{name: base.params[name] for name in _INHERITED if given[name] is None})


def start_from(base: ModelParts, data: Dataset, threads: int) -> Dataset:
    """`data` has the base's schema, and no margins of it yet."""
    link, outputs = base.link, base.forest.output_count
    if (link.name, link.scale) != (data.link.name, 1) or outputs != data.outputs:
        scale = "" if link.scale == 1 else f" of scale {link.scale:g}"
        raise ValueError(
            f"init_model has {outputs} outputs and the {link.name} link{scale}, but this loss and "
            f"target have {data.outputs} and the {data.link.name} link; pass a loss= that fits it"
        )
    if base.schema.offset and data.targets.offset is None:
        raise ValueError("an offset is required, as init_model was trained with one")
    if base.schema.lookups:
        warn_user(
            "init_model's category statistics have seen the targets of its own training rows, so "
            "new trees will trust them too much there; continue on new rows, or train afresh"
        )
    data = add_margins(replace(data, base=base), threads)
    return replace(data, schema=_widen_ranges(data, threads))


def add_margins(data: Dataset, threads: int) -> Dataset:
    assert data.base is not None
    margins = margins_of(data.base, data.features, data.targets.offset, threads)
    features = _blank_markers(data.features, data.base.forest.missing_value)
    return replace(data, features=features, targets=replace(data.targets, offset=by_row(margins.T)))


def _blank_markers(features: Features, marker: float) -> Features:
    """XGBoost's `missing` holds for the whole forest, so new trees must see it as missing too."""
    if math.isnan(marker):
        return features

    def blank(values: Any) -> Any:
        if isinstance(values, SparseFeatures):
            return values.with_values(blank(values.values))
        if isinstance(values, Streamed):
            return replace(values, transform=blank)
        with np.errstate(over="ignore"):
            return np.where(values.astype(np.float32) == np.float32(marker), np.nan, values)

    return [blank(block) for block in as_blocks(features)]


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
    pairs = zip(schema.columns, find_ranges(data.features, data.targets.team, threads), strict=True)
    return replace(schema, columns=tuple(widen(column, *extent) for column, extent in pairs))
