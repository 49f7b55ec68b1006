"""No route from Python leads to an object of the extensions that was never constructed.

The tests find the classes themselves. A new one needs only an object in `examples`, and a sound
call in `calls` for each constructor or function that takes such an object.
"""

import contextlib
import copy
import copyreg
import gc
import importlib
import pickle
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import hornbeam as hb
from helpers import fit, mixed
from hornbeam import _core
from hornbeam.distributed.communicator import LOCAL


def extension_members():
    package = Path(hb.__file__).parent
    for path in sorted(package.rglob(f"*{EXTENSION_SUFFIXES[0]}")):
        names = [*path.parent.relative_to(package.parent).parts, path.name.partition(".")[0]]
        yield from vars(importlib.import_module(".".join(names))).values()


CLASSES = [each for each in extension_members() if isinstance(each, type)]
each_class = pytest.mark.parametrize("cls", CLASSES, ids=lambda cls: cls.__name__)
ROWS = np.arange(40.0)[:, None]


@pytest.fixture(scope="module")
def examples():
    """An object of each class."""
    model = fit(mixed(), "y", category_splits="statistics")
    stored = _core.StoredModel(*_core.unpack(model.to_bytes()))
    sample = _core.Sample(LOCAL, len(ROWS), None, 16)
    binning = _core.Binning(ROWS, [-1], _core.find_ranges(ROWS, 1), sample, 1, 1)
    table, settings = _core.BinnedTable([ROWS], len(ROWS), binning, True, 1), _core.GrowthSettings()
    grower = _core.Grower(table, LOCAL, None, settings, 1, 1, 1)
    [[tree]] = _core.grow([grower], [(ROWS[:, 0], None)], 0)
    objects = [stored, stored.forest, stored.link, stored.transforms[0], _core.Engine.ROW]
    stream = _core.ArrowStream(pa.table({"x": [1]}).__arrow_c_stream__())
    chunks, predictor = stream.take(1, False), model._predictor
    objects += [stored.schema, stream, chunks, chunks.vector(0), _core.Calibration(np.ones(9), 1)]
    objects += [
        chunks.vectors([0]),
        predictor.scorer,
        predictor.encoder.reader,
        sample,
        binning,
        table,
        settings,
    ]
    objects.append(_core.TextMatrix(np.ones(1), np.full(1, 2), 9, 1))
    return {type(each): each for each in [*objects, grower, tree, _core.Router(table, 1)]}


@pytest.fixture(scope="module")
def calls(examples):
    """Sound calls, each as a function and its arguments."""
    objects = {cls.__name__: each for cls, each in examples.items()}
    scorer, link, table = objects["Scorer"], objects["Link"], objects["BinnedTable"]
    trees, operators = [objects["Tree"]], objects["StoredModel"].transforms
    row, margins, reader = np.zeros((1, 4)), np.zeros(len(ROWS)), objects["Reader"]
    (text,), folds = (
        fit(mixed(), "y", text="kind")._spec.schema.transforms,
        np.ones(_core.TEXT_FOLDS),
    )
    return [
        (_core.Scorer, objects["Forest"], operators),
        (_core.Scorer.predict, scorer, row, link, 1, objects["Engine"]),
        (_core.Scorer.explain, scorer, row, 1, True),
        (_core.Scorer.find_leaves, scorer, row, 1),
        (_core.Reader, objects["Schema"], print, print),
        (_core.Reader.find, reader, "size"),
        (_core.Reader.locate, reader, ["size", "count", "kind", "flag"], False),
        (_core.Reader.read, reader, 0, [row[0, :1]], 1, False, 1),
        (_core.Reader.predict_row, reader, scorer, link, [None] * 4, None, True),
        (_core.Reader.check, reader, 0, [row[0]], False),
        (_core.Reader.match, reader, 2, row[0]),
        (_core.ArrowStream.take, objects["ArrowStream"], 1, False),
        (_core.ArrowChunks.vector, objects["ArrowChunks"], 0),
        (_core.ArrowChunks.vectors, objects["ArrowChunks"], [0]),
        (_core.Calibration.intervals, objects["Calibration"], row, link, 0.5),
        (_core.Link.width, link, 1),
        (_core.Link.calibrated, link, 2.0, [0.0]),
        (_core.Link.apply, link, row),
        (_core.Forest.first_rounds, objects["Forest"], 1),
        (_core.derive_features, operators, row),
        (_core.score_text, text, [row[0]], 1),
        (_core.TextMatrix, np.ones(1), np.full(1, 2), 9, 1),
        (_core.TextMatrix.solve, objects["TextMatrix"], folds, folds, 1, 1),
        (_core.Sample.pooled, objects["Sample"], 1, np.ones(1)),
        (_core.Binning, ROWS, [-1], [(0, 39, False)], objects["Sample"], 1, 1),
        (_core.BinnedTable, [ROWS], len(ROWS), objects["Binning"], True, 1),
        (_core.Grower, table, LOCAL, None, objects["GrowthSettings"], 1, 1, 1),
        (_core.Grower.leaf_of_row, objects["Grower"], 0),
        (_core.Grower.add_leaves, objects["Grower"], trees, margins),
        (_core.Router, table, 1),
        (_core.Router.add_leaves, objects["Router"], trees, margins),
        (_core.Tree.shrink, objects["Tree"], 0, 1, 1),
        (_core.Tree.rounded, objects["Tree"], 1),
        (_core.Tree.on_grid, objects["Tree"], 1, 0.0),
        (_core.grow, [objects["Grower"]], [(ROWS[:, 0], None)], 0),
        (_core.extend_forest, _core.constant_forest(1, [0]), [trees]),
    ]


