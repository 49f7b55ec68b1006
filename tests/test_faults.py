"""Small inputs on which boosting libraries are known to go wrong, under both presets."""

import functools
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse

import hornbeam as hb
from helpers import GROUP_TARGETS, fit, groups, r_squared, step

X, Y = step()
FRESH = step(seed=1)[0]


@pytest.fixture(params=["plain", "auto"])
def train(request):
    return functools.partial(fit if request.param == "plain" else hb.train, loss="squared_error")


def reloaded(model):
    return hb.load(model.to_bytes())


def assert_about(predictions, expected):
    np.testing.assert_allclose(predictions, expected, atol=0.5)


def test_categories_match_by_label_and_an_unseen_one_is_missing(train):
    frame = groups(["ash", "elm", "oak"])[0].astype("category")
    model = train(frame, GROUP_TARGETS)
    _, elm, oak = model.predict(frame)[::100]
    for labels, expected in ((["oak"], [oak]), (["oak", "elm"], [oak, elm])):
        assert (
            model.predict(pd.DataFrame({"x": pd.Categorical(labels, labels)})).tolist() == expected
        )
    unseen, null = model.predict(pd.DataFrame({"x": ["yew", None]}))
    assert unseen == null


@pytest.mark.parametrize("labels", [("éa", "éb", "東京"), ("ash", "elm", None), (0.5, 1.0, 2.5)])
def test_labels_are_whole_and_may_be_null_or_floats(train, labels):
    model = train(groups(labels)[0].astype("category"), GROUP_TARGETS)
    for copy in (model, reloaded(model)):
        frames = [pd.DataFrame({"x": pd.Categorical([label])}) for label in labels]
        assert_about([copy.predict(frame)[0] for frame in frames], [0, 10, 20])


def test_codes_do_not_wrap(train):
    levels = np.repeat(np.arange(300), 20)
    frame, y = pd.DataFrame({"x": pd.Categorical(levels)}), 10.0 * (levels % 2)
    assert r_squared(y, train(frame, y, n_estimators=50).predict(frame)) > 0.9


@pytest.mark.parametrize("dtype", [pl.Enum, lambda _: pl.Categorical])
def test_polars_categories_match_by_label(train, dtype):
    frame = groups(["ash", "elm", None])[0]
    model = train(pl.from_pandas(frame).cast(dtype(["ash", "elm"])), GROUP_TARGETS)
    backwards = pl.from_pandas(frame[::-1]).cast(dtype(["elm", "ash"]))
    expected = train(frame, GROUP_TARGETS).predict(frame)
    np.testing.assert_array_equal(model.predict(backwards), expected[::-1])


def test_columns_match_by_name(train):
    model, swapped = train(X, Y), X[["b", "a"]]
    for rows in (swapped, swapped.to_dict("list")):
        np.testing.assert_array_equal(model.predict(rows), model.predict(X))
    assert model.predict_one(swapped.iloc[0].to_dict()) == model.predict(X)[0]
    for call in (lambda: model.predict(X[["a"]]), lambda: model.predict_one({"a": 1})):
        with pytest.raises(ValueError, match="'b'"):
            call()


def test_large_integers_are_never_merged_silently(train):
    offsets, y = np.repeat(np.arange(40), 10), np.repeat([0.0, 10], 200)
    for dtype in (np.int64, np.float64):
        frame = pd.DataFrame({"id": 1_800_000_000 + offsets}, dtype=dtype)
        assert r_squared(y, train(frame, y).predict(frame)) > 0.99
    ids = 2**60 + offsets
    for table, name in ((pd.DataFrame({"id": ids}), "'id'"), (ids[:, None], "0")):
        with pytest.warns(UserWarning, match=f"column {name} has integers beyond 2\\^53"):
            train(table, y)
    with pytest.warns(UserWarning, match="column 0 has integers beyond"):
        train(scipy.sparse.csr_array(ids[:, None]), y)


def test_tiny_features(train):
    np.testing.assert_array_equal(train(X * 1e-50, Y).predict(X * 1e-50), train(X, Y).predict(X))


def test_a_large_constant_in_the_target(train):
    assert r_squared(Y, train(X, Y + 1e10).predict(X) - 1e10) > 0.99


def test_infinities_are_ordinary_extremes(train):
    x, y = np.repeat([-np.inf, 1, np.inf, np.nan], 100)[:, None], np.repeat([0, 10, 20, 30], 100)
    model = reloaded(train(x, y, n_estimators=40))
    assert_about(model.predict(np.r_[x[::100], [[-1e308], [1e308]]]), [0, 10, 20, 30, 10, 10])


@pytest.mark.parametrize("values", [(1, 2), ("one", "two")])
@pytest.mark.parametrize(("counts", "expected"), [((100, 300), 20), ((300, 100), 10)])
def test_missing_follows_the_heavier_child(train, values, counts, expected):
    model = train({"x": np.repeat(values, counts)}, np.repeat([10, 20], counts))
    assert_about(model.predict_one([np.nan]), expected)


def test_an_absent_entry_is_zero(train):
    dense = groups([-1.0, 0.0, 1.0])[0].to_numpy()
    stored = scipy.sparse.csc_array((dense[:, 0], np.arange(300), [0, 300]))
    forms = [dense, scipy.sparse.csr_array(dense), stored]
    models = [train(form, GROUP_TARGETS) for form in forms]
    assert len({model.predict(form).tobytes() for model in models for form in forms}) == 1
    assert_about(models[0].predict(dense), GROUP_TARGETS)


