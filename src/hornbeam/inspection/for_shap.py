"""Names and values in the forms that the shap package's plots draw correctly."""

from typing import Any

import numpy as np

from hornbeam._types import Floats, Label
from hornbeam.data.schema import Column
from hornbeam.data.values import Kind
from hornbeam.inspection.formatting import brief, printable, without_math

_SECONDS_IN_YEAR = 365.2425 * 86_400


class _Time(float):
    """A float that prints as a time. Given text, shap would make a tick for each row."""

    text: str

    def __str__(self) -> str:
        return self.text


def name(label: Label) -> str:
    """Formats a name for shap, which also indexes by it, so only a formula is escaped."""
    text = printable(label)
    return without_math(text) if text.count("$") > 1 else text


def values(column: Column, data: Floats) -> tuple[Floats, list[Any]]:
    """Converts a column to the numbers that shap plots, and the values that it prints."""
    if column.kind is Kind.NUMBER:
        return data, data.tolist()
    texts = [brief(column.decode(x)) for x in data.tolist()]
    if column.kind is Kind.CATEGORY:
        # Each label is a tick, which cannot be at NaN.
        return np.where(np.isnan(data), len(column.labels), data), list(map(_label, texts))
    numbers = 1970 + data / _SECONDS_IN_YEAR if column.kind is Kind.DATETIME else data
    times = [_Time(number) for number in numbers.tolist()]
    for time, text in zip(times, texts, strict=True):
        time.text = text
    return numbers, times


def _label(text: str) -> str:
    # Its bar plot strips the last zeros even from text, and would show "gate 10" as "gate 1".
    return without_math(printable(text)) + (" " if text.endswith("0") else "")
