"""Imports point one way: a part uses only its own layer and those below, never in a cycle."""

import ast
import graphlib
import re
from pathlib import Path

import pytest

import hornbeam

PACKAGE = Path(hornbeam.__file__).parent
# From the lowest. A module belongs to the longest name here that it starts with.
LAYERS = [
    "_types _core diagnostics extras warn runtime c_library",
    "distributed",
    "data",
    "peer_names peer_objects peer_values",
    "history porting param_checks params keywords spec",
    "losses",
    "metrics metric_names",
    "transforms",
    "formats inspection explanation",
    "predictor calibrating model loading",
    "plot queries",
    "training",
    "review",
    "estimators distributed.checkpoint distributed.dask dask duckdb polars spark",
    "__init__",
    "cli __main__",
]
LEVELS = {part: level for level, parts in enumerate(LAYERS) for part in parts.split()}
# Explanation.plot is the one way up.
EXCEPTIONS = {("explanation", "plot")}
TABLE_LIBRARIES = {"pandas", "polars", "pyarrow", "narwhals", "scipy"}


def module_name(path, package):
    parts = path.relative_to(package).with_suffix("").parts
    return ".".join(parts[:-1] if parts[-1] == "__init__" and len(parts) > 1 else parts)


def imported_names(path):
    """Dotted names, including those that functions import, or that only a type checker does."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def longest_prefix(name, known):
    prefixes = (name.rsplit(".", cut)[0] for cut in range(name.count(".") + 1))
    return next((prefix for prefix in prefixes if prefix in known), None)


def import_graph(package):
    paths = {module_name(path, package): path for path in package.rglob("*.py")}
    compiled = {module_name(path, package) for path in package.rglob("*.pyi")}
    return {
        module: {
            longest_prefix(name.partition(".")[2], {*paths, *compiled}) or "__init__"
            for name in imported_names(path)
            if name.partition(".")[0] == "hornbeam"
        }
        for module, path in paths.items()
    }


def find_cycle(graph):
    edges = {a: {b for b in used if (a, b) not in EXCEPTIONS} for a, used in graph.items()}
    try:
        graphlib.TopologicalSorter(edges).prepare()
    except graphlib.CycleError as error:
        return set(error.args[1])
    return None


GRAPH = import_graph(PACKAGE)


def test_every_module_has_a_layer():
    assert [module for module in GRAPH if longest_prefix(module, LEVELS) is None] == []


def test_no_import_points_up():
    def level(module):
        return LEVELS[longest_prefix(module, LEVELS)]

    assert {(a, b) for a in GRAPH for b in GRAPH[a] if level(b) > level(a)} == EXCEPTIONS


def test_no_modules_import_each_other_in_a_cycle():
    assert find_cycle(GRAPH) is None


def test_a_cycle_within_a_layer_is_found_even_through_a_function(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "a.py").write_text("from hornbeam.data import b")
    (tmp_path / "data" / "b.py").write_text("def f():\n    from hornbeam.data.a import g")
    assert find_cycle(import_graph(tmp_path)) == {"data.a", "data.b"}


def test_only_the_adapters_know_table_libraries():
    knowing = {
        module_name(path, PACKAGE)
        for path in PACKAGE.rglob("*.py")
        if any(name.split(".")[0] in TABLE_LIBRARIES for name in imported_names(path))
    }
    allowed = {"data.tables", "cli", "distributed.dask", "queries", "polars", "duckdb", "spark"}
    assert [module for module in knowing if not longest_prefix(module, allowed)] == []


@pytest.mark.parametrize("part", ["losses/*.py", "metric*.py"])
def test_losses_and_metrics_see_no_communicator(part):
    sources = {path.name: path.read_text("utf-8") for path in PACKAGE.glob(part)}
    assert sources
    assert [
        name for name, text in sources.items() if re.search(r"\bcomm\b|ommunicator", text)
    ] == []
