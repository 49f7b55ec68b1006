import functools

import numpy as np
import pytest
from sklearn import metrics as theirs

from hornbeam import metrics as ours
from tasks import survival

RNG = np.random.default_rng(0)
ROWS = 300
Y, GUESS, WEIGHTS = RNG.gamma(2, size=(3, ROWS))
COUNTS, CLASSES = RNG.poisson(Y), RNG.integers(0, 3, ROWS)
SHARES = RNG.dirichlet([1, 1, 1], ROWS)
TIED = SHARES.round(1)
LABELS = RNG.random((ROWS, 3)) < SHARES
BINARY = LABELS[:, 0], TIED[:, 0]


def of_winners(y, prediction, sample_weight, score=theirs.accuracy_score, **options):
    winners = prediction.argmax(axis=1) if y.ndim < prediction.ndim else prediction > 0.5
    return score(y, winners, sample_weight=sample_weight, **options)


F1 = functools.partial(of_winners, score=theirs.f1_score)
TWO_COLUMNS = LABELS[:, 0], np.c_[1 - SHARES[:, 0], SHARES[:, 0]]


def with_options(function, **options):
    return functools.partial(function, **options)


@pytest.mark.parametrize("weights", [None, WEIGHTS, WEIGHTS.round()])
@pytest.mark.parametrize(
    ("metric", "peer", "arguments"),
    [
        (ours.rmse, theirs.root_mean_squared_error, (Y, GUESS)),
        (lambda *a: ours.rmse(*a) ** 2, theirs.mean_squared_error, (SHARES, TIED)),
        (ours.mae, theirs.mean_absolute_error, (SHARES, TIED)),
        (
            with_options(ours.pinball, levels=0.8),
            with_options(theirs.mean_pinball_loss, alpha=0.8),
            (Y, GUESS),
        ),
        (ours.poisson_deviance, theirs.mean_poisson_deviance, (COUNTS, GUESS)),
        (ours.gamma_deviance, theirs.mean_gamma_deviance, (Y, GUESS)),
        (ours.tweedie_deviance, with_options(theirs.mean_tweedie_deviance, power=1.5), (COUNTS, Y)),
        (ours.log_loss, theirs.log_loss, (CLASSES, SHARES)),
        (ours.log_loss, theirs.log_loss, (LABELS[:, 0], SHARES[:, 0])),
        (ours.mape, theirs.mean_absolute_percentage_error, (Y - 1, GUESS)),
        (ours.brier, theirs.brier_score_loss, BINARY),
        (ours.brier, theirs.brier_score_loss, TWO_COLUMNS),
        (ours.brier, theirs.brier_score_loss, (CLASSES, SHARES)),
        (ours.brier, theirs.mean_squared_error, (LABELS, SHARES)),
        (ours.f1, F1, BINARY),
        (ours.f1, F1, TWO_COLUMNS),
        (ours.f1, with_options(F1, average="macro"), (CLASSES, np.c_[SHARES, 0 * Y])),
        (ours.f1, with_options(F1, average="macro"), (LABELS, SHARES)),
        (ours.accuracy, of_winners, BINARY),
        (ours.accuracy, of_winners, (CLASSES, SHARES)),
        (ours.accuracy, of_winners, (LABELS, SHARES)),
        (ours.auc, theirs.roc_auc_score, BINARY),
        (ours.auc, with_options(theirs.roc_auc_score, multi_class="ovr"), (CLASSES, SHARES)),
        (ours.auc, theirs.roc_auc_score, (LABELS, TIED)),
        (ours.average_precision, theirs.average_precision_score, BINARY),
        (ours.average_precision, theirs.average_precision_score, (CLASSES, SHARES)),
    ],
)
def test_matches_scikit_learn(metric, peer, arguments, weights):
    assert metric(*arguments, weights) == pytest.approx(peer(*arguments, sample_weight=weights))


@pytest.mark.parametrize("k", [1, 5, 100])
def test_ndcg_matches_scikit_learn_with_ties_and_scattered_queries(k):
    group, scores = np.arange(ROWS) % 20, TIED[:, 0]
    by_query = (2.0**CLASSES - 1).reshape(-1, 20).T, scores.reshape(-1, 20).T
    expected = theirs.ndcg_score(*by_query, k=k, sample_weight=WEIGHTS[:20])
    assert ours.ndcg(CLASSES, scores, WEIGHTS[group], group=group, k=k) == pytest.approx(expected)


def test_ndcg_leaves_out_a_query_with_nothing_relevant():
    assert ours.ndcg([0, 0, 1, 0], [1, 2, 3, 4], group=list("aabb")) == pytest.approx(
        1 / np.log2(3)
    )


def test_concordance_counts_every_comparable_pair():
    y, risks = survival(-SHARES[:, 0], RNG), TIED[:, 0]
    times, events = y.T
    outlasts = (times > times[:, None]) | ((times == times[:, None]) & (events == 0))
    pairs = np.outer(events * WEIGHTS, WEIGHTS) * outlasts
    expected = np.average((np.sign(risks[:, None] - risks) + 1) / 2, weights=pairs)
    assert ours.concordance(y, risks, WEIGHTS) == pytest.approx(expected)
    assert ours.concordance(y, -risks, WEIGHTS, risk=False) == pytest.approx(expected)


def test_a_row_of_no_weight_is_absent():
    assert ours.rmse([1, 2, 3], [np.inf, 1, 2], [0, 1, 1]) == 1
    assert ours.ndcg([0, 1, 2], [3, 1, 2], [0, 1, 1], group=[7, 7, 7]) == 1


def test_huber_and_soft_log_loss_by_hand():
    assert ours.huber([0, 0], [1, 5], [3, 1], delta=2) == (3 * 0.5 + 2 * (5 - 1)) / 4
    assert ours.log_loss([0.25], [0.5]) == pytest.approx(np.log(2))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ours.rmse(Y, GUESS[:, None]), "shapes"),
        (lambda: ours.mae([1, np.nan], [1, 2]), "y is missing .* row 1"),
        (lambda: ours.rmse([1, 2], [1, 2], [1, -1]), "weight"),
        (lambda: ours.auc([1, 1], [0.1, 0.2]), "both positive and negative"),
        (lambda: ours.accuracy([1, 2], [0.1, 0.2]), "class numbers"),
        (lambda: ours.poisson_deviance([1, -1], [1, 1]), "row 1"),
        (lambda: ours.log_loss([1, 0], [0.5, -2]), "not a probability at row 1"),
        (lambda: ours.poisson_deviance([1, 0], [1, 0]), "above 0 at row 1"),
        (lambda: ours.cox([1, 2], [1, -1]), "above 0 at row 1"),
        (lambda: ours.mape([1, 0], [1, 1]), "y, which is 0 at row 1"),
        (lambda: ours.brier([1, 0], [0.5, 2]), "not a probability at row 1"),
        (lambda: ours.pinball(Y, SHARES), "shape"),
        (lambda: ours.concordance([[1, 0], [2, 0]], [1, 2]), "needs an event"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call()
