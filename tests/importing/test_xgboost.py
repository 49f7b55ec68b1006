import json
from contextlib import nullcontext

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xgboost as xgb

import hornbeam as hb
from importing import parity
from importing.parity import CODED, FLOAT32, FRAME, FRAME_TARGET, GAPPY, ROWS, SIGNAL, TARGETS

pytestmark = pytest.mark.filterwarnings("ignore:.*` is (now )?deprecated")

VERSION = tuple(map(int, xgb.__version__.split(".")[:2]))
SMALL = {"n_estimators": 5, "max_depth": 3, "n_jobs": 1}


def fit(params, target=SIGNAL, rows=GAPPY, rounds=5, **data):
    matrix = xgb.DMatrix(rows, target, enable_categorical=True, nthread=1, **data)
    return xgb.train({"max_depth": 3, "nthread": 1, **params}, matrix, rounds)


def check(model, booster, rows, **data):
    matrix = xgb.DMatrix(rows, enable_categorical=True, nthread=1, **data)
    leaves = booster.predict(matrix, pred_leaf=True)
    parity.assert_matches(model, rows, booster.predict(matrix), leaves, FLOAT32)
    margins = booster.predict(matrix, output_margin=True)
    parity.assert_close(model.predict_margin(rows), margins, FLOAT32)


def check_every_way_in(booster, rows=None, **data):
    model = hb.convert(booster)
    for encoding in ("json", "ubj"):
        assert hb.load(booster.save_raw(encoding)).to_bytes() == model.to_bytes()
    rows = parity.awkward_rows(model, GAPPY, infinite=False) if rows is None else rows
    check(model, booster, rows, **data)
    return model


@pytest.mark.parametrize(
    ("objective", "target", "extra"),
    [
        ("reg:squarederror", "real", {}),
        ("reg:squarederror", "reals", {}),
        ("reg:squaredlogerror", "positive", {}),
        ("reg:pseudohubererror", "real", {}),
        ("reg:absoluteerror", "real", {}),
        ("reg:quantileerror", "real", {"quantile_alpha": [0.2, 0.8]}),
        ("reg:quantileerror", "real", {"quantile_alpha": [0.49, 0.5, 0.51], "eta": 1}),
        *[
            ("reg:expectileerror", "real", {"expectile_alpha": x})
            for x in (0.8, [0.2, 0.5, 0.8])
            if VERSION >= (3, 3)
        ],
        ("reg:logistic", "share", {}),
        ("binary:logistic", "binary", {}),
        ("binary:logistic", "binary", {"base_score": 1e-9}),
        ("binary:logistic", "binary", {"base_score": 0.9999999}),
        ("binary:logistic", "binaries", {}),
        ("binary:logitraw", "binary", {}),
        ("binary:hinge", "binary", {}),
        ("count:poisson", "positive", {}),
        ("reg:gamma", "positive", {}),
        ("reg:tweedie", "positive", {}),
        ("survival:cox", "positive", {}),
        ("multi:softprob", "classes", {"num_class": 3}),
        ("multi:softmax", "classes", {"num_class": 3}),
        ("rank:pairwise", "classes", {}),
        ("rank:ndcg", "classes", {}),
        ("rank:map", "binary", {}),
    ],
)
def test_objectives(objective, target, extra):
    check_every_way_in(fit({"objective": objective, **extra}, TARGETS[target]))


def test_accelerated_failure_time():
    bounds = {"label_lower_bound": TARGETS["positive"], "label_upper_bound": TARGETS["positive"]}
    check_every_way_in(fit({"objective": "survival:aft"}, None, **bounds))


@pytest.mark.parametrize(
    "params",
    [
        {"booster": "dart", "rate_drop": 0.5},
        {"num_parallel_tree": 2, "subsample": 0.7},
        {"multi_strategy": "multi_output_tree"},
        {"grow_policy": "lossguide", "max_depth": 0, "max_leaves": 20},
        {"tree_method": "approx"},
        {"gamma": 1e9},
    ],
    ids=str,
)
def test_layouts(params):
    booster = fit({"objective": "multi:softprob", "num_class": 3, **params}, TARGETS["classes"])
    model = check_every_way_in(booster)
    assert (model.n_rounds, model.classes, model.columns) == (5, [0, 1, 2], [0, 1, 2, 3])
    expected = booster.predict(xgb.DMatrix(GAPPY), iteration_range=(0, 2))
    parity.assert_close(hb.convert(booster, rounds=2).predict(GAPPY), expected, FLOAT32)


