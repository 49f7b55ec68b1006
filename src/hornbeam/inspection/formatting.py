"""Formats names and values as text for people."""

from datetime import datetime, time, timedelta
from typing import Any

import numpy as np

from hornbeam._types import Array, ColumnName, Floats
from hornbeam.data.schema import Column
from hornbeam.data.values import Kind
from hornbeam.spec.model_spec import ModelSpec

_SECONDS_IN = {"days": 86_400, "hours": 3_600, "minutes": 60}


def printable(value: Any) -> str:
    """Writes a value on one line, with control characters and lone surrogates spelled out."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in str(value))


def shortened(value: Any, width: int = 32) -> str:
    """Shortens a value by cutting its middle, since long names tend to differ at an end."""
    text = printable(value)
    if len(text) <= width:
        return text
    return f"{text[: width // 2]}…{text[len(text) - (width - 1) // 2 :]}"


def column_title(name: ColumnName) -> str:
    """Names a column, as "column 3" for a position, which alone would read as a value."""
    return name if isinstance(name, str) else f"column {name}"


def without_math(text: str) -> str:
    """Escapes dollar signs, between which matplotlib would read a formula."""
    return text.replace("$", r"\$")


def rounded(number: float, digits: int = 4) -> str:
    """Rounds to `digits` significant digits, but keeps the whole part of a number below 1e15."""
    return f"{number:,.0f}" if 10 ** (digits - 1) <= abs(number) < 1e15 else f"{number:.{digits}g}"


def signed(number: float, digits: int = 3) -> str:
    return ("+" if number > 0 else "") + rounded(number, digits)


def counted(count: int, singular: str, plural: str = "") -> str:
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def brief(value: Any) -> str:
    """Formats a value from `Column.decode` briefly."""
    if value is None:
        return "missing"
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return rounded(value, 6) if isinstance(value, float) else str(value)


def exact(value: Any) -> str:
    """Formats a value from `Column.decode` with every digit, and text in quotes."""
    return brief(value) if value is None or isinstance(value, datetime | timedelta) else repr(value)


def label_text(column: Column, code: float) -> str:
    """Names a category's code."""
    return "missing or unseen" if code != code else brief(column.decode(float(code)))


def in_units(column: Column, data: Floats) -> tuple[Array, str]:
    """Converts finite values to times or to a handy unit, with what an axis's title then needs."""
    if column.kind is Kind.NUMBER or not len(data):
        return data, ""
    if all(isinstance(column.decode(end), datetime) for end in (data.min(), data.max())):
        return np.round(data * 1e6).astype("datetime64[us]"), ""
    for unit, seconds in _SECONDS_IN.items():
        if np.abs(data).max() >= 3 * seconds:
            return data / seconds, f" ({unit})"
    return data, " (seconds)"


def prediction_title(spec: ModelSpec, is_margin: bool) -> str:
    """Says what a mean of a model's predictions, or of its margins, is."""
    if is_margin or not spec.classes:
        return "mean margin" if is_margin else "mean prediction"
    return "mean probability" + ("" if spec.output_labels else f" of {spec.classes[-1]}")
