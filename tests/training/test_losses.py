"""Each built-in loss, against finite differences, brute force and peers."""

import itertools

import lightgbm
import numpy as np
import pytest
import scipy.optimize
import scipy.stats

import hornbeam as hb
from helpers import fit, forest_arrays, smooth
from tasks import TASKS

ROWS = 40
RNG = np.random.default_rng(0)
SIGNAL, WEIGHTS = RNG.standard_normal(ROWS), RNG.uniform(0.5, 2, ROWS)
BUILT_IN = [name for name in TASKS if name not in ("own", "lambdarank")]
STUMP = {"n_estimators": 1, "learning_rate": 1, "max_depth": 1, "reg_lambda": 0}


def task(name):
    loss, draw, outputs = TASKS[name]
    return loss, draw(SIGNAL, np.random.default_rng(1)), outputs


def differences(total, margin, step=1e-4):
    slopes, curvatures = np.zeros_like(margin), np.zeros_like(margin)
    for place in np.ndindex(margin.shape):
        shift = np.zeros_like(margin)
        shift[place] = step
        low, middle, high = (total(margin + k * shift) for k in (-1, 0, 1))
        slopes[place], curvatures[place] = (high - low) / 2, (high - 2 * middle + low) / step
    return slopes / step, curvatures / step


@pytest.mark.parametrize("name", BUILT_IN)
def test_gradients_and_hessians_match_finite_differences(name):
    loss, y, outputs = task(name)
    margin = np.random.default_rng(2).standard_normal((ROWS, outputs)).squeeze()
    gradients, hessians = loss.gradients(y, margin)
    slopes, curvatures = differences(lambda moved: loss.value(y, moved).sum(), margin)
    np.testing.assert_allclose(gradients, slopes, atol=1e-6)
    np.testing.assert_allclose(hessians, curvatures * (1.5 if name == "classes" else 1), atol=2e-5)


def test_lambdarank_matches_finite_differences_of_its_weighted_pairs():
    (_, y, _), group, k = task("lambdarank"), np.arange(ROWS) % 3, 4
    margin, pairs = np.random.default_rng(2).standard_normal(ROWS), []
    for rows in (np.flatnonzero(group == query) for query in range(3)):
        rows = rows[np.argsort(-margin[rows])]
        ndcg = hb.metrics.ndcg(y[rows], margin[rows], k=ROWS)
        for high, low in itertools.combinations(range(len(rows)), 2):
            swapped = margin[rows]
            swapped[[high, low]] = swapped[[low, high]]
            change = abs(hb.metrics.ndcg(y[rows], swapped, k=ROWS) - ndcg) * (high < k)
            pairs.append((*sorted(rows[[high, low]], key=lambda row: y[row]), change))
    worse, better, changes = map(np.array, zip(*pairs, strict=True))
    expected = differences(lambda m: changes @ np.logaddexp(0, m[worse] - m[better]), margin)
    actual = hb.losses.LambdaRank(k).gradients(y, margin, group)
    np.testing.assert_allclose(actual, expected, atol=1e-6)


def test_cox_is_breslows_partial_likelihood():
    loss, y, _ = task("cox")
    at_risk = y[:, 0] >= y[:, :1]
    expected = y[:, 1] * (np.log(at_risk @ np.exp(SIGNAL)) - SIGNAL)
    np.testing.assert_allclose(loss.value(y, SIGNAL), expected, atol=1e-12)


def test_aft_is_the_logistic_likelihood_of_the_log_time():
    loss, y, _ = task("aft")
    noise, logs = scipy.stats.logistic(SIGNAL, 0.6), np.log(y[:, 0])
    expected = -np.where(y[:, 1], noise.logpdf(logs), noise.logsf(logs))
    np.testing.assert_allclose(loss.value(y, SIGNAL), expected)
    loss, y, _ = task("aft intervals")
    earliest, latest = scipy.stats.fisk(1, scale=np.exp(SIGNAL)).cdf(y.T)
    np.testing.assert_allclose(loss.value(y, SIGNAL), -np.log(latest - earliest))


@pytest.mark.parametrize("offset", [None, 3 + SIGNAL / 2])
@pytest.mark.parametrize("name", [n for n in BUILT_IN if n not in ("cox", "huber by name")])
def test_boosting_starts_from_the_best_constant(name, offset):
    loss, y, outputs = task(name)
    model = fit(SIGNAL[:, None], y, loss=loss, sample_weight=WEIGHTS, offset=offset, n_estimators=0)
    start = model.predict_margin(SIGNAL[:, None], offset=offset).reshape(ROWS, outputs)

    def total(shift):
        return WEIGHTS @ loss.value(y, (start + shift).squeeze())

    best = scipy.optimize.minimize(total, np.zeros(outputs), method="Nelder-Mead")
    assert total(0) == pytest.approx(best.fun, rel=1e-7)


