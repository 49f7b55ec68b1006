import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression
from threadpoolctl import threadpool_limits

import hornbeam as hb
from importing import parity
from importing.parity import COMPLETE, FLOAT64, FRAME, GAPPY, ROWS, SIGNAL, TARGETS, WORDS

FOREST = {"n_estimators": 6, "max_depth": 5, "random_state": 0}
HISTOGRAM = {"max_iter": 5, "max_leaf_nodes": 8, "min_samples_leaf": 5}


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    with threadpool_limits(1):
        yield


def check(peer, rows, leaves):
    model = hb.convert(peer)
    expected = getattr(peer, "predict_proba", peer.predict)(rows)
    if model.classes:
        expected = expected[:, 1] if len(model.classes) == 2 else expected
        np.testing.assert_array_equal(model.predict_label(rows), peer.predict(rows))
    parity.assert_matches(model, rows, expected, leaves, FLOAT64)


def check_histogram_booster(peer, rows):
    """It has no `apply`, so the value of each leaf reached is compared with its own tree's."""
    check(peer, rows, None)
    leaves = hb.convert(peer).predict_leaves(rows)
    prepared = peer._preprocess_X(rows, reset=False)
    known = peer._bin_mapper.make_known_categories_bitsets()
    for index, tree in enumerate(each for trees in peer._predictors for each in trees):
        expected = tree.predict(prepared, *known, 1)
        np.testing.assert_array_equal(tree.nodes["value"][leaves[:, index]], expected)


@pytest.mark.parametrize(
    "loss", ["squared_error", "absolute_error", "quantile", "poisson", "gamma"]
)
def test_histogram_regressors(loss):
    peer = ensemble.HistGradientBoostingRegressor(loss=loss, quantile=0.3, **HISTOGRAM)
    peer.fit(GAPPY, TARGETS["positive"])
    check_histogram_booster(peer, parity.awkward_rows(hb.convert(peer), GAPPY))


@pytest.mark.parametrize("target", [SIGNAL > 0, WORDS, np.isnan(GAPPY[:, 0])])
def test_histogram_classifiers(target):
    peer = ensemble.HistGradientBoostingClassifier(**HISTOGRAM).fit(GAPPY, target)
    check_histogram_booster(peer, parity.awkward_rows(hb.convert(peer), GAPPY))


@pytest.mark.parametrize("gaps", [False, True])
def test_histogram_categories_in_a_frame(gaps):
    peer = ensemble.HistGradientBoostingRegressor(**HISTOGRAM)
    peer.fit(parity.recoded_frame(unseen=False, gaps=gaps), parity.FRAME_TARGET)
    assert hb.convert(peer).columns == list(FRAME)
    check_histogram_booster(peer, parity.recoded_frame(unseen=True, gaps=True))


def test_histogram_categories_in_an_array_are_labels():
    peer = ensemble.HistGradientBoostingRegressor(categorical_features=[1, 2], **HISTOGRAM)
    peer.fit(parity.CODED * [1, 1, 32], parity.CODED_TARGET)
    check_histogram_booster(peer, parity.odd_code_rows())


def test_none_as_a_category_is_refused():
    labels = np.array(["ash", "oak", None], object)[np.arange(ROWS) % 3]
    frame = pd.DataFrame({"tree": pd.Series(labels, dtype=object)})
    peer = ensemble.HistGradientBoostingRegressor(categorical_features=["tree"], **HISTOGRAM)
    with pytest.raises(ValueError, match="'tree' has None as a category"):
        hb.convert(peer.fit(frame, np.arange(ROWS) % 3 == 2))


@pytest.mark.parametrize(
    ("peer", "target"),
    [
        *[
            (ensemble.GradientBoostingRegressor(loss=loss, **FOREST), SIGNAL)
            for loss in ("squared_error", "absolute_error", "huber", "quantile")
        ],
        (ensemble.GradientBoostingRegressor(init="zero", **FOREST), SIGNAL),
        (ensemble.GradientBoostingClassifier(**FOREST), SIGNAL > 1),
        (ensemble.GradientBoostingClassifier(loss="exponential", **FOREST), SIGNAL > 1),
        (ensemble.GradientBoostingClassifier(**FOREST), WORDS),
    ],
)
def test_gradient_boosting(peer, target):
    peer.fit(COMPLETE, target)
    rows = parity.awkward_rows(hb.convert(peer), COMPLETE, nan=False, infinite=False)
    with np.errstate(over="ignore", invalid="ignore"):
        check(peer, rows, peer.apply(rows))


