"""Tells which columns of strings are text, from their distinct labels."""

import re
from collections.abc import Sequence
from statistics import median

from hornbeam._types import ColumnName, Label
from hornbeam.diagnostics import Argument, Diagnostic
from hornbeam.warn import warn_user

# Fewer labels than these are learnt well enough as a category, or tell too little.
_LEAST_LABELS, _LEAST_LABELS_TO_WARN = 33, 20
_SAMPLE_SIZE, _LONGEST_SAMPLE = 1000, 400
_LEAST_SHARE_OF_PHRASES = 0.25
_LEAST_WORDS_TO_WARN, _MOST_ROWS_A_LABEL_TO_WARN = 4, 3
# Scripts without spaces have about two characters to a word, or four in Thai and its neighbours.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff", "\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff"
_WORD = re.compile("[{0}]{{1,2}}|[{1}]{{1,4}}|[^\\s{0}{1}]+".format(*_UNSPACED))


def could_be_text(labels: Sequence[Label]) -> bool:
    """Whether `text="auto"` takes a column: it has many labels, often of several words."""
    if len(labels) < _LEAST_LABELS:
        return False
    counts = _word_counts(labels)
    return sum(count > 1 for count in counts) >= _LEAST_SHARE_OF_PHRASES * len(counts)


def has_repeated_strings(labels: Sequence[Label], rows: int) -> bool:
    """Whether a column of text is worth keeping as a category too."""
    return 2 * len(labels) <= rows


def warn_of_free_text(name: ColumnName, labels: Sequence[Label], rows: int) -> None:
    if len(labels) < max(_LEAST_LABELS_TO_WARN, rows / _MOST_ROWS_A_LABEL_TO_WARN):
        return
    if median(_word_counts(labels)) >= _LEAST_WORDS_TO_WARN:
        problem = f"column {name!r} looks like free text, but each value is read as one label"
        confirm = " to learn from its words, or in ", Argument("categorical"), " to confirm"
        warn_user(Diagnostic(f"{problem}; list it in ", Argument("text"), *confirm))


def _word_counts(labels: Sequence[Label]) -> list[int]:
    sample = labels[:: len(labels) // _SAMPLE_SIZE + 1]
    return [len(_WORD.findall(str(label)[:_LONGEST_SAMPLE])) for label in sample]
