"""An exported graph, run by onnxruntime, predicts as its model does."""

import json
import sys
from dataclasses import replace

import catboost
import lightgbm
import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
import xgboost
from sklearn import ensemble

import hornbeam as hb
from helpers import fit, mixed, smooth
from hornbeam import _core
from hornbeam.data.schema import Column, Schema
from hornbeam.formats.exporters.onnx import features, graph, links, splits, trees
from hornbeam.spec.model_spec import ModelSpec
from hornbeam.transforms.lookup import Lookup
from importing import parity
from processes import run
from scoring.random_forests import make_forest, make_rows, make_thresholds
from tasks import TASKS

LINKS = [
    *("identity", "sigmoid", "softmax", "exp", "softplus"),
    *("signed_square", "step", "argmax", "sort"),
]
UNKNOWN = "no such label"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.onnx"


@pytest.fixture
def export(path):
    def open_exported(model, threads=0):
        model.to_onnx(path)
        onnx.checker.check_model(path, full_check=True)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        return onnxruntime.InferenceSession(path, options)

    return open_exported


def as_input(values, element):
    if element == "tensor(string)":
        return np.array([[UNKNOWN if pd.isna(x) else str(x)] for x in values], object)
    return np.array([[np.nan if pd.isna(x) else x] for x in values], np.float64)


def feed_of(session, rows):
    if isinstance(rows, np.ndarray):
        return {"X": rows}
    return {each.name: as_input(rows[each.name], each.type) for each in session.get_inputs()}


def assert_predicts(session, feed, expected):
    (actual,) = session.run(["prediction"], feed)
    assert actual.dtype == np.float64
    parity.assert_close(actual, expected, 1e-12)


def assert_agrees(session, model, rows):
    assert_predicts(session, feed_of(session, rows), model.predict(rows))


def types_of(session):
    return {each.name: each.type[len("tensor(") : -1] for each in session.get_inputs()}


def model_of(forest, link="identity", scale=1.0):
    schema = Schema(tuple(map(Column, range(forest.feature_count))), by_position=True)
    return hb.Model(ModelSpec(schema, forest, _core.Link(link, scale)))


def chain(flags, words, leaves):
    """One tree on one feature, in which each split is the right child of the last."""
    count = len(flags)
    arrays = _core.constant_forest(1, [0.0]).arrays() | {
        "forest_shape": np.uint32([1, 1, 1]),
        "tree_splits": np.uint32([count]),
        "tree_output": np.uint32([0]),
        "tree_round": np.uint32([0]),
        "split_feature": np.zeros(count, np.uint32),
        "split_threshold": np.arange(count, dtype=np.float64),
        "split_left": ~np.arange(count, dtype=np.int32),
        "split_right": np.int32([*range(1, count), ~count]),
        "split_flags": np.uint8(flags),
        "split_set_words": np.uint32(np.arange(count) < len(words)),
        "set_words": np.uint32(words),
        "split_gain": np.zeros(count),
        "split_cover": np.ones(count),
        "leaf_value": np.float64(leaves),
        "leaf_cover": np.ones(count + 1),
        "leaf_id": np.arange(count + 1, dtype=np.uint32),
    }
    return model_of(_core.Forest(arrays))


def shops(rows, seed, labels=40):
    """Two wide categories that matter together, so that the default preset pairs them."""
    rng = np.random.default_rng(seed)
    shop, item = rng.integers(0, labels, (2, rows))
    item = (shop + item % 3) % labels
    size, exposure = rng.standard_normal((2, rows))
    frame = pd.DataFrame({"size": size, "shop": [f"shop {x}" for x in shop]})
    frame = frame.assign(item=pd.Categorical(item), day=rng.choice(["Mon", "Tue", "Wed"], rows))
    signal = (size + np.sin(shop * item) + (frame["day"] == "Tue").to_numpy()) / 2
    return frame.mask(rng.random(frame.shape) < 0.05).assign(exposure=exposure / 5), signal, rng


