"""Reads the labels of an XGBoost model's categories, which it has stored since 3.1."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from hornbeam._types import ColumnName
from hornbeam.diagnostics import Argument, Diagnostic
from hornbeam.formats.importers.parsing import integers
from hornbeam.formats.options import Labels, Refusal
from hornbeam.warn import warn_user

# Unsigned labels are stored in signed arrays; these are their widths by the `type` beside them.
_UNSIGNED_BITS = {10: 8, 12: 16, 14: 32, 16: 64}


def read_labels(
    forest: Any, names: Sequence[ColumnName], given: dict[int, Labels], may_be_damaged: bool
) -> dict[int, Labels]:
    labels = dict(given)
    for index, stored in enumerate(forest.get("cats", {}).get("enc", [])):
        if index in given:
            continue
        if len(stored.get("offsets", ())) > 1:
            labels[index] = _text_labels(stored, names[index], may_be_damaged)
        elif len(stored.get("values", ())):
            bits = _UNSIGNED_BITS.get(stored["type"])
            values = integers(stored["values"]).tolist()
            labels[index] = tuple(value % 2**bits if bits else value for value in values)
    return labels


def _text_labels(stored: Any, name: ColumnName, may_be_damaged: bool) -> Labels:
    """Reads text labels. Before 3.4, XGBoost cuts short those from pandas that are not ASCII."""
    field = "utf8_bytes" if "utf8_bytes" in stored else "values"  # it was renamed in 3.5
    text = integers(stored[field]).astype(np.uint8).tobytes()
    offsets = integers(stored["offsets"]).tolist()
    if offsets != sorted(offsets) or offsets[0] != 0 or offsets[-1] != len(text):
        raise ValueError(f"the labels of column {name!r} are malformed")
    remedy = (
        "give them in the order of their codes, as ",
        Argument("categories"),
        f"{{{name!r}: [...]}}",
    )
    try:
        labels = tuple(text[start:end].decode() for start, end in pairwise(offsets))
    except UnicodeDecodeError:
        problem = f"XGBoost stored the non-ASCII labels of column {name!r} damaged; "
        raise Refusal(Diagnostic(problem, *remedy)) from None
    if may_be_damaged and not text.isascii():
        problem = f"column {name!r} has non-ASCII labels, which XGBoost stores damaged"
        warn_user(Diagnostic(f"{problem} if they came from pandas; to be safe, ", *remedy))
    return labels
