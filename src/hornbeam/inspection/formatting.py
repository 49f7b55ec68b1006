"""Names and values as text for people."""

from datetime import datetime, time, timedelta
from typing import Any

from hornbeam._types import ColumnName


def printable(value: Any) -> str:
    """On one line, with control characters and lone surrogates spelled out."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in str(value))


def shortened(value: Any, width: int = 32) -> str:
    """Cut in the middle, since long names tend to differ at one end or the other."""
    text = printable(value)
    if len(text) <= width:
        return text
    return f"{text[: width // 2]}…{text[len(text) - (width - 1) // 2 :]}"


def column_title(name: ColumnName) -> str:
    """A bare position would read as a value."""
    return name if isinstance(name, str) else f"column {name}"


def without_math(text: str) -> str:
    """Matplotlib reads whatever is between two dollar signs as a formula."""
    return text.replace("$", r"\$")


def rounded(number: float, digits: int = 4) -> str:
    """To this many significant digits, but keeping the whole part of an everyday number."""
    return f"{number:,.0f}" if 10 ** (digits - 1) <= abs(number) < 1e15 else f"{number:.{digits}g}"


def signed(number: float, digits: int = 3) -> str:
    return ("+" if number > 0 else "") + rounded(number, digits)


def counted(count: int, singular: str, plural: str = "") -> str:
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def brief(value: Any) -> str:
    """A value from `Column.decode`, at a glance."""
    if value is None:
        return "missing"
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return rounded(value, 6) if isinstance(value, float) else str(value)


def exact(value: Any) -> str:
    """A value from `Column.decode`, with every digit, and text in quotes."""
    return brief(value) if value is None or isinstance(value, datetime | timedelta) else repr(value)
