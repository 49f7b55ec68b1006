"""The report: its numbers against scikit-learn's, and a page for every task."""

import html
import re
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xgboost
from scipy import sparse
from sklearn import metrics
from sklearn.calibration import calibration_curve
from sklearn.ensemble import RandomForestClassifier

import hornbeam as hb
from helpers import fit, mixed, smooth
from hornbeam.review import curves, scales
from tasks import TASKS, noisy

FRAME, NEW = mixed(), mixed(seed=1)
MODEL = fit(FRAME, "y")
RNG = np.random.default_rng(0)
CHANCES, WEIGHTS = RNG.random(500), RNG.integers(1, 4, 500).astype(float)
TRUTH = 1.0 * (RNG.random(500) < CHANCES)


def rows_of(report):
    """The text of each cell of each row of the page's tables."""
    rows = re.findall(r"<tr>(.*?)</tr>", report._repr_html_())
    cells = (re.findall(r"<t[dh][^>]*>(.*?)</t[dh]>", row) for row in rows)
    return [[html.unescape(re.sub("<.*?>", "", cell)) for cell in row] for row in cells]


def headings_of(report):
    page = report._repr_html_()
    ElementTree.fromstring(f"<page>{page}</page>")  # every tag is closed
    assert not re.search(r"\b(nan|inf)\b", "".join(re.findall(r' d="(.*?)"', page)))
    return re.findall("<h2>(.*?)</h2>", page)


def test_roc_with_ties_and_weights():
    curve = curves.RocCurve(TRUTH, scores := CHANCES.round(1), WEIGHTS)
    expected = metrics.roc_curve(TRUTH, scores, sample_weight=WEIGHTS, drop_intermediate=False)
    np.testing.assert_allclose(curve.rates(), expected[:2])
    assert curve.auc() == pytest.approx(metrics.auc(*expected[:2]))


def test_calibration_and_lift():
    actual, predicted = calibration_curve(TRUTH, CHANCES, n_bins=10, strategy="quantile")
    ones = np.ones(500)
    np.testing.assert_allclose(curves.binned_means(CHANCES, TRUTH, ones), [predicted, actual])
    lifts = [TRUTH[np.argsort(-CHANCES)[:top]].mean() / TRUTH.mean() for top in (50, 250, 500)]
    found = curves.RocCurve(TRUTH, CHANCES, ones).lift(np.array([0.1, 0.5, 1]))
    np.testing.assert_allclose(found, lifts)


def test_survival_and_relevance_in_worked_examples():
    times, events, ones = np.array([3.0, 1, 2, 2]), np.array([1.0, 1, 0, 1]), np.ones(4)
    np.testing.assert_allclose(
        curves.kaplan_meier(times, events, ones), [[1, 2, 3], [0.75, 0.5, 0]]
    )
    relevance, groups = np.array([2.0, 0, 1, 4]), np.array([1, 0, 1, 0])
    assert curves.relevance_by_position(relevance, times, ones, groups, 9).tolist() == [3, 0.5]


@pytest.mark.parametrize("ends", [(0, 0), (3, 3), (-1e-200, 1e-200), (1e9, 1e9 + 2), (0, 1e200)])
def test_ticks_are_distinct_at_any_scale(ends):
    scale = scales.of_numbers(np.array(ends, float), "")
    assert all(scale.low <= tick <= scale.high for tick, _ in scale.ticks)
    assert len({label for _, label in scale.ticks}) == len(scale.ticks) > 0


@pytest.mark.parametrize(
    ("seconds", "first"), [(1e8, "1970"), (1e7, "1970-01"), (5e5, "1970-01-01"), (600, "00:00")]
)
def test_times_have_round_ticks(seconds, first):
    assert scales.of_times(np.array([0, seconds])).ticks[0] == (0, first)


