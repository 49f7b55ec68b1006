"""Samples rows, as the model reads them, for what would take too long on all of them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hornbeam import _core
from hornbeam._types import Array, Floats
from hornbeam.data.encoding import Encoder, read_texts
from hornbeam.data.schema import Column, Schema
from hornbeam.data.tables.base import Table
from hornbeam.data.values import Coding

# What SHAP values may cost: leaves visited, and numbers held.
_MOST_VISITS, _MOST_CELLS, _FEWEST_ROWS = 10**8, 2**24, 32


def affordable_rows(forest: _core.Forest, most: int) -> int:
    """Counts the rows that can be explained in a moment, up to `most`."""
    by_time = max(_MOST_VISITS // max(forest.leaf_count, 1), 4 * _FEWEST_ROWS)
    return min(by_time, rows_in_memory(forest, most))


def rows_in_memory(forest: _core.Forest, most: int) -> int:
    """Counts the rows that fit in memory with no gaps, up to `most`; a sparse table is wide."""
    return min(most, max(_MOST_CELLS // (forest.feature_count * forest.output_count), _FEWEST_ROWS))


@dataclass(frozen=True)
class RowSample:
    """Some rows of a table, in their order.

    Attributes:
        columns: The model's columns, which decode the inputs.
        inputs: What the scorer takes: the columns as numbers, and then the scores of any text.
        offsets: `(rows, outputs)`, or None.
        weights: The rows' weights, which add up to 1.
        names: For each column whose labels the model does not list, the label of each code.
    """

    columns: Sequence[Column]
    inputs: Floats
    offsets: Floats | None
    weights: Floats
    names: dict[int, dict[float, Any]]


def sample_rows(
    schema: Schema,
    columns: Sequence[Column],
    encoder: Encoder,
    batches: Iterable[tuple[Table, Floats | None]],
    most: int,
    threads: int,
    weights: Floats | None = None,
) -> RowSample:
    """Samples at most `most` rows that have weight, the same ones however they are batched."""
    random, done = np.random.default_rng(0), 0
    names: dict[int, dict[float, Any]] = {at: {} for at in schema.coded_by(Coding.HASHES)}
    kept: list[Array] = []
    for table, offsets in batches:
        own = np.ones(table.rows) if weights is None else weights[done : done + table.rows]
        keys, done = random.random(table.rows), done + table.rows
        rows = _lowest(np.where(own > 0, keys, np.inf), most)
        inputs = _core.read_columns(encoder.encode(table, threads).take(rows)).T
        for at, text in read_texts(table, encoder.locate(table), names).items():
            labels = (text.distinct[code] for code in text.codes[rows].tolist())
            names[at].update(zip(inputs[:, at].tolist(), labels, strict=True))
        parts = [keys[rows], inputs, own[rows], *([] if offsets is None else [offsets[rows]])]
        joined = list(map(np.concatenate, zip(kept, parts, strict=True))) if kept else parts
        kept = [part[_lowest(joined[0], most)] for part in joined]
    _, inputs, own, *shifts = kept
    if not len(inputs):
        raise ValueError("X has 0 rows")
    offsets = np.ascontiguousarray(shifts[0]) if shifts else None
    return RowSample(columns, np.ascontiguousarray(inputs), offsets, own / own.sum(), names)


def _lowest(keys: Floats, most: int) -> Array:
    """Finds the rising positions of the lowest keys that are finite."""
    rows = np.sort(np.argpartition(keys, most)[:most]) if len(keys) > most else np.arange(len(keys))
    finite: Array = rows[np.isfinite(keys[rows])]
    return finite
