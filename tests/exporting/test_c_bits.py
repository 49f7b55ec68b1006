"""A C program gets Python's bits, with whichever build of the library and processor it is given."""

from dataclasses import replace

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestRegressor

import c_programs
import hornbeam as hb
from helpers import fit, mixed, smooth, with_plain_trees
from hornbeam import _core
from hornbeam.data.schema import Column, Schema
from hornbeam.formats import container
from hornbeam.spec.model_spec import ModelSpec
from importing import parity
from scoring.random_forests import make_forest, make_rows, make_thresholds
from tasks import TASKS
from transforms.posts import EVERY_KIND, posts

LINKS = "identity sigmoid softmax exp softplus signed_square step argmax sort".split()  # noqa: SIM905
LINKS += ["softplus_gaps"]


def every_kind(seed):
    frame = mixed(seed=seed)
    days = np.random.default_rng(seed).integers(0, 50, len(frame))
    frame["day"] = pd.Timestamp("2024-03-01") + pd.to_timedelta(days, "D")
    frame["wait"] = pd.to_timedelta(days % 7, "h")
    frame["zone"] = pd.Categorical(days % 5 * 10)
    return frame, (frame.pop("y") / 2 + days % 5 / 4 + days / 50 + days % 7 / 7).to_numpy() - 2


def as_matrix(model, frame):
    """Columns as the header asks for them, made without hornbeam's encoder."""

    def numbers(column):
        values = frame[column.name]
        if column.labels:
            codes = {label: code for code, label in enumerate(column.labels)}
            return [codes.get(value, np.nan) for value in values]
        if values.dtype.kind == "M":
            values = values - pd.Timestamp(0, tz=values.dt.tz)
        return values.dt.total_seconds() if values.dtype.kind == "m" else values

    return np.array([numbers(column) for column in model._spec.schema.columns], float).T


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return c_programs.build("tests/native/score.c", tmp_path_factory.mktemp("program"))