def test_the_scores_of_a_regression():
    weights = np.arange(600) % 3
    report = hb.report(MODEL, NEW.assign(w=weights), "y", sample_weight="w")
    guesses = MODEL.predict(NEW), np.full(600, np.average(NEW["y"], weights=weights))
    expected = [metrics.mean_squared_error(NEW["y"], x, sample_weight=weights) for x in guesses]
    assert list(report.scores["rmse"].values()) == pytest.approx(np.sqrt(expected))
    assert ["rmse", *(f"{x:.4g}" for x in np.sqrt(expected)), "lower"] in rows_of(report)


def test_decisions_follow_the_threshold():
    X, y = NEW.drop(columns="y"), np.where(NEW["y"] > 1, "late", "early")
    model = fit(X, y, n_estimators=3).calibrate(X, y).with_threshold(0.2)
    report, labels = hb.report(model, X, y), model.predict_label(X)
    assert report.scores["accuracy"]["model"] == pytest.approx(metrics.accuracy_score(y, labels))
    assert report.scores["accuracy"]["constant"] == pytest.approx(
        max(np.mean(y == x) for x in set(y))
    )
    rows, matrix = rows_of(report), metrics.confusion_matrix(y, labels).astype(str).tolist()
    expected = [["early", *matrix[0]], ["late", *matrix[1]], ["Threshold", "0.2"]]
    assert [row for row in [*expected, ["Probabilities", "calibrated"]] if row not in rows] == []


def test_each_of_many_classes_has_its_figures():
    X, y = NEW.drop(columns="y"), np.array(list("abc"))[np.digitize(NEW["y"], [0, 2])]
    model = fit(X, y, n_estimators=2)
    figures = {row[0]: row[4:] for row in rows_of(hb.report(model, X, y)) if len(row) == 7}
    precision, recall, _, _ = metrics.precision_recall_fscore_support(y, model.predict_label(X))
    for k, label in enumerate("abc"):
        auc = metrics.roc_auc_score(y == label, model.predict(X)[:, k])
        assert figures[label] == [f"{precision[k]:.1%}", f"{recall[k]:.1%}", f"{auc:.3f}"]
    assert "more than one class" in hb.report(model, X[y == "a"], y[y == "a"])._repr_html_()


def test_top_columns_and_drift():
    new = NEW.assign(count=NEW["count"].where(NEW.index >= 6, 99))
    rows = rows_of(hb.report(MODEL, new, "y"))
    for name, size in zip(MODEL.columns, np.abs(MODEL.explain(new).values).mean(0), strict=True):
        assert [name, f"{size:.3g}"] in [row[:2] for row in rows]
    assert ["count", "outside the range in training", "6", "1%", "99"] in rows


def test_a_normal_model_is_scored_by_its_mean_and_by_both():
    model = fit(FRAME, "y", loss="normal")
    report, (means, spreads) = hb.report(model, NEW, "y"), model.predict(NEW).T
    assert set(report.scores) == {"normal", "rmse", "mae"}
    assert report.scores["mae"]["model"] == pytest.approx(np.abs(NEW["y"] - means).mean())
    assert ["95%", f"{(NEW['y'] <= means + 1.644854 * spreads).mean():.1%}"] in rows_of(report)


EVERY_TASK = TASKS | {"normal": (hb.losses.Normal(), noisy, 2)}
SECTIONS = {
    **dict.fromkeys(["quantile", "quantiles"], "Coverage"),
    **dict.fromkeys(
        ["binary", "classes", "multilabel", "soft labels"], "Calibration, ROC and lift"
    ),
    **{"lambdarank": "Ranking", "cox": "Survival", "aft": "Survival"},
    **{"aft intervals": "Top columns", "normal": "Coverage"},
}