@pytest.mark.parametrize("family", ["RandomForest", "ExtraTrees"])
@pytest.mark.parametrize(
    ("task", "target"),
    [
        ("Regressor", SIGNAL),
        ("Regressor", TARGETS["reals"]),
        ("Classifier", SIGNAL > 0),
        ("Classifier", WORDS),
    ],
)
def test_forests(family, task, target):
    peer = getattr(ensemble, family + task)(**FOREST).fit(GAPPY, target)
    rows = parity.awkward_rows(hb.convert(peer), GAPPY, infinite=False)
    with np.errstate(over="ignore", invalid="ignore"):
        check(peer, rows, peer.apply(rows))


def test_tied_votes_go_to_the_first_class():
    peer = ensemble.ExtraTreesClassifier(100, random_state=0).fit(COMPLETE[:40], np.arange(40) % 2)
    assert np.any(peer.predict_proba(COMPLETE) == 0.5)
    np.testing.assert_array_equal(hb.convert(peer).predict_label(COMPLETE), peer.predict(COMPLETE))


def test_a_forest_averages_the_trees_it_keeps_and_is_then_one_round():
    peer = ensemble.RandomForestRegressor(**FOREST).fit(GAPPY, SIGNAL)
    model = hb.convert(peer, rounds=2)
    expected = clone(peer).set_params(n_estimators=2).fit(GAPPY, SIGNAL).predict(GAPPY)
    parity.assert_close(model.predict(GAPPY), expected, FLOAT64)
    assert (model.n_trees, model.n_rounds) == (2, 1)
    with pytest.raises(ValueError, match="at least one round"):
        hb.convert(peer, rounds=0)


@pytest.mark.parametrize(
    "peer",
    [
        ensemble.GradientBoostingRegressor(n_estimators=1, max_depth=1),
        ensemble.HistGradientBoostingRegressor(max_iter=1, max_depth=1),
    ],
)
def test_covers_and_gains(peer):
    model = hb.convert(peer.fit(COMPLETE, SIGNAL))
    parity.assert_covers_add_up(model, ROWS)
    expected = parity.squared_error_gain(model, COMPLETE, SIGNAL)
    assert parity.root_gain(model) == pytest.approx(expected, rel=1e-4)


def test_refusals():
    for peer in (
        ensemble.GradientBoostingRegressor(init=LinearRegression(), **FOREST),
        ensemble.GradientBoostingClassifier(init=DummyClassifier(strategy="stratified"), **FOREST),
    ):
        with pytest.raises(ValueError, match="init estimator"):
            hb.convert(peer.fit(COMPLETE, TARGETS["binary"]))
    with pytest.raises(ValueError, match="multi-output"):
        hb.convert(ensemble.RandomForestClassifier(**FOREST).fit(GAPPY, TARGETS["binaries"]))
    with pytest.raises(ValueError, match="not fitted"):
        hb.convert(ensemble.RandomForestRegressor())
    with pytest.raises(ValueError, match="missing= does not apply"):
        hb.convert(ensemble.RandomForestRegressor(**FOREST).fit(GAPPY, SIGNAL), missing=0)
    with pytest.raises(TypeError, match="not LinearRegression"):
        hb.convert(LinearRegression())


def test_a_forest_that_holds_counts_as_before_1_4():
    peer = ensemble.RandomForestClassifier(3, random_state=0).fit(GAPPY, TARGETS["classes"])
    expected = peer.predict_proba(GAPPY)
    for tree in (each.tree_ for each in peer.estimators_):
        tree.value[:] *= tree.weighted_n_node_samples[:, None, None]
    parity.assert_close(hb.convert(peer).predict(GAPPY), expected, FLOAT64)
