"""Writes the files that repeat the parameters, from their one definition in `Params`."""

import json
import textwrap
from dataclasses import fields
from pathlib import Path

from hornbeam.params import Params, accepted_type, meaning_of

ROOT = Path(__file__).parents[1]
KEYWORDS = '''\
"""The parameters as keyword arguments, for editors and type checkers.

build_tools/parameters.py writes this file from `Params`. Edit that class, and not this.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict

from hornbeam._types import LossLike


class Keywords(TypedDict, total=False):
    """The parameters of a fit. One that is left out, or None, comes from the preset."""
'''
INTRODUCTION = """\
# Parameters

`hb.train`, `hb.cross_validate` and the estimators take these beside [the data](data.md). One
left at `None` comes from the [preset](algorithms.md#early-stopping-and-the-presets), and one
that is given always wins. There are no aliases: an unknown name raises a `TypeError` that suggests
hornbeam's, also for [another library's name](peer-names.md).

Giving only one of `max_depth` and `max_leaves` lifts the preset's other. A given `n_estimators` is
trained in full, unless early stopping is asked for too.

| Parameter | Under `"plain"` | Meaning |
| --- | --- | --- |"""


def page() -> str:
    lines = [INTRODUCTION]
    for parameter in fields(Params):
        plain, meaning = parameter.metadata["plain"], parameter.metadata["meaning"]
        value = "" if plain is None else f"`{json.dumps(plain)}`"
        lines.append(f"| `{parameter.name}` | {value} | {meaning} |")
    return "\n".join(lines) + "\n"


def keywords() -> str:
    lines = [KEYWORDS]
    for parameter in fields(Params):
        accepted = accepted_type(parameter).replace("'", '"')
        indents = {"initial_indent": "    ", "subsequent_indent": "    "}
        lines.append(f"    {parameter.name}: {accepted} | None")
        lines.append(textwrap.fill(f'"""{meaning_of(parameter)}."""', 100, **indents))
    return "\n".join(lines) + "\n"


GENERATED = {"docs/parameters.md": page, "src/hornbeam/keywords.py": keywords}

if __name__ == "__main__":
    for path, make in GENERATED.items():
        (ROOT / path).write_text(make(), "utf-8")