@pytest.mark.parametrize("name", ["absolute_error", "huber", "quantile"])
def test_line_search_minimises_the_loss_in_each_leaf(name):
    (loss, y, _), X = task(name), SIGNAL[:, None]
    margins = fit(X, y, loss=loss, sample_weight=WEIGHTS, **STUMP).predict(X)
    assert len(set(margins)) == 2
    for leaf, shift in itertools.product(set(margins), (-1e-3, 1e-3)):
        moved = margins + shift * (margins == leaf)
        assert WEIGHTS @ loss.value(y, moved) > WEIGHTS @ loss.value(y, margins)


@pytest.mark.parametrize("name", [n for n in BUILT_IN if n != "cox"])
def test_whole_weights_equal_repeated_rows(name):
    (loss, y, _), X, counts = task(name), SIGNAL[:, None], 1 + np.arange(ROWS) % 3
    weighted = fit(X, y, loss=loss, sample_weight=counts, max_depth=2, n_estimators=3)
    repeated = fit(X.repeat(counts, 0), y.repeat(counts, 0), loss=loss, max_depth=2, n_estimators=3)
    np.testing.assert_allclose(weighted.predict(X), repeated.predict(X), rtol=1e-5, atol=1e-6)


def test_cox_weighs_a_row_as_its_repeats():
    (loss, y, _), counts = task("cox"), 1 + np.arange(ROWS) % 3
    X, settings = np.sign(SIGNAL)[:, None], {"loss": loss, "n_estimators": 200}
    weighted = fit(X, y, sample_weight=counts, **settings).predict([[-1], [1]])
    repeated = fit(X.repeat(counts, 0), y.repeat(counts, 0), **settings).predict([[-1], [1]])
    assert weighted[1] / weighted[0] == pytest.approx(repeated[1] / repeated[0], rel=1e-5)
    scores = np.exp(SIGNAL)
    expected = hb.metrics.cox(y.repeat(counts, 0), scores.repeat(counts))
    assert hb.metrics.cox(y, scores, counts) == pytest.approx(expected)


@pytest.mark.parametrize("name", ["gamma", "tweedie"])
def test_matches_lightgbm(name):
    X, signal = smooth(600)
    X, y = X.round(1), TASKS[name][1](signal / 3, np.random.default_rng(0))
    theirs = {"objective": name, "tweedie_variance_power": 1.3, "min_data_in_bin": 1, "verbose": -1}
    peer = lightgbm.train(
        theirs | {"num_leaves": 4, "min_data_in_leaf": 0, "min_child_weight": 20},
        lightgbm.Dataset(X, y),
        10,
    )
    ours = {"learning_rate": 0.1, "max_leaves": 4, "reg_lambda": 0, "min_child_weight": 20}
    model = fit(X, y, loss=TASKS[name][0], n_estimators=10, **ours)
    np.testing.assert_allclose(model.predict(X), peer.predict(X), rtol=1e-4)


@pytest.mark.parametrize("name", ["two targets", "two medians", "two counts", "multilabel"])
def test_each_column_of_y_is_fitted_as_if_alone(name):
    (loss, y, _), X = task(name), {"x": SIGNAL}
    alone = np.transpose([fit(X, column, loss=loss).predict(X) for column in y.T])
    table = X | {"first": y[:, 0], "second": y[:, 1]}
    for model in (fit(X, y, loss=loss), fit(X, y.tolist(), loss=loss)):
        np.testing.assert_allclose(model.predict(X), alone, rtol=1e-6)
    named = fit(table, ["first", "second"], loss=loss, eval_set=table)
    assert named.columns == ["x"]
    np.testing.assert_allclose(named.predict(X), alone, rtol=1e-6)


def test_several_columns_of_zeros_and_ones_are_labels():
    y, X = task("multilabel")[1], SIGNAL[:, None]
    model = fit(X, y, min_child_weight=0, reg_lambda=0, max_depth=0)
    assert (model.params.loss, model.classes) == ("log_loss", None)
    np.testing.assert_array_equal(model.predict_label(X), y)


