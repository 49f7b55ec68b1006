"""What a loss declares holds alike for a built-in loss, a subclass of one, and a user's own."""

import pickle

import numpy as np
import pytest

import hornbeam as hb
from helpers import fit, smooth
from hornbeam.losses import AFT, Cox, LambdaRank, Loss, Task

X, Y = smooth()
GROUP = np.random.default_rng(0).permutation(len(Y)) % 40
RELEVANCE = np.digitize(Y, [0, 1])
SURVIVAL = np.c_[np.exp(-Y), np.arange(len(Y)) % 4 > 0]
WEIGHTS = np.random.default_rng(1).uniform(0.2, 5, len(Y))


class Squared(Loss):
    def gradients(self, y, margin):
        return margin - y, np.ones_like(y)


class TakesGroup(LambdaRank):
    def gradients(self, y, margin, group=None):
        return super().gradients(y, margin, group)


class TakesNoGroup(LambdaRank):
    def gradients(self, y, margin):
        return super().gradients(y, margin)


class TakesAnything(LambdaRank):
    def gradients(self, *arguments, **options):
        return super().gradients(*arguments, **options)


class OwnCox(Cox):
    def gradients(self, y, margin):
        return super().gradients(y, margin)


class OwnAFT(AFT):
    def gradients(self, y, margin):
        return super().gradients(y, margin)


class Score(Squared):
    predicts_on_target_scale = False


@pytest.mark.parametrize("subclass", [TakesGroup, TakesNoGroup, TakesAnything])
@pytest.mark.parametrize("params", [{}, {"preset": "plain"}, {"method": "gradient"}], ids=str)
def test_a_subclass_of_lambdarank_gives_its_parents_model(subclass, params):
    parent, own = (
        hb.train(X[:200], RELEVANCE[:200], group=GROUP[:200], loss=loss(k=3), **params)
        for loss in (LambdaRank, subclass)
    )
    np.testing.assert_array_equal(own.predict(X), parent.predict(X))
    assert own.history == parent.history


def test_a_subclass_may_give_its_parent_groups_of_its_own():
    class Halves(LambdaRank):
        def gradients(self, y, margin):
            return super().gradients(y, margin, GROUP % 2)

    expected = fit(X, RELEVANCE, group=GROUP % 2, loss="lambdarank").predict(X)
    np.testing.assert_array_equal(
        fit(X, RELEVANCE, group=GROUP, loss=Halves()).predict(X), expected
    )


def test_a_subclass_of_cox_keeps_the_weights_of_those_at_risk():
    parent, own = (fit(X, SURVIVAL, sample_weight=WEIGHTS, loss=each) for each in (Cox(), OwnCox()))
    np.testing.assert_array_equal(own.predict(X), parent.predict(X))


@pytest.mark.parametrize(
    ("loss", "y"),
    [(OwnCox(), SURVIVAL), (OwnAFT(), SURVIVAL), (TakesGroup(), RELEVANCE), (Score(), Y)],
)
def test_a_loss_off_the_targets_scale_cannot_be_calibrated(loss, y):
    model = fit(X, y, loss=loss, group=GROUP, n_estimators=2)
    for each in (model, model[:1], hb.load(model.to_bytes()), pickle.loads(pickle.dumps(model))):
        with pytest.raises(ValueError, match="only a regression"):
            each.calibrate(X, Y)


def test_a_losss_name_does_not_decide_whether_it_can_be_calibrated():
    model = fit(X, Y, loss=type("aftermath", (Squared,), {})())
    expected = fit(X, Y).calibrate(X, Y).predict_interval(X)
    np.testing.assert_allclose(model.calibrate(X, Y).predict_interval(X), expected, atol=1e-5)


def test_a_loss_that_needs_groups_is_given_them():
    class Centred(Loss):
        needs_groups, is_row_wise = True, False

        def gradients(self, y, margin, group):
            means = np.bincount(group, y) / np.bincount(group)
            return margin - (y - means[group]), np.ones_like(y)

    centred = Y - (np.bincount(GROUP, Y) / np.bincount(GROUP))[GROUP]
    model = fit(X, Y + 10 * GROUP, loss=Centred(), group=GROUP, initial_margin=0)
    np.testing.assert_allclose(model.predict(X), fit(X, centred).predict(X), atol=1e-5)
    with pytest.raises(ValueError, match="the Centred loss needs group"):
        fit(X, Y, loss=Centred())


def test_a_declared_task_decides_what_the_target_is():
    class Logistic(Loss):
        task = Task.CLASSIFICATION

        def gradients(self, y, margin):
            chance = 1 / (1 + np.exp(-margin))
            return chance - y, chance * (1 - chance)

    model, expected = (fit(X, 5 + (Y > 0), loss=each) for each in (Logistic(), "log_loss"))
    assert model.classes == [5, 6]
    np.testing.assert_allclose(model.predict(X), expected.predict(X), atol=1e-5)
    with pytest.raises(ValueError, match="loss='Logistic' is for classification"):
        hb.HornbeamRegressor(loss=Logistic()).fit(X, Y)


def test_a_hessian_that_is_declared_useless_gets_a_line_search():
    class Absolute(Loss):
        has_useful_hessian = False

        def gradients(self, y, margin):
            return np.sign(margin - y), np.ones_like(y)

    settings = {"sample_weight": WEIGHTS, "max_depth": 2, "n_estimators": 5, "initial_margin": 0}
    expected = fit(X, Y, loss="absolute_error", **settings).predict(X)
    np.testing.assert_allclose(
        fit(X, Y, loss=Absolute(), **settings).predict(X), expected, atol=1e-5
    )


def test_a_users_attributes_and_helpers_may_have_any_names():
    class Busy(Squared):
        name, task = "poisson", "whatever"

        def _derivatives(self):
            raise AssertionError("this is the user's own helper")

    model = fit(X, Y, loss=Busy())
    assert model.params.loss == "Busy"
    np.testing.assert_allclose(model.predict(X), fit(X, Y).predict(X), atol=1e-5)


def test_hubers_own_hessian_is_1_within_delta():
    gradients, hessians = hb.losses.Huber(1.0).gradients(np.zeros(3), np.array([-3, 0.5, 2]))
    assert (gradients.tolist(), hessians.tolist()) == ([-1, 0.5, 1], [0, 1, 0])
