"""The interface that every kind of table has."""

import sys
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import groupby
from numbers import Integral
from typing import Any

from hornbeam import _core
from hornbeam._types import ColumnName
from hornbeam.data.blocks import Block
from hornbeam.data.columns import RawColumn
from hornbeam.distributed.communicator import LOCAL

# Training and sparse columns number their rows with 32 bits.
MOST_ROWS = 2**31 - 1

ONE_ROW_HINT = "for one row, pass [row], or predict it with predict_one"


class Table(ABC):
    """A user's table, read by column position. Without names, its positions serve as names."""

    names: Sequence[ColumnName]
    has_names = True
    # Whether `in_blocks` may give several columns as one block.
    has_blocks = False
    rows: int
    # The link to any workers that hold the rest of the rows.
    comm = LOCAL

    def column(self, position: int) -> RawColumn:
        try:
            return self._read(position)
        except TypeError as error:
            raise TypeError(f"column {self.names[position]!r} holds {error}") from None

    @abstractmethod
    def _read(self, position: int) -> RawColumn:
        """Reads a column. Raises TypeError with what it holds, if that cannot be read."""

    def has_other_order(self, values: Any) -> bool:
        """Whether a vector or a frame has this table's index labels, but in another order."""
        return False

    def numbers(self, start: int, stop: int) -> Block | None:
        """Gives a range of columns as one block, if the table is a matrix of numbers."""
        return None

    def columns_with_large_integers(self) -> list[int]:
        """Lists the columns of `numbers` whose distinct values float64 may merge."""
        return []

    def vectors(self, positions: Sequence[int]) -> Any:
        """Gives columns as the core's reader takes them, for scoring."""
        views = zip(positions, map(self._view, positions), strict=True)
        return [self.column(at).as_vector() if view is None else view for at, view in views]

    def _view(self, position: int) -> Any:
        """Views a column for the core's reader where it lies, or gives None if that cannot be."""
        return None

    def in_blocks(
        self, positions: Sequence[int], is_number: Callable[[int], bool]
    ) -> Iterator[tuple[list[int], Block | None]]:
        """Yields runs of indices into `positions`, each with its block if it comes as one."""
        for (numeric, _), run in groupby(
            range(len(positions)), lambda index: (is_number(index), positions[index] - index)
        ):
            indices = list(run)
            start = positions[indices[0]]
            yield indices, self.numbers(start, start + len(indices)) if numeric else None


def column_names(names: Iterable[Any]) -> tuple[ColumnName, ...]:
    result = tuple(names)
    if set(map(type, result)) != {str}:
        result = tuple(name if type(name) is str else _column_name(name) for name in result)
    if len(set(result)) < len(result):
        raise ValueError(f"column {Counter(result).most_common(1)[0][0]!r} appears more than once")
    return result


def _column_name(name: Any) -> ColumnName:
    return int(name) if isinstance(name, Integral) else str(name)


def find_name(names: Collection[Any], wanted: ColumnName) -> Any:
    """Finds a name as it is, or else as text with no spaces around it. None if it is not there."""
    if wanted in names:
        return wanted
    return next((name for name in names if str(name).strip() == str(wanted).strip()), None)


def require_within_limit(count: int, what: str) -> None:
    if count > MOST_ROWS:
        raise ValueError(
            f"X has {count:,} {what}, but one table, or one worker, may have at most {MOST_ROWS:,}"
        )


def is_column_name(value: Any) -> bool:
    return isinstance(value, str | Integral) and not isinstance(value, bool)


def is_instance(value: Any, module: str, *class_names: str) -> bool:
    """Whether a value is of one of a library's classes, without importing that library."""
    return is_subclass(type(value), module, *class_names)


def is_subclass(form: type, module: str, *class_names: str) -> bool:
    found = sys.modules.get(module)
    return found is not None and issubclass(form, tuple(getattr(found, n) for n in class_names))


def is_sparse(value: Any) -> bool:
    scipy_sparse = sys.modules.get("scipy.sparse")
    return scipy_sparse is not None and bool(scipy_sparse.issparse(value))


def unwrap(value: Any) -> Any:
    """Takes a frame or a series out of narwhals' wrapper, and leaves any other value as it is."""
    is_wrapped = is_instance(value, "narwhals", "DataFrame", "LazyFrame", "Series")
    return value.to_native() if is_wrapped else value


def is_stored_index(name: ColumnName) -> bool:
    """Whether a name is one that pandas or Dask gives to an index that it stores as a column."""
    return (
        isinstance(name, str)
        and name.startswith("__")
        and name.isascii()
        and _core.is_stored_index(name)
    )
