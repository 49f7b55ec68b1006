"""Takes Dask's collections apart on the client, and makes a worker's share into arguments again."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import dask
import dask.array
import numpy as np
from dask.base import collections_to_expr

from hornbeam.data.row_values import Pieces
from hornbeam.data.tables.base import is_instance
from hornbeam.data.tables.sources import Batches
from hornbeam.distributed.communicator import Communicator, Transport


@dataclass(frozen=True)
class Layout:
    """A set of data arguments, without its rows."""

    # For each argument that is a collection, one with no rows; for any other, its value.
    templates: dict[str, Any]
    others: dict[str, Any]
    partition_count: int

    def arguments(
        self, own: Mapping[int, Mapping[str, Any]], transport: Transport | None
    ) -> dict[str, Any]:
        """Makes the data arguments from a worker's partitions, which are given by number."""
        numbers, sizes = sorted(own), np.zeros(self.partition_count, np.int64)
        sizes[numbers] = [own[number]["X"].shape[0] for number in numbers]
        comm = Communicator(
            transport, tuple(Communicator(transport).sum(sizes).tolist()), tuple(numbers)
        )
        parts = {
            name: [own[number][name] for number in numbers if sizes[number]] or [template]
            for name, template in self.templates.items()
        }
        tables = parts.pop("X")
        pieces = {name: Pieces(values) for name, values in parts.items()}
        return {**self.others, **pieces, "X": Batches(lambda: tables, comm)}


def is_collection(value: Any) -> bool:
    return dask.is_dask_collection(value) and hasattr(value, "to_delayed")


def without_unused_columns(*sets: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Rewrites the frames among sets of data arguments so that they read only what they select.

    They are rewritten together, so that a shuffle which they share still runs once, in one order.
    """
    results = [dict(arguments) for arguments in sets]
    places = [(each, name) for each in results for name in each if _is_frame(each[name])]
    frames = [arguments[name] for arguments, name in places]
    if len(frames) > 1:
        expressions = collections_to_expr(frames).simplify().operands
    else:
        expressions = [frame.expr.simplify() for frame in frames]
    simpler = [type(frame)(each) for frame, each in zip(frames, expressions, strict=True)]
    # A filter may have dropped whole files from one frame, and not from its partner.
    if all(new.npartitions == old.npartitions for new, old in zip(simpler, frames, strict=True)):
        for (arguments, name), frame in zip(places, simpler, strict=True):
            arguments[name] = frame
    return results


def _is_frame(value: Any) -> bool:
    return is_collection(value) and is_instance(value, "dask.dataframe", "DataFrame", "Series")


def take_apart(arguments: Mapping[str, Any], owner: str) -> tuple[Layout, list[Any]]:
    """Gives the layout, and for each partition a delayed dict that has all its arguments."""
    X = arguments["X"]
    if not is_collection(X) or X.ndim != 2:
        raise TypeError(f"{owner}X must be a Dask frame or matrix, not {type(X).__name__}")
    collections = {name: value for name, value in arguments.items() if is_collection(value)}
    others = {name: value for name, value in arguments.items() if name not in collections}
    for name, value in others.items():
        if hasattr(value, "shape") and np.ndim(value):
            raise TypeError(f"{owner}{name} must be a Dask collection, or name columns of X")
    parts = {name: _partitions(value, X) for name, value in collections.items()}
    count = len(parts["X"])
    for name in (name for name in parts if len(parts[name]) != count):
        raise ValueError(f"{owner}{name} has {len(parts[name])} partitions, but X has {count}")
    templates = {name: _without_rows(value) for name, value in collections.items()}
    return Layout(templates, others, count), [
        dask.delayed(_together)(owner, number, **{name: parts[name][number] for name in parts})
        for number in range(count)
    ]


def _partitions(value: Any, X: Any) -> list[Any]:
    if not isinstance(value, dask.array.Array):
        # Optimising would merge the partitions of X and of y in different ways.
        return list(value.to_delayed(optimize_graph=False))
    chunks = {1: -1} if value.ndim == 2 and value.numblocks[1] > 1 else {}
    if isinstance(X, dask.array.Array) and X.shape[0] == value.shape[0]:
        chunks[0] = X.chunks[0]
    return list((value.rechunk(chunks) if chunks else value).to_delayed().ravel())


def _without_rows(value: Any) -> Any:
    if isinstance(value, dask.array.Array):
        return np.empty((0, *value.shape[1:]), value.dtype)
    return value._meta


def _together(owner: str, number: int, **parts: Any) -> dict[str, Any]:
    rows = parts["X"].shape[0]
    for name in (name for name, part in parts.items() if part.shape[0] != rows):
        raise ValueError(
            f"in partition {number}, {owner}{name} has {parts[name].shape[0]:,} rows, but X has "
            f"{rows:,}"
        )
    return parts
