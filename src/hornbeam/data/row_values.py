"""Reads the arguments that hold a value, or a few, for each row of a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hornbeam._types import Array, ColumnName, Floats, Label
from hornbeam.data.columns import DictionaryColumn, NumericColumn, RawColumn, join_columns
from hornbeam.data.lookalikes import date_conversion
from hornbeam.data.tables.base import Table, is_column_name
from hornbeam.data.tables.from_python import read_vector
from hornbeam.data.tables.opening import open_table
from hornbeam.data.values import Kind, is_missing, kind_of, to_label
from hornbeam.diagnostics import Diagnostic, Row
from hornbeam.warn import warn_user


@dataclass(frozen=True)
class Pieces:
    """A value for each row, in parts that follow each other. There is at least one."""

    parts: list[Any]


def named_columns(table: Table, value: Any) -> list[ColumnName]:
    """Lists the columns that `value` names. A list as long as the table holds values, not names."""
    if is_column_name(value):
        return [value]
    is_list = isinstance(value, list | tuple) and 0 < len(value) != table.comm.total_rows(
        table.rows
    )
    is_known = is_list and all(isinstance(name, str) for name in value) and value[0] in table.names
    return list(value) if is_known else []


def read_columns(table: Table, value: Any, argument: str) -> list[RawColumn]:
    """Reads the columns that `value` names, or those of `value` itself."""
    if names := named_columns(table, value):
        if absent := [name for name in names if name not in table.names]:
            raise ValueError(f"{argument} names the column {absent[0]!r}, which the table lacks")
        return [table.column(table.names.index(name)) for name in names]
    try:
        columns = _given_columns(value)
    except TypeError as error:
        raise ValueError(f"{argument} holds {error}") from None
    if (rows := len(columns[0]) if columns else 0) != table.rows:
        raise ValueError(f"{argument} has {rows:,} rows, but the table has {table.rows:,}")
    return columns


def warn_of_other_order(table: Table, arguments: Mapping[str, Any], owner: str = "") -> None:
    """Warns of the first argument whose index says that its rows are not in the table's order."""
    for name, values in arguments.items():
        if table.has_other_order(values):
            warn_user(
                f"{owner}{name} has the index of X in another order, but rows are paired by "
                f"position; pass {name}.loc[X.index], or {name}.to_numpy() if the order is right"
            )
            return


def _given_columns(value: Any) -> list[RawColumn]:
    if isinstance(value, Pieces):
        return list(map(join_columns, zip(*map(_given_columns, value.parts), strict=True)))
    has_fields = getattr(getattr(value, "dtype", None), "names", None)
    has_rows = isinstance(value, list | tuple) and value and np.ndim(value[0]) == 1
    if len(getattr(value, "shape", ())) != 2 and not has_fields and not has_rows:
        return [read_vector(value)]
    table = open_table(value)
    return [table.column(position) for position in range(len(table.names))]


def names_of_columns(table: Table, value: Any) -> tuple[str, ...]:
    """Gives the names of the columns that `value` names or has, if they are all text."""
    value = value.parts[0] if isinstance(value, Pieces) else value
    names = open_table(value).names if hasattr(value, "columns") else named_columns(table, value)
    return tuple(map(str, names)) if all(isinstance(each, str) for each in names) else ()


def is_reordered(names: Sequence[Any], expected: Sequence[Any]) -> bool:
    """Whether columns have the expected names in another order, which would swap two targets."""
    return list(names) != list(expected) and set(names) == set(expected)


def read_column(table: Table, value: Any, argument: str) -> RawColumn:
    column, *others = read_columns(table, value, argument)
    if others:
        raise ValueError(f"{argument} must be one column, not {1 + len(others)}")
    return column


