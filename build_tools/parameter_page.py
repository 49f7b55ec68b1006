"""Prints docs/parameters.md from the one definition of the parameters."""

import json
from dataclasses import fields

from hornbeam.params import Params

INTRODUCTION = """\
# Parameters

`hb.train`, `hb.cross_validate` and the estimators take these beside [the data](data.md). One
left at `None` comes from the [preset](algorithms.md#early-stopping-and-the-default-preset), and one
that is given always wins. There are no aliases: an unknown name raises a `TypeError` that suggests
hornbeam's, also for [another library's name](peer-names.md).

Giving only one of `max_depth` and `max_leaves` lifts the preset's other. A given `n_estimators` is
trained in full, unless early stopping is asked for too.

| Parameter | Under `"plain"` | Meaning |
| --- | --- | --- |"""

if __name__ == "__main__":
    print(INTRODUCTION)
    for parameter in fields(Params):
        plain, meaning = parameter.metadata["plain"], parameter.metadata["meaning"]
        value = "" if plain is None else f"`{json.dumps(plain)}`"
        print(f"| `{parameter.name}` | {value} | {meaning} |")
