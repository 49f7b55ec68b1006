"""Makes rows to check an export with: on and beside the model's thresholds, labels and keys."""

import math
from typing import NamedTuple

import numpy as np

from hornbeam._types import Array, Floats
from hornbeam.data.encoding import Encoder
from hornbeam.data.schema import Column, Schema
from hornbeam.formats.exporters.onnx.graph import CODE_LIMIT
from hornbeam.formats.exporters.onnx.inputs import InputKind, Signature, label_texts
from hornbeam.formats.exporters.onnx.splits import set_members
from hornbeam.spec.forest import LIGHTGBM_ZERO, ForestView
from hornbeam.spec.model_spec import ModelSpec
from hornbeam.transforms.registry import transforms_of

_ROWS, _LEAST_ROWS, _MOST_VALUES = 4096, 16, 2**22
_EXTREMES = [0.0, -0.0, -0.5, -1.0, LIGHTGBM_ZERO, -LIGHTGBM_ZERO, CODE_LIMIT, math.inf, -math.inf]
_MISSING_SHARE, _LISTED_SHARE = 0.1, 0.5


class Probes(NamedTuple):
    """Rows on which a graph and its model are compared."""

    feed: dict[str, Array]  # the rows as the graph takes them
    features: Floats  # as the model's trees take them
    offsets: Floats | None


class _Pool(NamedTuple):
    """A column's values of interest: first its labels, in order, and last a missing value."""

    inputs: Array
    features: Floats


def make_probes(spec: ModelSpec, signature: Signature) -> Probes:
    schema, random = spec.schema, np.random.default_rng(0)
    rows = min(_ROWS, max(_LEAST_ROWS, _MOST_VALUES // schema.feature_count))
    pools = _pools(spec, signature)
    picks = [_pick(random, len(pool.inputs), rows) for pool in pools]
    _pick_for_transforms(random, schema, picks)
    inputs = [pool.inputs[chosen] for pool, chosen in zip(pools, picks, strict=True)]
    features = [pool.features[chosen] for pool, chosen in zip(pools, picks, strict=True)]
    feed = {
        each.name: np.column_stack([inputs[position] for position in each.columns])
        for each in signature.inputs
    }
    offsets = None
    if signature.offset:
        offsets = feed[signature.offset] = random.normal(size=(rows, spec.forest.output_count))
    return Probes(feed, np.column_stack(features), offsets)


def _pools(spec: ModelSpec, signature: Signature) -> list[_Pool]:
    reader, forest = Encoder(spec.schema).reader, ForestView.of(spec.forest)
    pools, extremes = [], [*_EXTREMES, spec.forest.missing_value]
    tested = _tested_values(forest, len(spec.schema.columns))
    for position, column in enumerate(spec.schema.columns):
        input_kind = signature.input_kinds[position]
        if input_kind is InputKind.TEXT_LABEL:
            pools.append(_text_pool(column))
        elif input_kind is InputKind.NUMERIC_LABEL:
            values = _with_neighbours(np.array([*column.labels, 0], np.float64))
            pools.append(_Pool(values, reader.match(position, values)))
        else:
            values = _with_neighbours(np.r_[tested[position], extremes])
            pools.append(_Pool(values, values))
    return pools


def _tested_values(forest: ForestView, column_count: int) -> list[Floats]:
    """Lists each column's thresholds, and the members of its sets."""
    owners, codes = set_members(forest)
    features = np.r_[forest.split_feature, forest.split_feature[owners]]
    order = np.argsort(features)
    ends = np.searchsorted(features[order], np.arange(column_count), side="right")
    return list(map(np.unique, np.split(np.r_[forest.split_threshold, codes][order], ends)))


def _text_pool(column: Column) -> _Pool:
    texts = label_texts(column)
    unknown = max(texts, key=len, default="") + "?"
    return _Pool(np.array([*texts, unknown], object), np.r_[np.arange(len(texts)), math.nan])


def _with_neighbours(values: Floats) -> Floats:
    with np.errstate(over="ignore"):
        beside = [np.nextafter(values, end) for end in (-math.inf, math.inf)]
        return np.concatenate([values, *beside, values.astype(np.float32), [math.nan]])


def _pick(random: np.random.Generator, pool_size: int, rows: int) -> Array:
    """Draws positions in a pool: all of them if the rows suffice, and extra missing values."""
    gaps = np.full(int(rows * _MISSING_SHARE), pool_size - 1)
    return random.permutation(
        np.r_[np.resize(random.permutation(pool_size), rows - len(gaps)), gaps]
    )


def _pick_for_transforms(random: np.random.Generator, schema: Schema, picks: list[Array]) -> None:
    """Gives a share of the rows the codes that transforms ask for, such as listed pairs."""
    rows = int(len(picks[0]) * _LISTED_SHARE)
    samples = [(each.columns, each.sample_codes(random, rows)) for each in transforms_of(schema)]
    wanted = [(columns, codes) for columns, codes in samples if codes is not None]
    for turn, (columns, codes) in enumerate(wanted):
        own = np.arange(turn, rows, len(wanted))
        for position, chosen in zip(columns, codes[:, own], strict=True):
            is_label = chosen < len(schema.columns[position].labels)
            picks[position][own] = np.where(is_label, chosen, -1)
