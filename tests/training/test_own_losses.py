import numpy as np
import pytest

import hornbeam as hb
from helpers import fit, smooth

X, Y = smooth()
WEIGHTS = np.random.default_rng(1).uniform(0.5, 2, len(Y))


class Squared(hb.losses.Loss):
    def gradients(self, y, margin):
        return margin - y, np.ones_like(y)


class Logistic(hb.losses.Loss):
    def gradients(self, y, margin):
        p = 1 / (1 + np.exp(-margin))
        return p - y, p * (1 - p)


class Softmax(hb.losses.Loss):
    def gradients(self, y, margin):
        p = np.exp(margin) / np.exp(margin).sum(axis=1, keepdims=True)
        return p - np.eye(3)[y.astype(int)], 1.5 * p * (1 - p)


class Absolute(hb.losses.Loss):
    def __init__(self, hessian):
        self.hessian = hessian

    def gradients(self, y, margin):
        return np.sign(margin - y), np.full_like(y, self.hessian)


class Poisson(hb.losses.Loss):
    def gradients(self, y, margin):
        return np.exp(margin) - y, np.exp(margin)

    def link(self, margin):
        return np.exp(margin)


@pytest.mark.parametrize("method", ["newton", "gradient"])
@pytest.mark.parametrize(
    ("own", "name", "y"),
    [
        (Squared(), "squared_error", Y),
        (Logistic(), "log_loss", Y > 0),
        (Softmax(), "log_loss", np.array(["a", "b", "c"])[np.digitize(Y, [0, 1])]),
    ],
)
def test_own_loss_with_only_gradients_matches_the_built_in(own, name, y, method):
    settings = {"sample_weight": WEIGHTS, "method": method, "max_depth": 3}
    if isinstance(own, Softmax):
        settings["initial_margin"] = 0
    expected = fit(X, y, loss=name, **settings).predict(X)
    model = hb.load(fit(X, y, loss=own, **settings).to_bytes())
    np.testing.assert_allclose(model.predict(X), expected, atol=1e-5)


@pytest.mark.parametrize(("method", "hessian"), [("newton", 0), ("gradient", 0), ("gradient", 1)])
def test_own_loss_without_a_useful_hessian_gets_a_line_search(method, hessian):
    settings = {"sample_weight": WEIGHTS, "method": method, "max_depth": 2, "initial_margin": 0}
    expected = fit(X, Y, loss="absolute_error", n_estimators=5, **settings).predict(X)
    model = fit(X, Y, loss=Absolute(hessian), n_estimators=5, **settings)
    np.testing.assert_allclose(model.predict(X), expected, atol=1e-5)


def test_own_link_is_saved_and_the_start_is_searched_for():
    counts = np.random.default_rng(0).poisson(3000 * np.exp(X[:, 0] / 3)).astype(float)
    model = hb.load(fit(X, counts, loss=Poisson(), n_estimators=0).to_bytes())
    np.testing.assert_allclose(model.predict(X), counts.mean())


def test_own_loss_without_values_stops_where_the_built_in_does():
    settings = {"eval_set": smooth(seed=9), "early_stopping_rounds": 5, "n_estimators": 200}
    model, built_in = fit(X, Y, loss=Squared(), **settings), fit(X, Y, **settings)
    assert model.n_rounds == built_in.n_rounds < 200
    halved_squares = np.square(built_in.history["rmse"]) / 2
    np.testing.assert_allclose(
        np.diff(model.history["loss_change"]), np.diff(halved_squares), atol=1e-6
    )


def test_subclass_of_a_built_in_uses_its_own_gradients():
    class Shifted(hb.losses.SquaredError):
        def gradients(self, y, margin):
            return super().gradients(y + 100, margin)

    np.testing.assert_allclose(
        fit(X, Y, loss=Shifted()).predict(X), fit(X, Y).predict(X) + 100, atol=1e-4
    )


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda g: (g, np.where(np.arange(len(g)) == 7, -1, 1)), "negative hessian.* row 7"),
        (lambda g: (np.where(np.arange(len(g)) == 7, np.nan, g), 1), "not finite.* row 7"),
        (lambda g: (g[:5], g[:5]), r"must return \(g, h\)"),
        (lambda g: g, r"must return \(g, h\)"),
    ],
)
def test_a_faulty_own_loss_is_named(answer, message):
    class Faulty(hb.losses.Loss):
        def gradients(self, y, margin):
            return answer(margin - y)

    with pytest.raises(ValueError, match=f"Faulty.*{message}"):
        fit(X, Y, loss=Faulty())


def test_a_link_that_a_file_cannot_hold_is_refused():
    class Odd(Squared):
        def link(self, margin):
            return np.tanh(margin)

    with pytest.raises(ValueError, match="link of Odd"):
        fit(X, Y, loss=Odd())


@pytest.mark.parametrize("argument", range(4), ids=["y", "prediction", "weight", "group"])
def test_a_metric_cannot_change_what_it_is_given(argument):
    def careless(y, prediction, weight, group):
        (y, prediction, weight, group)[argument][:] = 0
        return 0.0

    X, y = smooth()
    held = {"X": X, "y": y.copy(), "sample_weight": np.ones(len(y)), "group": np.arange(len(y))}
    with pytest.raises(ValueError, match="read-only"):
        fit(X, y, eval_set=held, metric=careless)
    assert np.array_equal(held["y"], y)
    assert held["sample_weight"].all()


@pytest.mark.parametrize("argument", range(2))
@pytest.mark.parametrize("method", ["value", "best_constant"])
def test_a_loss_cannot_change_what_it_is_given(method, argument):
    def careless(self, *arrays):
        arrays[argument][:] = 0
        return 0.0

    X, y = smooth()
    methods = {"gradients": lambda self, y, margin: (margin - y, 1.0), method: careless}
    loss = type("Careless", (hb.losses.Loss,), methods)()
    with pytest.raises(ValueError, match="read-only"):
        fit(X, y, sample_weight=np.ones(len(y)), eval_set=(X, y), loss=loss)
    assert np.array_equal(y, smooth()[1])
