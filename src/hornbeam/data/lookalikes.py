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
_DATE = re.compile(r"\s*\d{4}-\d\d-\d\d([T ]\d|\s*$)")


def warn_of_text_feature(name: ColumnName, labels: Sequence[Label]) -> None:
    confirm = ", or list it in ", Argument("categorical"), " if they are labels"
    if cause := _why_not_numbers(labels):
        problem = f"column {name!r} looks like numbers, but is read as labels since {cause}"
        warn_user(Diagnostic(f"{problem}; convert it to numbers", *confirm))
    elif len(labels) >= _LEAST_LABELS and _share_matching(labels, _DATE) >= _LEAST_SHARE:
        problem = f"column {name!r} looks like dates, but is text, and is read as labels"
        warn_user(Diagnostic(f"{problem}; convert it to datetimes", *confirm))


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
    return sum(pattern.match(str(label)) is not None for label in sample) / len(sample)
