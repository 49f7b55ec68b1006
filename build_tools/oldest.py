"""Prints each requirement of hornbeam and of an extra, pinned to its floor: oldest.py EXTRA."""

import re
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path

_PYPROJECT = Path(__file__).parent.parent / "pyproject.toml"
PROJECT = tomllib.loads(_PYPROJECT.read_text(encoding="utf-8"))["project"]


def requirements_of(extra: str) -> Iterator[str]:
    for requirement in PROJECT["optional-dependencies"][extra]:
        if own := re.fullmatch(r"hornbeam\[(.+)\]", requirement):
            for included in own[1].split(","):
                yield from requirements_of(included)
        else:
            yield requirement


def pinned(requirement: str) -> str:
    package, separator, marker = requirement.partition(";")
    if ">=" not in package and "==" not in package:
        sys.exit(f"pyproject.toml gives no oldest version for {requirement}")
    return package.replace(">=", "==") + separator + marker


if __name__ == "__main__":
    requirements = {*PROJECT["dependencies"], *requirements_of(sys.argv[1])}
    print("\n".join(sorted(map(pinned, requirements))))
