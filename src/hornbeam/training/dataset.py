"""Turns the data arguments of `train` into checked features, targets and weights."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from hornbeam._types import Array, Features, Floats, Label
from hornbeam.data.encoding import Encoder
from hornbeam.data.inference import infer_schema
from hornbeam.data.schema import Schema
from hornbeam.data.table import Table, open_table
from hornbeam.params import Params
from hornbeam.runtime import thread_count
from hornbeam.sums import total
from hornbeam.training.targets import (
    Task,
    choose_task,
    is_column_name,
    match_classes,
    read_argument,
    read_classes,
    read_numbers,
    read_weights,
)


class DataArguments(NamedTuple):
    X: Any
    y: Any
    sample_weight: Any = None


@dataclass(frozen=True)
class Dataset:
    schema: Schema
    features: Features
    # Class numbers, if there are classes.
    target: Floats
    weights: Floats | None
    classes: tuple[Label, ...] | None

    @property
    def rows(self) -> int:
        return len(self.target)

    @property
    def outputs(self) -> int:
        return len(self.classes) if self.classes and len(self.classes) > 2 else 1

    @property
    def total_weight(self) -> float:
        return self.rows if self.weights is None else total(self.weights)

    def take(self, rows: Array) -> "Dataset":
        features = self.features
        return replace(
            self,
            features=[f[rows] for f in features] if isinstance(features, list) else features[rows],
            target=self.target[rows],
            weights=None if self.weights is None else self.weights[rows],
        )


def read_training_data(arguments: DataArguments, params: Params, task: Task | None) -> Dataset:
    table = _open_rows(arguments.X, "X")
    named = [value for value in arguments[1:] if is_column_name(value)]
    positions = [position for position, name in enumerate(table.names) if name not in named]
    raw_target = read_argument(table, arguments.y, "y")
    weights, keep = read_weights(table, arguments.sample_weight, "sample_weight")
    if not positions:
        raise ValueError(
            f"X has no feature columns: 0 feature(s) (shape=({table.rows}, 0)) while a minimum of "
            "1 is required."
        )
    classes = None
    if choose_task(raw_target, params.loss, task) is Task.CLASSIFICATION:
        classes, target = read_classes(raw_target, keep, "y")
    else:
        target = read_numbers(raw_target, "y")
    schema, features = infer_schema(
        table, positions, params.categorical or (), keep, thread_count(params.n_jobs)
    )
    if keep is not None and weights is not None:
        target, weights = target[keep], weights[keep]
    return Dataset(schema, features, target, weights, classes)


def read_validation_data(eval_set: Any, arguments: DataArguments, training: Dataset) -> Dataset:
    given = _validation_arguments(eval_set, arguments)
    table = _open_rows(given.X, "eval_set")
    raw_target = read_argument(table, given.y, "eval_set's y")
    weights, keep = read_weights(table, given.sample_weight, "eval_set's sample_weight")
    if training.classes is None:
        target = read_numbers(raw_target, "eval_set's y")
    else:
        target = match_classes(raw_target, keep, training.classes, "eval_set's y")
    features = Encoder(training.schema).encode_table(table)
    data = replace(training, features=features, target=target, weights=weights)
    return data if keep is None else data.take(keep)


def _open_rows(X: Any, argument: str) -> Table:
    table = open_table(X)
    if not table.rows:
        raise ValueError(f"{argument} has 0 rows; training needs at least one")
    return table


def _validation_arguments(eval_set: Any, training: DataArguments) -> DataArguments:
    if isinstance(eval_set, list) and len(eval_set) == 1 and isinstance(eval_set[0], tuple):
        eval_set = eval_set[0]
    if isinstance(eval_set, tuple | list):
        if len(eval_set) != 2 or isinstance(eval_set[0], tuple):
            raise ValueError("eval_set must be one pair (X, y), a frame, or a dict of arguments")
        return DataArguments(*eval_set)
    by_name = {key: value for key, value in training._asdict().items() if is_column_name(value)}
    given = eval_set if isinstance(eval_set, Mapping) and "X" in eval_set else {"X": eval_set}
    if unknown := [key for key in given if key not in DataArguments._fields]:
        raise ValueError(f"eval_set has the key {unknown[0]!r}; it takes X, y and sample_weight")
    if "y" not in given and "y" not in by_name:
        raise ValueError("eval_set needs its own y, unless y is the name of a column")
    return DataArguments(**{**by_name, **given})


def hold_out(data: Dataset, fraction: float, seed: int) -> tuple[Dataset, Dataset]:
    """Training and validation rows. Classes keep their shares, and each a row to train on."""
    order = np.argsort(_random_keys(data.rows, seed))
    may_hold = np.ones(data.rows, bool)
    if data.classes is not None:
        order = order[np.argsort(data.target[order], kind="stable")]
        may_hold[1:] = np.diff(data.target[order]) == 0
    may_hold[0] = False
    due = np.diff(np.floor(np.arange(data.rows + 1) * fraction + 0.5)) > 0
    held = np.zeros(data.rows, bool)
    held[order[due & may_hold]] = True
    if not held.any():
        raise ValueError(
            f"validation_fraction={fraction} holds out none of the {data.rows} rows; raise it, or "
            "give an eval_set"
        )
    return data.take(np.flatnonzero(~held)), data.take(np.flatnonzero(held))


def _random_keys(rows: int, seed: int) -> Array:
    """A distinct key for each position. NumPy's generators may change between its releases."""
    keys = np.arange(rows, dtype=np.uint64) + np.uint64(seed * 0x9E3779B97F4A7C15 % 2**64)
    for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB, 0x9E3779B97F4A7C15):
        keys *= np.uint64(multiplier)
        keys ^= keys >> np.uint64(31)
    return keys
