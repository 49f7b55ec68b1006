"""Imports point one way: each part of the package uses only the layers below it."""

import ast
from pathlib import Path

import pytest

import hornbeam

PACKAGE = Path(hornbeam.__file__).parent
# From the lowest. The parts of one layer may use each other.
LAYERS = [
    "_types _core extras warn runtime team sums calibration c_library",
    "data",
    "param_checks params parts",
    "formats describing explanation",
    "model loading",
    "losses",
    "metrics metric_names",
    "plot",  # Explanation.plot is the one way up
    "training",
    "estimators dask",
    "__init__",
    "cli __main__",
]
LEVELS = {part: level for level, parts in enumerate(LAYERS) for part in parts.split()}
TABLE_LIBRARIES = {"pandas", "polars", "pyarrow", "narwhals", "scipy"}


def imports_of(part):
    """Dotted names, including those that functions import."""
    for path in [*PACKAGE.glob(f"{part}.py"), *PACKAGE.glob(f"{part}/**/*.py")]:
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_every_part_has_a_layer():
    parts = {path.relative_to(PACKAGE).parts[0] for path in PACKAGE.rglob("*.py")}
    assert {part.removesuffix(".py") for part in parts} - LEVELS.keys() == set()


@pytest.mark.parametrize("part", LEVELS)
def test_no_import_points_up(part):
    used = {name.split(".")[1] for name in imports_of(part) if name.startswith("hornbeam.")}
    above = {name for name in used if LEVELS.get(name, LEVELS["__init__"]) > LEVELS[part]}
    assert above == ({"plot"} if part == "explanation" else set())


def test_only_the_readers_know_table_libraries():
    knowing = {
        part
        for part in LEVELS
        for name in imports_of(part)
        if name.split(".")[0] in TABLE_LIBRARIES
    }
    assert knowing <= {"data", "cli", "dask"}