@pytest.fixture(scope="module")
def assert_same_bits(run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("c")

    def compare(model, X, offset=None, **environment):
        matrix = X if isinstance(X, np.ndarray) else as_matrix(model, X)
        model.save(folder / "model")
        matrix.tofile(folder / "rows")
        if offset is not None:
            offset.tofile(folder / "offsets")
        names = ["model", "rows", "offsets"][: 2 + (offset is not None)]
        result = run(*(folder / name for name in names), **environment)
        assert result.returncode == 0, result.stderr
        links = (model._spec.link, _core.Link())
        with np.errstate(over="ignore"):
            narrow = matrix.astype(np.float32)
        expected = [model.predict(X, offset=offset), model.predict_margin(X, offset=offset)]
        expected += [
            model._predictor.scorer.predict(narrow, x, 1, _core.Engine.WALK, offset) for x in links
        ]
        assert result.stdout == b"".join(values.tobytes() * 2 for values in expected)

    return compare


@pytest.mark.parametrize("task", TASKS)
def test_every_loss_and_column_kind(task, assert_same_bits):
    loss, draw, outputs = TASKS[task]
    (frame, signal), rng = every_kind(0), np.random.default_rng(1)
    group = np.arange(len(frame)) // 20 if task == "lambdarank" else None
    model = fit(frame, draw(signal, rng), loss=loss, group=group, category_splits="statistics")
    fresh = every_kind(1)[0].replace({"kind": {"kind 3": "unseen"}})
    assert_same_bits(model, fresh)
    assert_same_bits(model, fresh, rng.standard_normal((len(fresh), outputs)))


@pytest.mark.parametrize("preset", ["auto", "plain"])
def test_sets_and_pairs_of_categories(preset, assert_same_bits):
    frame, signal = every_kind(0)
    offset = np.linspace(0, 1, len(frame))
    model = hb.train(frame, signal, preset=preset, offset=offset, n_estimators=30)
    assert_same_bits(model, every_kind(1)[0], offset[:, None])


def test_calendars_arithmetic_and_linear_features(assert_same_bits):
    frame, fresh = (posts(seed=seed).drop(columns="review") for seed in (0, 1))
    model = hb.train(frame, "y", n_estimators=30, derived_features=EVERY_KIND["derived_features"])
    assert_same_bits(model, fresh)


@pytest.mark.parametrize("link", LINKS)
@pytest.mark.parametrize("isa", ["", "baseline"])
def test_random_forests_under_every_link(link, isa, assert_same_bits):
    rng = np.random.default_rng(LINKS.index(link))
    thresholds = make_thresholds(rng, 40)
    forest = make_forest(rng, trees=70, leaves=40, features=6, thresholds=thresholds, outputs=3)
    parts = ModelSpec(Schema(tuple(map(Column, range(6)))), forest, _core.Link(link, 0.01))
    rows = make_rows(rng, 700, 6, thresholds, 0.1)
    assert_same_bits(hb.Model(parts), rows, HORNBEAM_ISA=isa)


def test_a_spread_and_calibrated_probabilities(assert_same_bits):
    X, y = smooth()
    assert_same_bits(fit(X, y, loss="normal"), X)
    grades = np.digitize(y, [0, 1]).astype(str)
    assert_same_bits(fit(X, grades).calibrate(X, grades), X)


def test_a_row_too_wide_for_the_stack(assert_same_bits):
    rng = np.random.default_rng(0)
    thresholds = make_thresholds(rng, 40)
    forest = make_forest(rng, trees=99, leaves=99, features=5000, thresholds=thresholds, plain=True)
    model = fit(np.eye(5000)[:9], np.arange(9.0) / 2, n_estimators=1)
    assert_same_bits(hb.Model(replace(model._spec, forest=forest)), rng.normal(size=(9, 5000)))


@pytest.mark.parametrize(
    ("peer", "target"),
    [
        (xgboost.XGBClassifier(n_estimators=9, missing=1.0), "classes"),
        (xgboost.XGBRegressor(n_estimators=9, multi_strategy="multi_output_tree"), "reals"),
        (lightgbm.LGBMRegressor(n_estimators=9, zero_as_missing=True, verbose=-1), "real"),
        (catboost.CatBoostClassifier(9, verbose=0, allow_writing_files=False), "classes"),
        (HistGradientBoostingClassifier(max_iter=9), "binary"),
        (RandomForestRegressor(5, random_state=0), "real"),
    ],
    ids=lambda value: value if isinstance(value, str) else type(value).__name__,
)
def test_imported_models(peer, target, assert_same_bits):
    model = hb.convert(peer.fit(parity.GAPPY, parity.TARGETS[target]))
    assert_same_bits(model, parity.awkward_rows(model, parity.GAPPY))


@pytest.mark.parametrize(
    "peer",
    [
        xgboost.XGBRegressor(n_estimators=9, enable_categorical=True),
        lightgbm.LGBMRegressor(n_estimators=9, min_data_per_group=5, verbose=-1),
    ],
    ids=["xgboost", "lightgbm"],
)
def test_imported_categories(peer, assert_same_bits):
    model = hb.convert(peer.fit(parity.FRAME, parity.FRAME_TARGET))
    frame = parity.recoded_frame(unseen=True, gaps=True)
    assert_same_bits(model, frame.set_axis(model.columns, axis=1))


def with_wide_leaves(arrays):
    """One tree whose leaves, times their width, make 2^32 values, of which the file has none."""
    splits = 2**16 - 1
    nodes = np.arange(1, 2 * splits + 1)
    children = np.where(nodes < splits, nodes, ~(nodes - splits)).astype(np.int32)
    return {
        **{name: np.zeros(splits, x.dtype) for name, x in arrays.items() if name[:6] == "split_"},
        **{name: x[:0] for name, x in arrays.items() if name[:5] == "leaf_"},
        **{name: np.uint32([0]) for name in ("tree_output", "tree_round")},
        "forest_shape": np.uint32([1, 2**16, 2]),
        "initial_margins": np.zeros(2**16),
        "tree_splits": np.uint32([splits]),
        "split_left": children[::2],
        "split_right": children[1::2],
    }


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (lambda x: {"tree_output": np.uint32([0, 2**32 - 1])}, b"an output is out of range"),
        (lambda x: {"tree_splits": x["tree_splits"] + np.uint32(2**31)}, b"do not agree"),
        (with_wide_leaves, b"do not agree"),
    ],
    ids=["output", "splits", "leaf values"],
)
def test_sizes_that_wrap_in_32_bits_are_refused(changes, message, run, tmp_path):
    model = fit(np.arange(99.0)[:, None], np.arange(99) / 2, n_estimators=2)
    arrays, optional = with_plain_trees(model)
    (tmp_path / "model").write_bytes(container.pack(arrays | changes(arrays), optional))
    np.zeros(1).tofile(tmp_path / "rows")
    assert message in run(tmp_path / "model", tmp_path / "rows").stderr


def test_the_example(tmp_path):
    run = c_programs.build("examples/score.c", tmp_path)
    model = fit(mixed(), "y")
    model.save(tmp_path / "model.hbm")
    printed = run(tmp_path / "model.hbm", "kind=kind 4", "size=0.25").stdout
    assert float(printed) == model.predict_one([0.25, None, "kind 4", None])
    assert b"no such column: colour" in run(tmp_path / "model.hbm", "colour=red").stderr
    assert b"No such file" in run(tmp_path / "absent.hbm").stderr


def test_text(tmp_path):
    run, frame = c_programs.build("examples/score.c", tmp_path), posts()[["review", "y"]]
    frame["review"] = frame["review"].str.replace("a", "Ä").str.replace("e", "好")
    model = fit(frame, "y", text="review")
    model.save(tmp_path / "model.hbm")
    for review in frame["review"].dropna()[:6]:
        printed = run(tmp_path / "model.hbm", f"review={review}").stdout
        assert float(printed) == model.predict_one([review])