@pytest.mark.parametrize("preset", ["plain", "auto"])
@pytest.mark.parametrize("name", TASKS)
def test_every_loss(name, preset, export):
    (loss, draw, _), (frame, signal, rng) = TASKS[name], shops(600, 0)
    arguments = {"offset": "exposure", "group": np.arange(600) // 20, "n_estimators": 8}
    model = hb.train(frame, draw(signal, rng), loss=loss, preset=preset, **arguments)
    assert model.n_leaves > model.n_trees
    assert_agrees(export(model), model, shops(300, 1, labels=45)[0])


def test_look_ups_on_columns_and_pairs(export):
    frame, signal, _ = shops(3000, 0)
    model = hb.train(frame, signal, n_estimators=30)
    sources = model._spec.schema.feature_sources()
    tested = set(model._spec.forest.arrays()["split_feature"].tolist())
    assert {len(sources[each]) for each in tested if each >= len(model.columns)} == {1, 2}
    assert_agrees(export(model), model, shops(2000, 1, labels=45)[0])


@pytest.mark.parametrize("seed", range(36))
def test_random_forests_with_every_flag_and_link(seed, export):
    rng = np.random.default_rng(seed)
    thresholds = np.r_[make_thresholds(rng, 12), np.inf, -np.inf]
    shape = {"trees": rng.choice([0, 3, 20]), "leaves": rng.choice([1, 3, 30]), "features": 3}
    forest = make_forest(rng, thresholds=thresholds, outputs=rng.choice([1, 3]), **shape)
    model = model_of(forest, LINKS[seed % len(LINKS)], rng.choice([1, 0.3, -2]))
    # Margins reach the thousands here, so the order of their sum would show through exp.
    assert_agrees(export(model, threads=1), model, make_rows(rng, 1000, 3, thresholds, 0.1))


@pytest.mark.parametrize("link", LINKS)
def test_links_keep_their_tails_and_ties(link, export):
    sizes = [0, 1e-200, 1e-9, 1, 30, 40, 200, 680, 709.7, 720, 800, 1e200]
    margins = np.r_[sizes, np.negative(sizes)]
    spec = chain([0] * (len(margins) - 1), [], margins)._spec
    arrays = spec.forest.arrays() | {"initial_margins": np.zeros(2)}
    model = model_of(_core.Forest(arrays), link)
    rows = np.arange(len(margins), dtype=np.float64)[:, None]
    (actual,) = export(model).run(None, {"X": rows})
    np.testing.assert_allclose(actual, model.predict(rows), rtol=1e-12, atol=1e-300)


def test_neighbouring_sets_keep_their_own_sides_for_missing_values(export):
    model = chain([2, 3, 2], [0b10, 0b100, 0], [5.0, 5.0, 6.0, 7.0])
    rows = np.array([[1], [2.9], [np.nan], [0], [-1], [np.inf]])
    assert_predicts(export(model), {"X": rows}, [5, 5, 5, 7, 7, 7])


@pytest.mark.parametrize("preset", ["plain", "auto"])
@pytest.mark.parametrize(
    ("labels", "strangers", "element"),
    [
        (["", "é 木", "nan", "a\0b"], ["a", "None"], "string"),
        ([-3, 0, 7, 2**60], [-0.0, 1, 7.5, np.inf], "double"),
        ([0.1, 0.5, 2, np.inf], [float(np.float32(0.1)), 0.1 + 1e-12, 0.5 + 1e-12], "double"),
        ([False, True], [2], "double"),
        ([1, 2.5, "oak"], [3, "ash"], "string"),
        ([2**53, 2**53 + 1, 5], [2**53 + 2], "string"),
    ],
    ids=["text", "integers", "fractions", "booleans", "mixed", "beyond double"],
)
def test_every_kind_of_label(labels, strangers, element, preset, export):
    column = np.array(labels * 60, object)
    y = np.tile(np.arange(len(labels)) * 1.5, 60)
    model = hb.train({"x": column}, y, categorical=["x"], preset=preset, n_estimators=20)
    session = export(model)
    assert types_of(session) == {"x": element}
    rows = {"x": np.array([*labels, *strangers, None], object)}
    assert len(set(model.predict(rows))) >= len(labels)
    assert_agrees(session, model, rows)


def test_times_are_seconds_and_an_empty_column_is_ignored(export):
    rng = np.random.default_rng(0)
    seconds = {"when": 1.7e9 + rng.integers(0, 10**6, 300), "wait": rng.integers(0, 999, 300) / 4}
    frame = pd.DataFrame(
        {
            "when": pd.to_datetime(seconds["when"], unit="s", utc=True),
            "wait": pd.to_timedelta(seconds["wait"], unit="s"),
            "empty": None,
        }
    )
    model = fit(frame, seconds["when"] / 1e4 + seconds["wait"])
    session = export(model)
    assert_predicts(
        session, feed_of(session, seconds | {"empty": range(300)}), model.predict(frame)
    )


@pytest.mark.parametrize("rows", [0, 1, 500])
def test_a_bare_array_is_one_matrix(rows, export):
    X, y = smooth()
    X[:, 1] = np.round(X[:, 1]) * 10
    model = fit(X, y, categorical=[1])
    session = export(model)
    assert [(each.name, each.shape) for each in session.get_inputs()] == [("X", ["n", 5])]
    assert_predicts(session, {"X": X[:rows]}, model.predict(X)[:rows])


def test_a_bare_array_of_text_is_one_matrix_unless_it_has_numbers_too(export):
    frame = mixed().dropna()
    words = np.array([frame["kind"], frame["flag"].map(str)], object).T
    model = fit(words, frame["y"])
    assert_agrees(export(model), model, words)
    both = frame[["kind", "size"]].to_numpy()
    model = fit(both, frame["y"])
    feed = {"0": both[:, :1], "1": both[:, 1:].astype(np.float64)}
    assert_predicts(export(model), feed, model.predict(both))


def test_awkward_names(export):
    wanted = ["prediction", "prediction_", "", 7, "7", 8, "t1", "t_1", "a b/木", "offset"]
    X = np.random.default_rng(0).random((400, len(wanted)))
    frame, offset = pd.DataFrame(X, columns=wanted), X[:, 0] ** 2
    model = fit(frame, X.sum(axis=1), offset=offset)
    session = export(model)
    names = ["prediction__", "prediction_", "_", "7_", "7", "8", "t1", "t_1", "a b/木", "offset"]
    assert list(types_of(session)) == [*names, "offset_"]
    assert json.loads(session.get_modelmeta().custom_metadata_map["columns"]) == wanted
    feed = dict(zip(names, X.T[:, :, None], strict=True)) | {"offset_": offset[:, None]}
    assert_predicts(session, feed, model.predict(frame, offset=offset))


def test_an_offset_has_one_column_or_one_for_each_output(export):
    X, y = smooth()
    model = fit(X, np.c_[y, -y], offset=X[:, :2])
    session = export(model)
    assert_predicts(session, {"X": X, "offset": X[:, :2]}, model.predict(X, offset=X[:, :2]))
    assert_predicts(session, {"X": X, "offset": X[:, :1]}, model.predict(X, offset=X[:, 0]))


@pytest.mark.parametrize("words", [["late", "prompt"], ["high", "low", "mid"]])
def test_the_metadata_gives_the_labels(words, export):
    X, y = smooth()
    model = fit(X, np.array(words)[np.digitize(y, [0, 1][: len(words) - 1])])
    session = export(model)
    facts = {k: json.loads(v) for k, v in session.get_modelmeta().custom_metadata_map.items()}
    (chances,) = session.run(None, {"X": X})
    winners = chances > facts["decision_threshold"] if len(words) == 2 else chances.argmax(axis=1)
    assert [facts["classes"][int(each)] for each in winners] == model.predict_label(X).tolist()


def xgb(kind, **params):
    return getattr(xgboost, f"XGB{kind}")(n_estimators=6, max_depth=3, n_jobs=1, **params)


def lgbm(kind, **params):
    params |= {"n_estimators": 6, "min_child_samples": 5, "min_data_per_group": 3}
    return getattr(lightgbm, f"LGBM{kind}")(n_jobs=1, verbose=-1, **params)


def cat(kind, **params):
    params |= {"iterations": 6, "depth": 3, "thread_count": 1, "allow_writing_files": False}
    return getattr(catboost, f"CatBoost{kind}")(verbose=0, **params)


PEERS = {
    "xgboost missing": (xgb("Regressor", missing=1.0), "real"),
    "xgboost hinge": (xgb("Classifier", objective="binary:hinge"), "binary"),
    "xgboost argmax": (xgb("Classifier", objective="multi:softmax"), "classes"),
    "xgboost vector leaves": (xgb("Regressor", multi_strategy="multi_output_tree"), "reals"),
    "lightgbm zeros": (lgbm("Regressor", zero_as_missing=True), "real"),
    "lightgbm square": (lgbm("Regressor", reg_sqrt=True), "real"),
    "lightgbm softplus": (lgbm("Regressor", objective="cross_entropy_lambda"), "share"),
    "lightgbm scale": (lgbm("Classifier", sigmoid=0.7), "binary"),
    "catboost classes": (cat("Classifier"), "classes"),
    "catboost counts": (cat("Regressor", loss_function="Poisson"), "positive"),
    "sklearn boosting": (ensemble.HistGradientBoostingClassifier(max_iter=6), "classes"),
    "sklearn forest": (ensemble.RandomForestClassifier(4, random_state=0), "classes"),
}


@pytest.mark.parametrize("name", PEERS)
def test_imported_models(name, export):
    peer, target = PEERS[name]
    model = hb.convert(peer.fit(parity.GAPPY, parity.TARGETS[target]))
    assert_agrees(export(model), model, parity.awkward_rows(model, parity.GAPPY))


@pytest.mark.parametrize("library", ["xgboost", "lightgbm", "catboost", "sklearn"])
def test_imported_categories(library, export):
    peer = {
        "xgboost": xgb("Regressor", enable_categorical=True),
        "lightgbm": lgbm("Regressor"),
        "catboost": cat("Regressor", cat_features=["tree", "plot"], one_hot_max_size=9),
        "sklearn": ensemble.HistGradientBoostingRegressor(max_iter=6),
    }[library].fit(parity.FRAME, parity.FRAME_TARGET)
    labels = {name: list(parity.FRAME[name].cat.categories) for name in ("tree", "plot")}
    model = hb.convert(peer, categories=labels if library == "catboost" else None)
    rows = parity.recoded_frame(unseen=True, gaps=True)
    rows = rows.set_axis(model.columns, axis=1)  # LightGBM writes a space as an underscore
    assert_agrees(export(model), model, rows)


@pytest.mark.parametrize("labels", [None, {2: ["ash", "elm", "oak"]}])
@pytest.mark.parametrize("library", ["xgboost", "lightgbm"])
def test_an_imported_matrix_holds_codes(library, labels, export):
    if library == "xgboost":
        peer = xgb("Regressor", enable_categorical=True, feature_types=["q", "c", "c"])
        peer.fit(parity.CODED, parity.CODED_TARGET)
    else:
        peer = lgbm("Regressor").fit(parity.CODED, parity.CODED_TARGET, categorical_feature=[1, 2])
    model = hb.convert(peer, categories=labels)
    assert_agrees(export(model), model, parity.odd_code_rows())


def swap_pairs(to_onnx):
    def swapped(lookup, *arguments):
        return to_onnx(
            Lookup.of_table(lookup.columns[::-1], lookup.keys, lookup.values), *arguments
        )

    return swapped


@pytest.mark.parametrize(
    ("module", "name", "damage"),
    [
        (trees, "_AT_MOST", lambda mode: 1),  # less than
        (trees, "MISSING_LEFT", lambda flag: 0),
        (Lookup, "to_onnx", swap_pairs),
        (features, "label_texts", lambda texts: lambda column: texts(column)[::-1]),
        (links, "_LINKS", lambda _: {"identity": graph.Graph.round_to_float32}),
    ],
    ids=["thresholds", "missing values", "pairs", "labels", "precision"],
)
def test_a_graph_that_disagrees_is_not_written(module, name, damage, path, monkeypatch):
    frame, signal, _ = shops(3000, 0)
    model = hb.train(frame, signal, n_estimators=10)
    path.write_bytes(b"the old file")
    monkeypatch.setattr(module, name, damage(getattr(module, name)))
    with pytest.raises(ValueError, match=r"onnxruntime .* disagrees with the model on"):
        model.to_onnx(path)
    assert [each.read_bytes() for each in path.parent.iterdir()] == [b"the old file"]


def test_the_check_probes_sets_of_codes(path, monkeypatch):
    monkeypatch.setattr(splits, "_NO_CODE", 20.0)
    with pytest.raises(ValueError, match="disagrees"):
        chain([2], [1 << 20], [1.0, 2.0]).to_onnx(path)


def test_a_graph_that_does_not_load_is_not_written(path, monkeypatch):
    monkeypatch.setattr(graph, "_IR_VERSION", 999)
    with pytest.raises(ValueError, match="cannot run the graph"):
        fit(*smooth()).to_onnx(path)
    assert not path.exists()


@pytest.mark.parametrize(
    ("column", "cause"),
    [
        ({"labels": ("a", "\ud800")}, "column 'x' has the label .*UTF-8"),
        ({"name": "\ud800"}, "a column has the name .*UTF-8"),
    ],
)
def test_text_that_cannot_be_written_is_refused(column, cause, path):
    spec = fit({"x": ["a", "b"] * 9}, [0.5, 1.5] * 9)._spec
    schema = replace(spec.schema, columns=(replace(spec.schema.columns[0], **column),))
    with pytest.raises(ValueError, match=cause):
        hb.Model(replace(spec, schema=schema)).to_onnx(path)


@pytest.mark.parametrize("preset", ["plain", "auto"])
def test_a_number_and_its_text_are_refused_if_the_model_tells_them_apart(preset, path):
    model = hb.train({"x": [7, "7", "oak"] * 50}, [0.5, 1.5, 9.5] * 50, preset=preset)
    with pytest.raises(ValueError, match="column 'x' has both the label 7 and the text '7'"):
        model.to_onnx(path)


def test_depth_and_size_are_limited(export, path, monkeypatch):
    model = chain([0] * 1000, [], np.arange(1001))
    assert_predicts(export(model), {"X": np.array([[3.0], [2000.0]])}, [3, 1000])
    with pytest.raises(ValueError, match="over 1,000 levels deep"):
        chain([0] * 1001, [], np.arange(1002)).to_onnx(path)
    monkeypatch.setattr(graph, "_MOST_BYTES", path.stat().st_size - 1000)
    with pytest.raises(ValueError, match="2 GiB"):
        model.to_onnx(path)


def test_onnxruntime_is_optional_and_changes_no_byte(path, monkeypatch):
    model = fit(mixed(), "y")
    model.to_onnx(path)
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    model.to_onnx(path.with_name("unchecked.onnx"))
    assert path.with_name("unchecked.onnx").read_bytes() == path.read_bytes()


def test_an_old_onnxruntime_is_not_trusted_with_the_graph(path, monkeypatch):
    monkeypatch.setattr(onnxruntime, "__version__", "1.22.1")
    monkeypatch.delattr(onnxruntime, "InferenceSession")
    with pytest.warns(UserWarning, match=r"not checked.*1\.23 or later"):
        fit(*smooth()).to_onnx(path)
    assert path.exists()


def test_no_root_has_children_of_one_number(path):
    """onnxruntime 1.23 would take it for a leaf."""
    arrays = chain([0, 0], [], [1.0, 2.0, 3.0])._spec.forest.arrays()
    arrays["split_left"] = np.int32([~1, ~0])  # the root has leaf 1 and split 1
    model_of(_core.Forest(arrays)).to_onnx(path)
    (node,) = (each for each in onnx.load(path).graph.node if each.op_type == "TreeEnsemble")
    lists = {each.name: np.array(each.ints) for each in node.attribute}
    are_same = lists["nodes_truenodeids"] == lists["nodes_falsenodeids"]
    assert not are_same[lists["tree_roots"]].any()


def test_onnx_is_imported_on_use_and_asked_for_by_name(path):
    result = run(f"""
        model = fit(n_estimators=1)
        assert "onnx" not in sys.modules
        sys.modules["onnx"] = None
        model.to_onnx({str(path)!r})
    """)
    assert "[onnx]" in result.stderr.splitlines()[-1]
