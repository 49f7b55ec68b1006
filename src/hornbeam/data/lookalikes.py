"""Warns of labels that look like numbers or dates, which were probably not meant as text."""

import re
from collections.abc import Sequence

from hornbeam._types import ColumnName, Label
from hornbeam.diagnostics import Argument, Diagnostic
from hornbeam.warn import warn_user

# Fewer labels than this are learnt well enough as they are.
_LEAST_LABELS = 20
_LEAST_SHARE, _SAMPLE_SIZE = 0.9, 1000
# A leading zero marks a code.
_NUMBER = re.compile(r"\s*[-+$€£]{0,2}(?!0\d)\d[\d,]*+(\.\d*+)?([eE][-+]?\d+)?%?\s*$")
_DAY, _MONTH, _YEAR = r"(0?[1-9]|[12]\d|3[01])", r"(0?[1-9]|1[0-2])", r"(19|20)\d\d"
_MONTH_NAME = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
# A short year needs slashes or padding, since 1.2.10 is more likely a version.
_NO_VERSION = r"(?=\d+/\d+/|\d\d\D\d\d\D|\d+\D\d+\D\d{4})"
_DAY_FIRST = rf"{_NO_VERSION}{_DAY}[-/.]{_MONTH}[-/.](19|20)?\d\d"
_MONTH_FIRST = rf"{_NO_VERSION}{_MONTH}[-/.]{_DAY}[-/.](19|20)?\d\d"
_OTHER_ORDERS = (
    rf"\d{{4}}-\d\d-\d\d|{_YEAR}[-/.]{_MONTH}[-/.]{_DAY}"
    rf"|({_DAY}[- ]{_MONTH_NAME}|{_MONTH_NAME} {_DAY}),?[- ](19|20)?\d\d"
)


def warn_of_text_feature(name: ColumnName, labels: Sequence[Label]) -> bool:
    """Warns if the labels look like numbers or dates, and tells whether they do."""
    confirm = ", or list it in ", Argument("categorical"), " if they are labels"
    if cause := _why_not_numbers(labels):
        problem = f"column {name!r} looks like numbers, but is read as labels since {cause}"
        warn_user(Diagnostic(f"{problem}; convert it to numbers", *confirm))
    elif len(labels) >= _LEAST_LABELS and (call := date_conversion(f"X[{name!r}]", labels)):
        problem = f"column {name!r} looks like dates, but is text, and is read as labels"
        warn_user(Diagnostic(f"{problem}; convert it with {call}", *confirm))
    else:
        return False
    return True


def date_conversion(column: str, labels: Sequence[Label]) -> str | None:
    """Writes the call that parses labels, if they look like dates. `column` is its argument."""
    day, month, other = (
        _share_matching(labels, re.compile(rf"(?i)\s*({order})(,?[T ]\d|\s*$)"))
        for order in (_DAY_FIRST, _MONTH_FIRST, _OTHER_ORDERS)
    )
    if max(day, month) + other < _LEAST_SHARE:
        return None
    call = f"pd.to_datetime({column}, format='mixed'{', dayfirst=True' * (day > month)})"
    return call + " (add dayfirst=True if the day comes first)" * (day == month > 0)


def warn_of_text_target(classes: Sequence[Label], name: str) -> None:
    if cause := _why_not_numbers(classes):
        problem = (
            f"{name} looks like numbers, but is read as {len(classes):,} classes since {cause}"
        )
        confirm = Argument("loss"), "'log_loss' if they are classes"
        warn_user(Diagnostic(f"{problem}; convert it to numbers, or pass ", *confirm))


def _why_not_numbers(labels: Sequence[Label]) -> str | None:
    """Explains why labels that look like amounts were not read so. Digits alone pass for ids."""
    if len(labels) < _LEAST_LABELS or _share_matching(labels, _NUMBER) < _LEAST_SHARE:
        return None
    texts = [label for label in labels if isinstance(label, str)]
    strays = (text for text in texts if not _NUMBER.match(text) and not text.isdecimal())
    if (stray := next(strays, None)) is not None:
        return f"it has the text {stray[:60]!r}"
    is_amount = len(texts) < len(labels) or not all(text.strip().isdecimal() for text in texts)
    return f"it is text, such as {texts[0][:60]!r}" if texts and is_amount else None


def _share_matching(labels: Sequence[Label], pattern: re.Pattern[str]) -> float:
    sample = labels[:: len(labels) // _SAMPLE_SIZE + 1]
    return sum(pattern.match(str(label)) is not None for label in sample) / max(len(sample), 1)
