"""Warns of what an importer does not know, so that a library's next change cannot pass unseen."""

from collections.abc import Collection, Mapping
from typing import Any

from hornbeam.warn import warn_user

_MOST_NAMED, _LONGEST_NAME = 5, 60


def find_unknown(document: Any, known: Mapping[str, str]) -> set[str]:
    """Lists the fields that are not known in their place.

    `known` has the names in each object, by that object's own name; the document's is empty.
    Objects that it does not list are not entered.
    """
    names = {parent: set(children.split()) for parent, children in known.items()}
    unknown, pending = set(), [("", document)]
    while pending:
        parent, value = pending.pop()
        for fields in value if isinstance(value, list) else [value]:
            if isinstance(fields, dict):
                unknown |= {
                    f"{parent}.{name}".lstrip(".") for name in fields.keys() - names[parent]
                }
                pending += [(name, fields[name]) for name in fields.keys() & names.keys() if name]
    return unknown


def warn_of_unknown(source: str, fields: Collection[str], is_newer: bool = False) -> None:
    """Warns of unknown fields, or else of a version that is newer than any known."""
    named = ", ".join(repr(name[:_LONGEST_NAME]) for name in sorted(fields)[:_MOST_NAMED])
    if fields or is_newer:
        problem = f"has fields that hornbeam does not know ({named})"
        warn_user(
            f"this model of {source} {problem if fields else 'is newer than hornbeam knows'}; "
            "compare its predictions with the source's before you rely on them"
        )