@pytest.mark.parametrize("has_extras", [False, True])
@pytest.mark.parametrize("task", EVERY_TASK)
def test_every_task_has_a_page(task, has_extras):
    (loss, draw, _), X = EVERY_TASK[task], smooth(200, 3)[0]
    y = draw(X[:, 0], np.random.default_rng(0))
    data = {"group": np.arange(200) // 10} if loss.needs_groups else {}
    if has_extras:
        data |= {"sample_weight": np.arange(200) % 3, "offset": X[:, 1] / 9}
        data |= {"offset": X[:, 1:] / 9} if task == "normal" else {}
    model = hb.load(fit(X, y, loss=loss, n_estimators=3, **data).to_bytes())
    headings = headings_of(hb.report(model, X, y, **data))
    assert headings[1] == SECTIONS.get(task, "Residuals")
    assert headings[-1] == "How the model was trained"


def test_every_kind_of_table_gives_the_same_page():
    X, y = smooth()
    named = pd.DataFrame(X, columns=list("abcde"))
    model = fit(named, y, n_estimators=3)
    tables = named, X, sparse.csr_matrix(X), pl.from_pandas(named), named.to_dict("records")
    assert len({hb.report(model, table, y)._repr_html_() for table in tables}) == 1


def test_one_row_no_trees_and_constant_columns():
    for model, X in ((MODEL, NEW[:1]), (MODEL[:0], NEW), (MODEL, NEW.assign(size=np.nan, y=0.0))):
        assert "Residuals" in headings_of(hb.report(model, X, "y"))


def test_imported_models():
    X, y = smooth()
    y, options = np.digitize(y, [0, 1]), {"n_estimators": 3, "n_jobs": 1}
    group = np.arange(500) // 10
    ranker = hb.convert(xgboost.XGBRanker(**options).fit(X, y, qid=group))
    assert "Ranking" in headings_of(hb.report(ranker, X, y, group=group))
    classifier = hb.convert(xgboost.XGBClassifier(**options).fit(X, y))
    assert "Calibration, ROC and lift" in headings_of(hb.report(classifier, X, y))
    forest = hb.convert(RandomForestClassifier(30, random_state=0).fit(X, X[:, 0] > 0))
    assert hb.report(forest, X, X[:, 0] > 0).scores["auc"]["model"] == 1
    hard = xgboost.train({"objective": "multi:softmax", "num_class": 3}, xgboost.DMatrix(X, y), 1)
    with pytest.raises(ValueError, match="needs probabilities"):
        hb.report(hb.convert(hard), X, y)


def test_mistakes_are_named():
    two = fit(FRAME.assign(z=FRAME["y"] * 2), ["y", "z"], n_estimators=1)
    ranker = fit(FRAME, "count", group=np.arange(600) // 10, loss="lambdarank", n_estimators=1)
    mistakes = {
        "must be a hornbeam.Model": ("model.hbm", NEW, "y"),
        "0 rows": (MODEL, NEW[:0], "y"),
        "needs y": (MODEL, NEW, None),
        "y has 3 rows": (MODEL, NEW, [1, 2, 3]),
        "y has 1 column, which does not suit a model of 2 outputs": (two, NEW, "y"),
        "not in the order": (two, NEW.assign(z=1.0), ["z", "y"]),
        "needs group": (ranker, NEW, "count"),
        "stream": (MODEL, pa.table(NEW).to_reader(), "y"),
        "collect it first": (MODEL, pl.from_pandas(NEW).lazy(), "y"),
    }
    for message, arguments in mistakes.items():
        with pytest.raises((ValueError, TypeError), match=message):
            hb.report(*arguments)
    with pytest.raises(ValueError, match="unknown metric 'r3'"):
        hb.report(MODEL, NEW, "y", metric="r3")


def test_it_is_imported_on_use_and_needs_no_matplotlib():
    script = """
import sys, hornbeam as hb
assert "hornbeam.review" not in sys.modules
sys.modules["matplotlib"] = None
rows = [[0], [1]], [0.5, 1]
hb.report(hb.train(*rows, preset="plain"), *rows)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_users_loss_and_metrics_are_named_without_their_addresses():
    class Squared(hb.losses.Loss):
        def gradients(self, y, margin):
            return margin - y, 1.0

    model = fit(FRAME, "y", loss=Squared(), metric=[metrics.max_error], eval_set=NEW)
    page = hb.report(model, NEW, "y")._repr_html_()
    assert ("Squared" in page, "max_error" in page, " at 0x" in page) == (True, True, False)