def test_dart_weights_are_applied():
    booster = fit({"booster": "dart", "rate_drop": 0.5}, rounds=20)
    stored = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]
    assert min((stored if VERSION < (3, 4) else stored["model"])["weight_drop"]) < 1
    check_every_way_in(booster)


@pytest.mark.parametrize(
    ("objective", "target"),
    [("reg:logistic", TARGETS["positive"] * 3 > 4), ("reg:tweedie", TARGETS["positive"] * 9)],
)
def test_regressors_apply_link_and_intercept(objective, target):
    peer = xgb.XGBRegressor(objective=objective, **SMALL).fit(GAPPY, target)
    parity.assert_close(hb.convert(peer).predict(GAPPY), peer.predict(GAPPY), FLOAT32)


def test_pruned_trees_keep_deleted_nodes():
    booster = fit({"tree_method": "exact", "gamma": 8, "max_depth": 6})
    assert b"2147483647," in booster.save_raw("json").split(b'"split_indices"')[1].split(b"]")[0]
    check_every_way_in(booster)


def test_no_rounds():
    booster = fit({"base_score": 3.5}, rounds=0)
    assert set(hb.convert(booster).predict(GAPPY)) == {3.5}


@pytest.mark.parametrize("threshold", [None, np.inf, -np.inf, 3.4028235e38, -3.4028235e38, 0.0])
def test_extreme_thresholds_and_inputs(threshold):
    document = json.loads(fit({}).save_raw("json"))
    for tree in document["learner"]["gradient_booster"]["model"]["trees"]:
        if threshold is not None:
            tree["split_conditions"][0] = threshold
    content = json.dumps(document).encode()
    booster, model = xgb.Booster({"nthread": 1}, model_file=bytearray(content)), hb.load(content)
    rows = parity.awkward_rows(model, GAPPY)
    parity.assert_matches(model, rows, booster.inplace_predict(rows), None, FLOAT32)


def test_older_files_have_one_base_score_and_no_round_bounds():
    params = {"objective": "multi:softprob", "num_class": 3, "base_score": 0.5}
    booster = fit(params, TARGETS["classes"])
    document = json.loads(booster.save_raw("json"))
    document["learner"]["learner_model_param"]["base_score"] = "5E-1"
    for key in ("iteration_indptr", "cats"):
        del document["learner"]["gradient_booster"]["model"][key]
    assert hb.load(json.dumps(document).encode()).to_bytes() == hb.convert(booster).to_bytes()


@pytest.mark.parametrize("one_hot", [1, 100])
def test_raw_codes(one_hot):
    types = {"feature_types": ["q", "c", "c"]}
    booster = fit({"max_cat_to_onehot": one_hot}, parity.CODED_TARGET, CODED, **types)
    check_every_way_in(booster, parity.odd_code_rows(), **types)


def test_frames_match_by_label_and_arrays_by_code():
    booster = fit({}, FRAME_TARGET, FRAME)
    model = check_every_way_in(booster, parity.recoded_frame(unseen=False, gaps=True))
    assert model.columns == list(FRAME)
    codes = FRAME.assign(tree=FRAME["tree"].cat.codes, plot=FRAME["plot"].cat.codes).to_numpy()
    np.testing.assert_array_equal(model.predict(codes), model.predict(FRAME))
    unseen, missing = FRAME.assign(tree="fir"), FRAME.assign(tree=None)
    np.testing.assert_array_equal(model.predict(unseen), model.predict(missing))


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"])
def test_integer_labels_of_every_width(dtype):
    largest = np.iinfo("i8" if dtype == "u8" and VERSION >= (3, 4) else dtype).max  # its limit
    labels = np.array([np.iinfo(dtype).min, 7, largest], dtype)
    frame = pd.DataFrame({"plot": pd.Categorical(labels[TARGETS["classes"]])})
    # XGBoost writes wide unsigned labels as broken UBJSON, which `xgb.train` itself trips over.
    matrix = xgb.DMatrix(frame, SIGNAL, enable_categorical=True)
    booster = xgb.Booster({"nthread": 1}, [matrix])
    booster.update(matrix, 0)
    expected = booster.predict(matrix)
    parity.assert_close(hb.load(booster.save_raw("json")).predict(frame), expected, FLOAT32)