def properties_of(cls):
    return {name: each for name, each in vars(cls).items() if isinstance(each, property)}


def methods_of(cls):
    members = [getattr(cls, name) for name in vars(cls) if not name.startswith("_")]
    return list(filter(callable, members))


def state_of(instance):
    """The properties that are plain values."""
    values = {name: getattr(instance, name) for name in properties_of(type(instance))}
    return {name: repr(x) for name, x in values.items() if isinstance(x, int | float | str)}


def with_one_none(values):
    """Yields the list with None for each object of the extensions in turn, at any depth."""
    for place, value in enumerate(values):
        nested = with_one_none(value) if isinstance(value, list) else []
        for changed in [None] if type(value) in CLASSES else nested:
            yield [*values[:place], changed, *values[place + 1 :]]


def test_every_class_has_an_example(examples):
    assert set(examples) == set(CLASSES)


@each_class
def test_a_copy_is_whole_or_refused(cls, examples):
    def rebuild(reduced):
        return reduced[0](*reduced[1])

    original, protocols = examples[cls], range(pickle.HIGHEST_PROTOCOL + 1)
    routes = [copy.copy, copy.deepcopy, lambda x: rebuild(x.__reduce__())]
    routes += [lambda x, n=n: pickle.loads(pickle.dumps(x, n)) for n in protocols]
    routes += [lambda x, n=n: rebuild(x.__reduce_ex__(n)) for n in protocols]
    for route in routes:
        if "__reduce__" in vars(cls):
            assert state_of(route(original)) == state_of(original)
        else:
            with pytest.raises(TypeError, match="cannot pickle"):
                route(original)
    with pytest.raises(TypeError, match="cannot pickle"):
        copyreg._reduce_ex(original, 0)


@each_class
def test_new_is_the_constructor(cls):
    try:
        expected = state_of(cls())
    except TypeError:
        with pytest.raises(TypeError, match="constructor"):
            cls.__new__(cls)
    else:
        assert state_of(cls.__new__(cls)) == expected


@each_class
def test_no_other_class_makes_one(cls, examples):
    other = examples[CLASSES[CLASSES.index(cls) - 1]]
    for maker in (object, cls.__base__, type(other)):
        with pytest.raises(TypeError, match="__new__"):
            maker.__new__(cls)
    with pytest.raises(TypeError, match="base type"):
        type("Subclass", (cls,), {})
    with pytest.raises(TypeError, match="__class__ assignment"):
        other.__class__ = cls
    with pytest.raises(TypeError, match="immutable"):
        cls.__init__ = cls.__init__


@each_class
def test_a_second_init_changes_nothing(cls, examples, calls):
    instance = examples[cls]
    before = state_of(instance)
    others = [(_core.Link, "exp", 2.0), (_core.Engine, 1), (cls,)]
    for function, *arguments in [*calls, *others]:
        if function is cls:
            with contextlib.suppress(TypeError):  # from a class that only the core constructs
                instance.__init__(*arguments)
    gc.collect()
    assert state_of(instance) == before


def test_none_is_no_self():
    for cls in CLASSES:
        getters = [each.fget for each in properties_of(cls).values()]
        for function in [*getters, *methods_of(cls)]:
            # Those that take any object as `self` fail later, in a cast or a look-up.
            with pytest.raises((TypeError, RuntimeError, AttributeError)):
                function(None)


def test_none_is_no_argument(calls):
    for function, *arguments in calls:
        function(*arguments)
        for changed in with_one_none(arguments):
            with pytest.raises(TypeError, match="incompatible"):
                function(*changed)


def test_every_method_with_arguments_has_a_call(calls):
    called = [call[0] for call in calls]
    for cls in CLASSES:
        for method in methods_of(cls):
            assert method in called or "," not in method.__doc__.partition(")")[0], method.__doc__
