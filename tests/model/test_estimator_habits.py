"""What users of other libraries' estimators expect of these."""

import pickle
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn import config_context
from sklearn.metrics import accuracy_score, r2_score
from sklearn.model_selection import KFold, cross_val_score
from sklearn.tree import DecisionTreeClassifier

import hornbeam as hb
from helpers import smooth

X, Y = smooth(400)
Y = Y + np.random.default_rng(0).normal(size=400)
SETS = [(X[:300], Y[:300]), (X[300:], Y[300:])]
QUICK = {"preset": "plain", "n_estimators": 5}


def shape_of(results):
    return {name: list(scores) for name, scores in results.items()}


def test_results_are_shaped_as_lightgbms():
    ours = hb.HornbeamRegressor(preset="plain", early_stopping_rounds=4)
    ours.fit(*SETS[0], eval_set=SETS)
    peer = lightgbm.LGBMRegressor(n_estimators=1, metric="rmse", verbose=-1, n_jobs=1)
    peer.fit(*SETS[0], eval_X=(X[:300], X[300:]), eval_y=(Y[:300], Y[300:]))
    assert shape_of(ours.evals_result_) == shape_of(ours.best_score_) == shape_of(peer.best_score_)
    curve = ours.evals_result_["valid_1"]["rmse"]
    assert ours.best_iteration_ == np.argmin(curve) + 1 == len(curve) - 4
    for (rows, y), best in zip(SETS, ours.best_score_.values(), strict=True):
        assert best["rmse"] == pytest.approx(np.sqrt(np.mean((ours.predict(rows) - y) ** 2)))
    again = hb.HornbeamRegressor.from_model(hb.load(ours.model_.to_bytes()))
    assert (again.best_score_, again.evals_result_) == (ours.best_score_, ours.evals_result_)


def test_results_without_an_eval_set():
    assert not hasattr(hb.HornbeamRegressor(), "best_iteration_")
    searched = hb.HornbeamRegressor().fit(X, Y)
    curve = searched.model_.history["rmse"]
    assert searched.evals_result_ == {"valid_0": {"rmse": curve}}
    assert searched.best_score_ == {"valid_0": {"rmse": curve[searched.best_iteration_ - 1]}}
    plain = hb.HornbeamRegressor(**QUICK).fit(X, Y)
    assert (plain.best_iteration_, plain.best_score_, plain.evals_result_) == (5, {}, {})
    more = hb.HornbeamRegressor(**QUICK).fit(X, Y, init_model=plain.model_, eval_set=SETS[1])
    last = more.evals_result_["valid_0"]["rmse"][4]
    assert (more.best_iteration_, more.best_score_) == (10, {"valid_0": {"rmse": last}})


def test_a_released_pickle_has_results():
    path = Path(__file__).parents[1] / "promises" / "version_1_pickles" / "regressor.pickle"
    old = pickle.loads(path.read_bytes())
    assert old.best_iteration_ == old.model_.n_rounds
    assert list(old.best_score_["valid_0"]) == list(old.model_.history)


@pytest.mark.parametrize("make", [np.random.RandomState, np.random.default_rng])
def test_a_generator_seeds_a_fit_and_moves_on(make):
    one, two = (hb.HornbeamRegressor(**QUICK, subsample=0.5, random_state=make(1)) for _ in "12")
    first = one.fit(X, Y).model_.to_bytes()
    assert first == two.fit(X, Y).model_.to_bytes() != one.fit(X, Y).model_.to_bytes()
    assert hb.train(X, Y, **two.model_.given_params).to_bytes() == first


CODES, WORDS = 3 * (Y > 0) + 2, np.where(Y > 0, "yes", "no")


@pytest.mark.parametrize(
    "y",
    [
        *(CODES.astype(kind) for kind in ("int32", "uint8", "float32", "float64")),
        Y > 0,
        WORDS,
        WORDS.astype(object),
        (1.0 * CODES).tolist(),
        pd.Series(WORDS),
        pd.Series(WORDS, dtype="category"),
        pd.Series(CODES, dtype="int16").astype("category"),
        pd.Series(CODES, dtype="Int8"),
        pl.Series(CODES, dtype=pl.UInt16),
        pa.array(CODES, pa.int8()),
    ],
    ids=lambda y: f"{type(y).__name__} of {getattr(y, 'dtype', '')}",
)
def test_classes_keep_the_type_of_y(y):
    ours, expected = hb.HornbeamClassifier(**QUICK).fit(X, y), np.unique(np.asarray(y))
    np.testing.assert_array_equal(ours.classes_, expected, strict=True)
    winners = expected[ours.predict_proba(X).argmax(axis=1)]
    np.testing.assert_array_equal(ours.predict(X), winners, strict=True)


@pytest.mark.parametrize("table", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_a_named_target_keeps_its_type(table):
    y = CODES.astype("uint8")
    ours = hb.HornbeamClassifier(**QUICK).fit(table({"x": X[:, 0], "y": y}), "y")
    peer = DecisionTreeClassifier(max_depth=1).fit(X, y)
    np.testing.assert_array_equal(ours.classes_, peer.classes_, strict=True)


def test_a_type_too_narrow_for_an_inherited_class_is_not_used():
    first = hb.train(X, np.where(Y > 0, 1000, 1), loss="log_loss", **QUICK)
    more = hb.HornbeamClassifier(**QUICK).fit(X, np.ones(400, "uint8"), init_model=first)
    assert more.classes_.tolist() == [1, 1000]


@pytest.mark.parametrize(
    ("kind", "y", "measure"),
    [(hb.HornbeamRegressor, Y, r2_score), (hb.HornbeamClassifier, Y > 0, accuracy_score)],
)
def test_an_offset_reaches_score(kind, y, measure):
    offset, expected = Y / 2, []
    for known, new in KFold(2).split(X):
        estimator = kind(**QUICK).fit(X[known], y[known], offset=offset[known])
        expected.append(measure(y[new], estimator.predict(X[new], offset=offset[new])))
        assert estimator.score(X[new], y[new], offset=offset[new]) == expected[-1]
    with config_context(enable_metadata_routing=True):
        routed = kind(**QUICK).set_fit_request(offset=True).set_score_request(offset=True)
        scores = cross_val_score(routed, X, y, cv=KFold(2), params={"offset": offset})
    assert scores.tolist() == expected


def test_explain_adds_up_to_the_margin():
    estimator = hb.HornbeamClassifier(**QUICK).fit(X, Y > 0, offset=X[:, 1])
    explanation = estimator.explain(X, offset=X[:, 1], interactions=True)
    np.testing.assert_allclose(explanation.interactions.sum(axis=2), explanation.values, atol=1e-12)
    total = explanation.values.sum(axis=1) + explanation.base_values
    np.testing.assert_allclose(total, estimator.decision_function(X, offset=X[:, 1]), atol=1e-12)
