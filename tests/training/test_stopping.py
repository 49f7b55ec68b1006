"""Early stopping, and the default preset that rests on it."""

import numpy as np
import pytest

import hornbeam as hb
from helpers import fit, mixed, step

X, CLEAN = step()
Y = CLEAN + 5 * np.random.default_rng(1).standard_normal(400)
PATIENT = {"n_estimators": 200, "early_stopping_rounds": 10}


def test_model_is_cut_at_the_best_round():
    model = fit(X[:300], Y[:300], eval_set=(X[300:], Y[300:]), **PATIENT)
    full = fit(X[:300], Y[:300], n_estimators=model.n_rounds + 10)
    errors = [
        np.sqrt(np.mean((full[:k].predict(X[300:]) - Y[300:]) ** 2))
        for k in range(1, full.n_rounds + 1)
    ]
    np.testing.assert_allclose(model.history["rmse"], errors)
    assert model.n_rounds == np.argmin(errors) + 1
    np.testing.assert_array_equal(model.predict(X), full[: model.n_rounds].predict(X))


@pytest.mark.parametrize("classes", [2, 3])
def test_held_out_score_follows_categories_gaps_and_weights(classes):
    def table(seed):
        frame = mixed(seed=seed)
        label = np.digitize(frame["y"], [0.5, 1.5][: classes - 1])
        return frame.assign(y=label, weight=frame["count"] / 2)

    held = table(1)
    held.loc[:20, "kind"] = "unseen"
    model = fit(
        table(0), "y", sample_weight="weight", eval_set=held, loss="log_loss", subsample=0.7
    )
    expected = hb.metrics.log_loss(held["y"], model.predict(held), held["weight"])
    assert model.n_rounds == 20
    assert model.history["log_loss"][-1] == pytest.approx(expected)


def test_every_form_of_eval_set_is_the_same():
    frame, held = mixed(), mixed(seed=1)
    pair = (held.drop(columns="y"), held["y"])
    forms = [held, pair, [pair], (held, "y"), {"X": held}, {"X": pair[0], "y": pair[1]}]
    assert len({fit(frame, "y", eval_set=form, **PATIENT).to_bytes() for form in forms}) == 1


def test_metric_by_name_or_function():
    def worst(y, prediction, weight):
        return np.max(weight * np.abs(y - prediction))

    held = (X[300:], Y[300:])
    model = fit(X[:300], Y[:300], eval_set=held, metric=worst)
    errors = np.abs(model.predict(held[0]) - held[1])
    assert model.history["worst"][-1] == pytest.approx(errors.max())
    by_name = fit(X[:300], Y[:300], eval_set=held, metric="mae")
    assert by_name.history["mae"][-1] == pytest.approx(errors.mean())


def test_rows_are_held_out_when_there_is_no_eval_set():
    model = fit(X, Y, validation_fraction=0.25, **PATIENT)
    assert model.n_rounds < 30
    assert model._spec.forest.arrays()["split_cover"][0] == 300


def test_given_parameters_win_over_the_default_preset():
    model = hb.train(X, Y, n_estimators=37, max_depth=2, reg_lambda=3)
    assert (model.n_rounds, model.history) == (37, {})
    assert model.n_leaves <= 37 * 4
    assert (model.params.reg_lambda, model.params["max_leaves"]) == (3, 0)


def test_progress_bar_shows_only_when_wanted(capsys):
    fit(X, Y)
    assert capsys.readouterr().err == ""
    fit(X, Y, verbose=True)
    assert "20/20" in capsys.readouterr().err


@pytest.mark.parametrize(
    "metric", ["auc", hb.metrics.higher_is_better(lambda y, p, weight: -np.abs(y - p).max())]
)
@pytest.mark.filterwarnings("ignore:<lambda> never improved")
def test_a_rising_metric_stops_at_its_highest(metric):
    model = fit(X[:300], Y[:300] > 5, eval_set=(X[300:], Y[300:] > 5), metric=metric, **PATIENT)
    (scores,) = model.history.values()
    assert model.n_rounds == np.argmax(scores) + 1 == len(scores) - 10


def test_a_metric_shares_the_losss_arguments_and_the_groups():
    y, group = np.digitize(Y, [0, 8]), np.arange(400) % 9
    held = {"X": X, "y": y, "group": group}
    model = fit(**held, loss=hb.losses.LambdaRank(3), eval_set=held)
    assert model.history["ndcg"][-1] == hb.metrics.ndcg(y, model.predict(X), group=group, k=3)


def test_a_dict_of_columns_may_have_one_named_x():
    table = {"X": X["a"], "y": Y}
    assert len(fit(table, "y", eval_set=table).history["rmse"]) == 20


def test_named_weights_carry_over_to_a_pair_that_has_them():
    frame, held = mixed(), mixed(seed=1)
    forms = held, (held, "y"), (held.drop(columns="count"), "y")
    scores = [fit(frame, "y", sample_weight="count", eval_set=form).history for form in forms]
    assert scores[0] == scores[1] != scores[2]


def test_held_out_targets_must_be_in_order():
    frame = mixed()
    with pytest.raises(ValueError, match="must be in the order"):
        fit(frame, frame[["y", "count"]], eval_set=(frame, frame[["count", "y"]]))


def test_a_metric_that_cannot_score_the_held_out_rows_says_so():
    with pytest.raises(ValueError, match=r"auc cannot score the \d+ held-out rows"):
        hb.train(X, np.arange(400) == 3, metric="auc")