def test_categories_name_raw_codes():
    booster = fit({}, parity.CODED_TARGET, CODED, feature_types=["q", "c", "c"])
    model = hb.convert(booster, categories={2: ["oak", "ash", "elm"]})
    expected = booster.inplace_predict(np.array([[0.5, 3, 0], [0.5, 3, 2]]))
    actual = [model.predict_one([0.5, 3, label]) for label in ("oak", "elm")]
    parity.assert_close(actual, expected, FLOAT32)


def test_labels_that_xgboost_spoiled_must_be_given():
    labels = ["é", "ê", "ü"]
    frame = pd.DataFrame({"tree": pd.Categorical.from_codes(TARGETS["classes"], labels)})
    booster = fit({}, SIGNAL, frame)
    if VERSION < (3, 4):
        with pytest.raises(ValueError, match=r"non-ASCII.*categories="):
            hb.convert(booster)
    model = hb.convert(booster, categories={"tree": labels} if VERSION < (3, 4) else None)
    expected = booster.inplace_predict(TARGETS["classes"][:, np.newaxis])
    parity.assert_close(model.predict(frame), expected, FLOAT32)


def test_non_ascii_labels_that_decode_get_a_warning():
    labels = ["chêne", "frêne", "é"]
    column = pl.Series(np.array(labels)[TARGETS["classes"]], dtype=pl.Enum(labels))
    frame = pl.DataFrame({"tree": column})
    booster = fit({}, SIGNAL, frame)
    with pytest.warns(UserWarning, match="non-ASCII") if VERSION < (3, 4) else nullcontext():
        model = hb.convert(booster)
    parity.assert_close(model.predict(frame), booster.inplace_predict(frame), FLOAT32)


@pytest.mark.parametrize("missing", [0.0, -999.1])
def test_missing_marker(missing):
    rows = np.where(np.isnan(GAPPY), missing, GAPPY)
    peer = xgb.XGBRegressor(missing=missing, **SMALL).fit(rows, SIGNAL)
    model, booster = hb.convert(peer), peer.get_booster()
    assert hb.load(booster.save_raw(), missing=missing).to_bytes() == model.to_bytes()
    check(model, booster, parity.awkward_rows(model, rows, infinite=False), missing=missing)


def test_only_wrappers_stop_at_the_best_round(tmp_path):
    peer = xgb.XGBRegressor(n_estimators=50, learning_rate=0.9, early_stopping_rounds=3, n_jobs=1)
    peer.fit(GAPPY[:200], SIGNAL[:200], eval_set=[(GAPPY[200:], SIGNAL[200:])], verbose=False)
    booster = peer.get_booster()
    peer.save_model(tmp_path / "wrapper.json")
    for model in (hb.convert(peer), hb.load(tmp_path / "wrapper.json")):
        assert model.n_rounds == peer.best_iteration + 1 < booster.num_boosted_rounds()
        parity.assert_close(model.predict(GAPPY), peer.predict(GAPPY), FLOAT32)
    everything = hb.convert(peer, rounds=booster.num_boosted_rounds())
    assert check_every_way_in(booster).to_bytes() == everything.to_bytes()


@pytest.mark.parametrize("kind", [xgb.XGBClassifier, xgb.XGBRFClassifier])
@pytest.mark.parametrize("target", ["binary", "classes"])
def test_classifiers(kind, target):
    peer = kind(**SMALL).fit(GAPPY, TARGETS[target])
    np.testing.assert_array_equal(hb.convert(peer).predict_label(GAPPY), peer.predict(GAPPY))


def test_several_binary_targets_have_no_classes():
    assert hb.convert(xgb.XGBClassifier(**SMALL).fit(GAPPY, TARGETS["binaries"])).classes is None


def test_covers_and_gains():
    model = hb.convert(fit({"max_depth": 1, "lambda": 0}))
    parity.assert_covers_add_up(model, ROWS)
    expected = parity.squared_error_gain(model, GAPPY, SIGNAL)
    assert parity.root_gain(model) == pytest.approx(expected, rel=1e-4)


def test_refusals():
    linear = xgb.train({"booster": "gblinear", "nthread": 1}, xgb.DMatrix(GAPPY, SIGNAL), 1)
    with pytest.raises(ValueError, match="gblinear"):
        hb.convert(linear)
    with pytest.raises(ValueError, match="objective 'reg:novel'"):
        hb.load(fit({}).save_raw("json").replace(b"reg:squarederror", b"reg:novel"))
    with pytest.raises(ValueError, match="not fitted"):
        hb.convert(xgb.XGBRegressor())