def test_a_query_need_not_be_contiguous():
    (_, y, _), X, group = task("lambdarank"), SIGNAL[:, None], np.array(list("abcd") * 10)
    order = np.argsort(group, kind="stable")
    ranker = hb.HornbeamRanker(preset="plain", min_child_weight=0).fit(X, y, group=group)
    tidy = hb.train(X[order], y[order], group=group[order], **ranker.model_.params)
    np.testing.assert_array_equal(ranker.predict(X), tidy.predict(X))
    assert ranker.score(X, y, group=group) > 0.98


def test_survival_targets_in_every_form():
    y, X = task("cox")[1], {"x": SIGNAL}
    records = np.rec.fromarrays([y[:, 1] == 1, y[:, 0]], names="event,time")
    models = [fit(X, y, loss="cox"), fit(X, records, loss="cox")]
    models.append(fit(X | {"days": y[:, 0], "died": y[:, 1] == 1}, ["days", "died"], loss="cox"))
    assert len({model.to_bytes() for model in models}) == 1


@pytest.mark.parametrize("name", [n for n in TASKS if n != "own"])
def test_saved_parameters_repeat_the_fit(name):
    (loss, y, _), data = task(name), {"X": SIGNAL[:, None], "group": np.arange(ROWS) % 2}
    model = hb.load(fit(y=y, loss=loss, **data).to_bytes())
    assert hb.train(y=y, **data, **model.given_params).to_bytes() == model.to_bytes()
    # A single run's resolved parameters give its trees too.
    again = hb.train(y=y, **data, **model.params)
    np.testing.assert_equal(forest_arrays(again), forest_arrays(model))


@pytest.mark.parametrize(
    ("loss", "good", "bad"),
    [
        ("poisson", 1, -1),
        ("gamma", 1, 0),
        ("tweedie", 1, -0.5),
        ("log_loss", 0.5, 1.5),
        ("log_loss", [0, 1], [1, 2]),
        ("lambdarank", 1, -1),
        ("cox", [1, 1], [-1, 1]),
        ("cox", [1, 1], [1, 2]),
        ("cox", [1, 1], [np.inf, 0]),
        ("aft", [1, 1], [0, 1]),
        (hb.losses.AFT(intervals=True), [1, 2], [2, 1]),
        ("squared_error", [1, 2], [1, np.nan]),
    ],
)
def test_a_target_outside_the_domain_is_named(loss, good, bad):
    data, y = {"X": SIGNAL[:, None], "group": [0] * ROWS}, [good] * ROWS
    wrong = [*y[:7], bad, *y[8:]]
    for arguments in ({"y": wrong}, {"y": y, "eval_set": data | {"y": wrong}}):
        with pytest.raises(ValueError, match="row 7"):
            fit(loss=loss, **data, **arguments)


@pytest.mark.parametrize("preset", ["plain", "auto"])
@pytest.mark.parametrize(
    ("loss", "value"),
    [
        ("poisson", 0),
        ("huber", 3),
        ("lambdarank", 0),
        ("cox", [1, 0]),
        ("aft", [1, 0]),
        ("aft", [500, 0]),
        ("aft", 2),
    ],
)
def test_a_degenerate_target_fits(loss, value, preset):
    X, group = smooth(100)[0], np.arange(100) // 5
    predictions = hb.train(X, [value] * 100, loss=loss, group=group, preset=preset).predict(X)
    assert np.isfinite(predictions).all()
    assert np.ptp(predictions) == 0


def test_one_huge_count_does_not_overflow():
    X, y = np.arange(2000.0)[:, None], np.r_[np.ones(1999), 1e9]
    model = fit(X, y, loss="poisson", max_bins="exact", n_estimators=100)
    np.testing.assert_allclose(model.predict(X), y, rtol=0.01)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: hb.losses.Quantile([0.9, 0.1]), "must rise"),
        (lambda: hb.losses.Quantile(1), "between 0 and 1"),
        (lambda: hb.losses.Tweedie(3), "from 1 to 2"),
        (lambda: hb.losses.Huber(0), "above 0"),
        (lambda: fit(*smooth(), loss="huber(x)"), "must be numbers"),
        (lambda: fit(SIGNAL[:, None], np.ones(ROWS), loss="lambdarank"), "needs group"),
        (lambda: fit(SIGNAL[:, None], np.ones((ROWS, 3)), loss="cox"), "two columns"),
        (lambda: fit(SIGNAL[:, None], np.ones((ROWS, 2)), loss="quantile([0.1, 0.9])"), "not both"),
    ],
)
def test_bad_arguments(make, message):
    with pytest.raises(ValueError, match=message):
        make()
