import catboost as cb
import numpy as np
import pandas as pd
import pytest

import hornbeam as hb
from importing import parity
from importing.parity import FLOAT64, FRAME, FRAME_TARGET, GAPPY, ROWS, SIGNAL, TARGETS

SMALL = {
    "iterations": 5,
    "depth": 3,
    "learning_rate": 0.3,
    "thread_count": 1,
    "verbose": 0,
    "allow_writing_files": False,
}
LABELS = {"tree": ["ash", "elm", "oak"], "plot": [5, 10, 20, 30]}


def regressor(**params):
    return cb.CatBoostRegressor(**SMALL | params)


def classifier(**params):
    return cb.CatBoostClassifier(**SMALL | params)


def check(peer, model=None, rows=None, tolerance=FLOAT64):
    model = hb.convert(peer) if model is None else model
    rows = parity.awkward_rows(model, GAPPY) if rows is None else rows
    with np.errstate(over="ignore"):
        pool = cb.Pool(rows, cat_features=peer.get_cat_feature_indices(), thread_count=1)
    expected = getattr(peer, "predict_proba", peer.predict)(pool, thread_count=1)
    if model.classes and len(model.classes) == 2:
        expected = expected[:, 1]
    leaves = peer.calc_leaf_indexes(pool, thread_count=1)
    parity.assert_matches(model, rows, expected, leaves, tolerance)
    if model.classes:
        np.testing.assert_array_equal(model.predict_label(rows), peer.predict(pool).reshape(-1))
    return model


def saved(peer, folder, **arguments):
    peer.save_model(str(folder / "model"), format="json", **arguments)
    return folder / "model"


@pytest.mark.parametrize(
    ("loss", "target"),
    [
        *[(name, "real") for name in ("RMSE", "MAE", "MAPE", "Quantile", "Expectile:alpha=0.3")],
        *[(name, "real") for name in ("Huber:delta=1", "LogCosh", "Lq:q=3")],
        ("MultiQuantile:alpha=0.2,0.8", "real"),
        ("MultiRMSE", "reals"),
        ("MultiRMSEWithMissingValues", "reals"),
        ("Poisson", "positive"),
        ("Tweedie:variance_power=1.5", "positive"),
    ],
)
def test_regressors(loss, target):
    check(regressor(loss_function=loss).fit(GAPPY, TARGETS[target]))


@pytest.mark.parametrize(
    ("loss", "target"),
    [
        ("Logloss", SIGNAL > 0),
        ("Logloss", np.where(SIGNAL > 0, "no", "yes")),
        ("CrossEntropy", TARGETS["share"]),
        ("MultiLogloss", TARGETS["binaries"]),
        ("MultiCrossEntropy", TARGETS["binaries"]),
        ("MultiClass", parity.WORDS),
        ("MultiClass", TARGETS["classes"] * 5 + 1),
        ("MultiClassOneVsAll", TARGETS["classes"]),
    ],
)
def test_classifiers(loss, target):
    check(classifier(loss_function=loss).fit(GAPPY, target))


@pytest.mark.parametrize("loss", ["QueryRMSE", "PairLogit", "YetiRank"])
def test_rankers(loss):
    peer = cb.CatBoostRanker(loss_function=loss, **SMALL)
    check(peer.fit(GAPPY, TARGETS["classes"], group_id=np.arange(ROWS) // 10))


@pytest.mark.parametrize(
    "params",
    [
        {"depth": 0},
        {"nan_mode": "Max"},
        {"grow_policy": "Depthwise", "depth": 5, "min_data_in_leaf": 30},
        {"grow_policy": "Lossguide", "depth": 6, "max_leaves": 12},
        {"ignored_features": [1]},
    ],
    ids=str,
)
def test_layouts(params, tmp_path):
    for peer in (
        regressor(**params).fit(GAPPY, SIGNAL),
        classifier(**params).fit(GAPPY, parity.WORDS),
    ):
        assert hb.load(saved(peer, tmp_path)).to_bytes() == check(peer).to_bytes()


def test_scale_bias_and_rounds():
    peer = regressor().fit(GAPPY, SIGNAL)
    peer.set_scale_and_bias(0.3, [7.0])
    check(peer)
    expected = peer.predict(GAPPY, ntree_end=2)
    parity.assert_close(hb.convert(peer, rounds=2).predict(GAPPY), expected, FLOAT64)


def test_probability_threshold():
    peer = classifier().fit(GAPPY, TARGETS["binary"])
    peer.set_probability_threshold(0.7)
    check(peer)


@pytest.mark.parametrize("params", [{"classes_count": 5}, {"class_names": [4, 3, 2, 1, 0]}])
def test_classes_that_training_never_saw(params):
    peer = classifier(loss_function="MultiClass", **params).fit(GAPPY, TARGETS["classes"] * 2)
    np.testing.assert_array_equal(hb.convert(peer).predict_label(GAPPY), peer.predict(GAPPY)[:, 0])


@pytest.mark.parametrize("policy", ["SymmetricTree", "Lossguide"])
def test_one_hot_categories(policy, tmp_path):
    pool = cb.Pool(FRAME, FRAME_TARGET, cat_features=list(LABELS))
    peer = regressor(one_hot_max_size=10, grow_policy=policy).fit(pool)
    model = hb.load(saved(peer, tmp_path, pool=pool))
    assert model.columns == list(FRAME)
    assert hb.convert(peer, categories=LABELS).to_bytes() == model.to_bytes()
    frame = parity.recoded_frame(unseen=True, gaps=False)
    check(peer, model, frame)
    check(peer, model, frame.astype({"plot": str}))


def test_boolean_categories():
    frame = pd.DataFrame({"flag": SIGNAL > 0, "width": GAPPY[:, 0]})
    peer = regressor().fit(frame, SIGNAL, cat_features=["flag"])
    check(peer, hb.convert(peer, categories={"flag": [False, True]}), frame)


def test_labels_are_not_needed(tmp_path):
    peer = regressor(one_hot_max_size=10).fit(FRAME, FRAME_TARGET, cat_features=list(LABELS))
    frame = parity.recoded_frame(unseen=True, gaps=False)
    for given in ({}, {"tree": LABELS["tree"]}, LABELS):
        model = check(peer, hb.load(saved(peer, tmp_path), categories=given), frame)
        assert [each.name for each in model.schema if each.labels] == list(given)
    with pytest.raises(ValueError, match="numeric column 'height'"):
        hb.convert(peer, categories={"height": [1]})


def test_covers():
    for policy in ("SymmetricTree", "Lossguide"):
        peer = regressor(grow_policy=policy).fit(GAPPY, SIGNAL)
        parity.assert_covers_add_up(hb.convert(peer), ROWS)


def test_refusals():
    with pytest.raises(ValueError, match="RMSEWithUncertainty"):
        hb.convert(regressor(loss_function="RMSEWithUncertainty").fit(GAPPY, SIGNAL))
    embedded = pd.DataFrame({"vector": list(parity.COMPLETE), "width": GAPPY[:, 0]})
    with pytest.raises(ValueError, match="embedding"):
        hb.convert(classifier().fit(embedded, TARGETS["binary"], embedding_features=["vector"]))
    with pytest.raises(ValueError, match="not fitted"):
        hb.convert(regressor())