def as_numbers(columns: list[RawColumn], argument: str, finite: bool = True) -> Floats:
    """Reads numbers, none missing: `(rows,)` for one column, and otherwise `(rows, columns)`."""
    vectors = [_as_vector(column, argument) for column in columns]
    values = vectors[0] if len(vectors) == 1 else np.array(vectors).T
    require_present(values, argument)
    if finite and (is_infinite := np.isinf(values)).any():
        raise ValueError(
            Diagnostic(f"{argument} is infinite at ", first_row(is_infinite, argument))
        )
    return values


def _as_vector(column: RawColumn, argument: str) -> Floats:
    if isinstance(column, NumericColumn) and column.kind is not Kind.NUMBER:
        raise ValueError(f"{argument} must be numbers, but it holds {column.kind.plural}")
    if isinstance(column, DictionaryColumn):
        for value in column.in_use():
            if kind_of(value) is not Kind.NUMBER:
                row = first_row(column.codes == column.distinct.index(value), argument)
                raise ValueError(
                    Diagnostic(f"{argument} must be numbers, but ", row, f" is {value!r}")
                )
    return np.ascontiguousarray(column.as_feature(), np.float64)


def look_up_classes(
    column: RawColumn, by_class: Mapping[Label, float], otherwise: float, argument: str
) -> Floats:
    """Replaces each row's class by its number in `by_class`. No row may lack a class."""
    labels = column.as_dictionary()
    numbers = labels.look_up(
        np.nan if is_missing(value) else by_class.get(to_label(value), otherwise)
        for value in labels.distinct
    )
    require_present(numbers, argument)
    return numbers


def class_numbers(
    column: RawColumn, classes: Sequence[Label], argument: str, keep: Array | None = None
) -> Floats:
    """Finds each row's place among a model's classes. Only a row outside `keep` may have none."""
    labels, places = column.as_dictionary(), {label: at for at, label in enumerate(classes)}
    numbers = look_up_classes(labels, places, -1, argument)
    unseen = np.flatnonzero(numbers < 0)
    for row in (unseen if keep is None else np.intersect1d(unseen, keep))[:1].tolist():
        problem = f"{argument} has the class {labels.distinct[labels.codes[row]]!r} at "
        raise ValueError(Diagnostic(problem, Row(row, argument), ", which the model lacks"))
    return numbers


def require_present(values: Array, argument: str) -> None:
    if (missing := np.isnan(values)).any():
        raise ValueError(
            Diagnostic(f"{argument} is missing (NaN) at ", first_row(missing, argument))
        )


def first_row(is_faulty: Array, argument: str) -> Row:
    """Finds the first row with a fault in any of its values."""
    return Row(int(np.argmax(is_faulty.reshape(len(is_faulty), -1).any(axis=1))), argument)


def read_time(table: Table, value: Any) -> Floats | None:
    """Reads times, or any numbers that rise with them."""
    if value is None:
        return None
    column = read_column(table, value, "time")
    if column.kind is Kind.CATEGORY:
        is_named = is_column_name(value)
        labels = [to_label(each) for each in column.as_dictionary().in_use()]
        call = date_conversion(f"X[{value!r}]" if is_named else "time", labels)
        holder = f"column {value!r}" if is_named else "it"
        raise ValueError(
            f"time must be dates, times or numbers, but {holder} holds labels; convert text to "
            f"datetimes with {call or 'pd.to_datetime'}"
        )
    return as_numbers([NumericColumn(column.as_feature())], "time")


def read_offset(table: Table, value: Any, argument: str) -> Floats | None:
    if value is None:
        return None
    if isinstance(value, float | np.floating):
        value = np.full(table.rows, value)
    return as_numbers(read_columns(table, value, argument), argument)


def offset_by_row(offset: Floats, outputs: int) -> Floats:
    """Views an offset as `(rows, outputs)`. A lone column serves every output."""
    if offset.shape[1:] not in ((), (outputs,)):
        raise ValueError(
            f"offset has {offset.shape[1]} columns, but the model has {outputs} outputs"
        )
    return np.broadcast_to(offset[:, None] if offset.ndim == 1 else offset, (len(offset), outputs))
