"""Partial dependence, against predictions on changed tables and against scikit-learn."""

import catboost
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from matplotlib import dates
from scipy import sparse
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.inspection import partial_dependence

import hornbeam as hb
from helpers import fit, mixed, smooth

FRAME = mixed()
MODEL = fit(FRAME, "y")
draw = hb.plot.partial_dependence


def brute(model, X, column, values, **options):
    changed = (X.assign(**{column: value}) for value in values)
    return np.array([model.predict(each, **options).mean(axis=0) for each in changed])


def by_label(ax):
    labels = [label.get_text() for label in ax.get_yticklabels()]
    return dict(zip(labels, ax.lines[0].get_xdata(), strict=True))


def test_a_number_and_its_gaps():
    ax = draw(MODEL, FRAME, "size", max_points=12)
    x, y = ax.lines[0].get_data()
    assert len(x) == 12
    np.testing.assert_allclose(y, brute(MODEL, FRAME, "size", x))
    missing = ax.child_axes[0].lines[0].get_ydata()
    np.testing.assert_allclose(missing, brute(MODEL, FRAME, "size", [np.nan]))


@pytest.mark.parametrize("classes", [2, 3])
def test_scikit_learn_agrees(classes):
    X, y = smooth()
    X, y = np.round(2 * X), np.digitize(y, [0, 1][: classes - 1])
    theirs = GradientBoostingClassifier(n_estimators=8).fit(X, y)
    expected = partial_dependence(theirs, X, [0], method="brute")
    lines = draw(hb.convert(theirs), X, 0).lines
    np.testing.assert_array_equal(lines[0].get_xdata(), expected["grid_values"][0])
    np.testing.assert_allclose([line.get_ydata() for line in lines], expected["average"])


def test_labels_and_the_ones_that_matter_most():
    found = by_label(draw(MODEL, FRAME, "kind"))
    labels = [None if "missing" in label else label for label in found]
    assert len(found) == 13
    np.testing.assert_allclose(list(found.values()), brute(MODEL, FRAME, "kind", labels))
    X = pd.DataFrame({"kind": [*list("abcdef") * 50, *["high", "low"] * 10]})
    model = fit(X, 5.5 * (X["kind"] == "high") - 4 * (X["kind"] == "low"))
    assert list(by_label(draw(model, X, "kind", max_labels=2))) == ["high", "low"]


def test_labels_that_the_model_knows_only_by_their_hashes():
    X = FRAME[["count", "kind"]].fillna("none")
    options = {"verbose": 0, "thread_count": 1, "allow_writing_files": False}
    theirs = catboost.CatBoostRegressor(10, cat_features=["kind"], **options).fit(X, FRAME["y"])
    found = by_label(draw(hb.convert(theirs), X, "kind"))
    np.testing.assert_allclose(list(found.values()), brute(theirs, X, "kind", found), rtol=1e-6)


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.DataFrame, pa.table, dict])
def test_booleans_are_labelled(convert):
    X = convert({name: FRAME[name].tolist() for name in ("size", "count", "flag")})
    model = fit(X, FRAME["y"] + 3 * FRAME["flag"])
    found = by_label(draw(model, X, "flag"))
    assert list(found) == ["True", "False"]
    np.testing.assert_allclose(list(found.values()), brute(model, FRAME, "flag", [True, False]))
    assert draw(model, FRAME.astype({"flag": int}), "flag").get_xlabel() == "flag"


def test_derived_features_follow_the_column():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"debt": rng.uniform(1, 9, 2000), "income": rng.uniform(1, 9, 2000)})
    X["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 300, 2000), "D")
    y = X["debt"] / X["income"] + 3 * (X["day"].dt.day_of_week == 5)
    model = fit(X, y, derived_features=["calendar", "arithmetic"])
    assert {"weekday(day)", "debt / income"} <= set(model.feature_names)
    for name in X:
        x, y = draw(model, X, name, max_points=8).lines[0].get_data()
        np.testing.assert_allclose(y, brute(model, X, name, x))
    formatter = draw(model, X, "day").xaxis.get_major_formatter()
    assert isinstance(formatter, dates.ConciseDateFormatter)


def test_offsets_and_margins():
    frame = FRAME.assign(y=FRAME["count"], count=FRAME["count"] // 2, exposure=FRAME["y"] / 4)
    model = fit(frame, "y", offset="exposure", loss="poisson")
    for options in ({}, {"offset": 0.5}, {"offset": np.linspace(0, 1, 600)}):
        x, y = draw(model, frame, "count", **options).lines[0].get_data()
        np.testing.assert_allclose(y, brute(model, frame, "count", x, **options))
    margins = [model.predict_margin(frame.assign(count=value)).mean() for value in x]
    ax = draw(model, frame, "count", margin=True)
    np.testing.assert_allclose(ax.lines[0].get_ydata(), margins)
    assert ax.get_ylabel() == "mean margin"


def test_outputs_go_by_name():
    model = fit(FRAME, "y", loss="normal")
    ax = draw(model, FRAME, "count")
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["mean", "std"]
    ((x, y),) = (line.get_data() for line in draw(model, FRAME, "count", output="std").lines)
    np.testing.assert_allclose(y, brute(model, FRAME, "count", x)[:, 1])


def test_every_kind_of_table_gives_the_same_sample(monkeypatch):
    monkeypatch.setattr("hornbeam.data.tables.from_arrow.batch_rows", lambda _: 64)
    X, y = smooth()
    named = pd.DataFrame(X, columns=list("abcde"))
    model, arrow = fit(named, y), pa.table(named)
    tables = [X, sparse.csr_matrix(X), named.to_dict("records"), pl.from_arrow(arrow).lazy()]
    expected = draw(model, named, "b", max_rows=100).lines[0].get_xydata()
    for table in (*tables, arrow, arrow.to_reader(64)):
        found = draw(model, table, "b", max_rows=100).lines[0].get_xydata()
        np.testing.assert_array_equal(found, expected)


def test_text_is_refused_but_counts_for_other_columns():
    X = FRAME.assign(note=[f"{'good' if y > 1 else 'bad'} n{i}" for i, y in enumerate(FRAME["y"])])
    model = fit(X, "y", text=["note"])
    x, y = draw(model, X, "count").lines[0].get_data()
    np.testing.assert_allclose(y, brute(model, X, "count", x))
    with pytest.raises(ValueError, match="'note' is free text"):
        draw(model, X, "note")
    assert ">note<" in hb.report(model, X, "y")._repr_html_()


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        (FRAME, {"column": "sise"}, "did you mean 'size'"),
        (FRAME[:0], {"column": "size"}, "0 rows"),
        (FRAME, {"column": "size", "output": 0}, "has only one"),
        (FRAME, {"column": "size", "max_points": 0}, "max_points must be at least 1"),
        (FRAME.assign(size=np.inf), {"column": "size"}, "only infinite"),
    ],
)
def test_mistakes_are_named(X, options, message):
    with pytest.raises(ValueError, match=message):
        draw(MODEL, X, **options)
