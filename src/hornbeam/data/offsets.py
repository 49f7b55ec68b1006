"""The offsets of rows that are being scored."""

import math
from collections.abc import Sequence, Sized
from numbers import Integral, Real
from typing import Any

import numpy as np

from hornbeam._types import ColumnName, Floats
from hornbeam.data.row_values import offset_by_row, read_offset, warn_of_other_order
from hornbeam.data.schema import Offset
from hornbeam.data.tables.base import Table, find_name
from hornbeam.data.tables.opening import open_table
from hornbeam.diagnostics import Argument, Diagnostic


def _required(name: ColumnName | None) -> ValueError:
    column = "" if name is None else f", or include the column {name!r}"
    cause = "an offset is required, as the model was trained with one"
    return ValueError(Diagnostic(f"{cause}: pass ", Argument("offset"), column))


def _argument(name: ColumnName | None) -> str:
    return "offset" if name is None else f"the offset in column {name!r}"


def _as_constant(trained: Offset | None, given: Any) -> float:
    if trained and isinstance(given, Integral) and given == trained.column:
        raise ValueError(
            f"offset={given} could be a number or the model's offset column: write {given}.0 for "
            "the number, or leave it out for the column"
        )
    return float(given)


def offsets_of_table(trained: Offset | None, table: Table, given: Any, outputs: int) -> Floats:
    """Reads `(rows, outputs)` offsets. A number serves every row, and text names a column."""
    if given is None:
        name = trained.column if trained else None
        if name is None or not table.has_names or (given := find_name(table.names, name)) is None:
            raise _required(name)
    elif isinstance(given, Real):
        given = _as_constant(trained, given)
    warn_of_other_order(table, {"offset": given})
    offsets = read_offset(table, given, "offset")
    assert offsets is not None
    return offset_by_row(offsets, outputs)


def offsets_of_row(trained: Offset | None, row: Any, given: Any, outputs: int) -> Sequence[float]:
    name = None
    if given is None or isinstance(given, str):
        name = given or (trained.column if trained else None)
        given = _field_of(row, name)
    elif isinstance(given, Real):
        given = _as_constant(trained, given)
    if isinstance(given, float | int) and math.isfinite(given):
        return (given,) * outputs
    values = [list(given)] if np.ndim(given) == 1 else [given]
    offsets = read_offset(open_table([[0]]), values, _argument(name))
    assert offsets is not None
    return list(offset_by_row(offsets, outputs)[0])


def _field_of(row: Any, name: ColumnName | None) -> Any:
    fields = row._asdict() if hasattr(row, "_asdict") else row
    key = find_name(fields.keys(), name) if name is not None and hasattr(fields, "keys") else None
    if key is not None:
        return fields[key]
    if isinstance(name, str) and not isinstance(row, Sized) and hasattr(row, name):
        return getattr(row, name)
    raise _required(name)