def test_rows_of_no_weight_are_absent(train):
    rows, y = pd.concat([X, step(100, seed=2)[0]]), np.r_[Y, np.full(100, 1000)]
    weighted = train(rows, y, sample_weight=1.0 * (y < 1000))
    np.testing.assert_array_equal(weighted.predict(FRESH), train(X, Y).predict(FRESH))


@pytest.mark.parametrize("weight", [1e-9, 1e30])
@pytest.mark.parametrize(
    "settings", [{"preset": "plain", "min_child_weight": 0, "reg_lambda": 0}, {}]
)
def test_the_scale_of_the_weights_does_not_matter(weight, settings):
    model = hb.train(X, Y, sample_weight=np.full(400, weight), **settings)
    unweighted = r_squared(Y, hb.train(X, Y, **settings).predict(X))
    assert r_squared(Y, model.predict(X)) == pytest.approx(unweighted, abs=1e-3)


def test_weights_too_light_for_any_split_get_a_warning():
    with pytest.warns(UserWarning, match="no split is possible"):
        fit(X, Y, sample_weight=np.full(400, 1e-9))


@pytest.mark.parametrize(
    ("argument", "value", "problem"),
    [
        ("sample_weight", -1, "negative"),
        ("y", np.nan, "missing"),
        ("sample_weight", np.nan, "missing"),
        ("offset", np.nan, "missing"),
        ("offset", np.inf, "infinite"),
    ],
)
@pytest.mark.parametrize(
    "entry", [hb.train, hb.cross_validate, hb.HornbeamRegressor().fit, hb.HornbeamClassifier().fit]
)
def test_a_bad_row_is_named(entry, argument, value, problem):
    arguments = {"y": 1.0 * (Y > 5), argument: np.where(np.arange(400) == 7, value, 1)}
    with pytest.raises(ValueError, match=f"{argument} is {problem}.* row 7"):
        entry(X, **arguments)


def test_many_small_classes_stay_bounded(train):
    rng, labels = np.random.default_rng(0), np.repeat(np.arange(60), 10)
    rows = rng.standard_normal((60, 4))[labels] + 0.5 * rng.standard_normal((600, 4))
    for method in ("newton", "gradient"):
        model = train(rows, labels, loss="log_loss", method=method)
        assert np.abs(model.predict_margin(rows)).max() < 1000
        assert hb.metrics.log_loss(labels, model.predict(rows)) < np.log(60)


@pytest.mark.parametrize("labels", [(-1, 3, 70), ("low", "mid", "top")])
def test_classes_keep_their_labels(train, labels):
    rows, y = groups([0, 10, 20])[0], np.repeat(labels, 100)
    assert train(rows, y, loss="log_loss").predict_label(rows).tolist() == y.tolist()


@pytest.mark.parametrize("preset", ["plain", "auto"])
def test_a_constant_target_is_predicted(preset):
    for constant in (4.25, 0):
        assert set(hb.train(X, np.full(400, constant), preset=preset).predict(X)) == {constant}
    classifier = hb.HornbeamClassifier(preset=preset).fit(X, np.ones(400, int))
    assert classifier.predict(X).tolist() == [1] * 400
    assert classifier.predict_proba(X).tolist() == [[1.0]] * 400


def test_every_copy_is_cut_at_the_best_round(train):
    y = Y + 5 * np.random.default_rng(1).standard_normal(400)
    held = X[300:], y[300:]
    model = train(X[:300], y[:300], eval_set=held, n_estimators=200, early_stopping_rounds=10)
    scores = model.history["rmse"]
    assert model.n_rounds == np.argmin(scores) + 1 == len(scores) - 10
    for copy in (model, reloaded(model), pickle.loads(pickle.dumps(model))):
        assert hb.metrics.rmse(held[1], copy.predict(held[0])) == min(scores)


def wave():
    noise = np.random.default_rng(1).standard_normal(400)
    return X, (3 * X["a"] + 2 * np.sin(12 * X["a"]) + noise).to_numpy()


@pytest.mark.parametrize("method", ["newton", "gradient"])
@pytest.mark.parametrize("loss", [hb.losses.Quantile(0.8), "absolute_error"])
def test_monotone_holds_after_line_search(train, loss, method):
    model = train(*wave(), loss=loss, method=method, monotone={"a": 1})
    for b in np.linspace(0, 1, 5):
        sweep = model.predict({"a": np.linspace(0, 1, 200), "b": np.full(200, b)})
        assert (np.diff(sweep) >= 0).all()
        assert sweep[-1] > sweep[0] + 0.5


def test_quantiles_never_cross(train):
    model = train(*wave(), loss=hb.losses.Quantile([0.4, 0.5, 0.6]))
    assert (np.diff(model.predict_margin(FRESH)) < 0).any()
    np.testing.assert_array_equal(model.predict(FRESH), np.sort(model.predict_margin(FRESH)))


def test_an_offset_is_required_and_included(train):
    offset = np.random.default_rng(1).uniform(100, 200, 400)
    model = train(X, Y + offset, offset=offset)
    for copy in (model, reloaded(model)):
        for call in (copy.predict, copy.predict_margin, lambda X, c=copy: c.predict_one(X.iloc[0])):
            with pytest.raises(ValueError, match="offset is required"):
                call(X)
        assert r_squared(Y, copy.predict(X, offset=offset) - offset) > 0.99


def test_threads_change_no_byte(train):
    rows, y = step(50_000)
    weights = np.random.default_rng(2).random(len(y))
    settings = {"sample_weight": weights, "subsample": 0.7, "colsample": 0.5, "n_estimators": 20}
    models = {threads: train(rows, y, n_jobs=threads, **settings) for threads in (1, 2, 3, 7)}
    assert (
        len({(m.to_bytes(), m.predict(rows, n_jobs=n).tobytes()) for n, m in models.items()}) == 1
    )
