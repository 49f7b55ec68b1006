"""scikit-learn's metrics and scorers as `metric`, against its own scores of the fitted model."""

from functools import partial

import numpy as np
import pytest
from sklearn import metrics as sk

import hornbeam as hb
from helpers import smooth

X, Y = smooth(500)
Y = Y + np.random.default_rng(0).normal(size=500) / 2
WEIGHTS = 1 + np.arange(200) % 3
TARGETS = {
    "real": Y,
    "binary": 1 * (Y > 0.3),
    "1 and 2": 1 + (Y > 0.3),
    "words": np.where(Y > 0.3, "yes", "no"),
    "classes": np.array(["low", "mid", "high"])[np.digitize(Y, [-0.5, 0.5])],
    "labels": 1 * np.c_[Y > 0, X[:, 0] > 0],
}


def fitted(task, metric):
    kind, y = hb.HornbeamRegressor if task == "real" else hb.HornbeamClassifier, TARGETS[task]
    estimator = kind(preset="plain", n_estimators=12, early_stopping_rounds=12, metric=metric)
    held = {"X": X[300:], "y": y[300:], "sample_weight": WEIGHTS}
    return estimator.fit(X[:300], y[:300], eval_set=held)


def assert_stops_at_the_best(estimator, scorer, task, sign=1):
    """The scorer's highest round is kept, and `sign` times its score is recorded."""
    (scores,) = estimator.model_.history.values()
    expected = scorer(estimator, X[300:], TARGETS[task][300:], sample_weight=WEIGHTS)
    assert sign * scores[estimator.best_iteration_ - 1] == pytest.approx(expected)
    assert max(sign * score for score in scores) == pytest.approx(expected)
    assert len(set(scores)) > 1


def cost(y, prediction, sample_weight):
    return np.average(5 * (y == "yes") * (prediction == "no") + (y != prediction), 0, sample_weight)


SAYS_NO = partial(sk.make_scorer, pos_label="no")


@pytest.mark.parametrize(
    ("task", "function", "scorer"),
    [
        ("real", sk.r2_score, "r2"),
        ("real", sk.mean_absolute_error, "neg_mean_absolute_error"),
        ("real", sk.d2_absolute_error_score, "d2_absolute_error_score"),
        ("binary", sk.roc_auc_score, "roc_auc"),
        ("binary", hb.metrics.higher_is_better(sk.roc_auc_score), "roc_auc"),
        ("binary", sk.average_precision_score, "average_precision"),
        ("binary", sk.f1_score, "f1"),
        ("binary", sk.matthews_corrcoef, "matthews_corrcoef"),
        ("binary", sk.log_loss, "neg_log_loss"),
        ("binary", sk.brier_score_loss, "neg_brier_score"),
        ("1 and 2", sk.f1_score, "f1"),
        ("1 and 2", partial(sk.f1_score, average="macro"), "f1_macro"),
        ("words", sk.accuracy_score, "accuracy"),
        ("words", sk.precision_score, sk.make_scorer(sk.precision_score, pos_label="yes")),
        ("words", partial(sk.fbeta_score, beta=2, pos_label="no"), SAYS_NO(sk.fbeta_score, beta=2)),
        (
            "words",
            partial(sk.average_precision_score, pos_label="no"),
            SAYS_NO(sk.average_precision_score, response_method="predict_proba"),
        ),
        ("classes", sk.roc_auc_score, "roc_auc_ovr"),
        ("classes", sk.f1_score, "f1_macro"),
        ("classes", partial(sk.recall_score, average="weighted"), "recall_weighted"),
        ("classes", sk.balanced_accuracy_score, "balanced_accuracy"),
        ("classes", sk.log_loss, "neg_log_loss"),
        ("classes", sk.brier_score_loss, "neg_brier_score"),
        ("classes", sk.top_k_accuracy_score, "top_k_accuracy"),
        (
            "classes",
            partial(sk.f1_score, labels=["mid"]),
            sk.make_scorer(sk.f1_score, labels=["mid"], average="macro", pos_label=None),
        ),
        ("labels", sk.f1_score, "f1_macro"),
        ("labels", sk.roc_auc_score, "roc_auc"),
    ],
)
def test_a_function_and_its_scorer(task, function, scorer):
    sign = -1 if str(scorer).startswith("neg_") else 1
    scorer = sk.get_scorer(scorer)
    assert_stops_at_the_best(fitted(task, function), scorer, task, sign)
    assert_stops_at_the_best(fitted(task, scorer), scorer, task)


def test_a_scorer_of_your_own_gets_the_labels_of_y():
    scorer = sk.make_scorer(cost, greater_is_better=False)
    estimator = fitted("words", scorer)
    assert_stops_at_the_best(estimator, scorer, "words")
    assert list(hb.load(estimator.model_.to_bytes()).history) == ["neg_cost"]


def test_hinge_loss_gets_margins():
    options = {"greater_is_better": False, "response_method": "decision_function"}
    scorer = sk.make_scorer(sk.hinge_loss, **options)
    assert_stops_at_the_best(fitted("words", sk.hinge_loss), scorer, "words", -1)


def test_the_search_and_cross_validation_follow_the_direction():
    y = TARGETS["words"]
    ours, theirs = (hb.train(X, y, metric=each) for each in ("auc", sk.roc_auc_score))
    np.testing.assert_array_equal(ours.predict(X), theirs.predict(X))
    both = ("f1", sk.f1_score)
    scores = [hb.cross_validate(X, y, 2, n_estimators=5, metric=each).scores for each in both]
    np.testing.assert_allclose(*scores)


@pytest.mark.parametrize(
    ("task", "metric", "error", "message"),
    [
        ("real", sk.make_scorer(sk.mean_squared_error), ValueError, "greater_is_better=False"),
        ("real", sk.f1_score, ValueError, "f1_score compares classes"),
        ("real", sk.davies_bouldin_score, ValueError, "one score of y"),
        ("binary", sk.confusion_matrix, ValueError, "one score of y"),
        ("words", sk.get_scorer("f1"), ValueError, "f1_score cannot score.*pos_label=1"),
        ("binary", "roc_auc", ValueError, "use metric='auc'"),
        ("real", lambda y, guess: ("mine", 0, True), TypeError, r"write f\(y, prediction, weight"),
        ("real", lambda y, guess, weight: ("mine", 0, True), TypeError, "gave a tuple; write f"),
    ],
)
def test_what_cannot_work_says_why(task, metric, error, message):
    with pytest.raises(error, match=message):
        fitted(task, metric)
