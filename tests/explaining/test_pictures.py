"""What each picture draws, against the numbers that it stands for."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from matplotlib import dates
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

import hornbeam as hb
from helpers import fit, mixed, smooth

FRAME = mixed()
MODEL = fit(FRAME, "y")
EXPLANATION = MODEL.explain(FRAME)
CLASSES = fit(FRAME.drop(columns="y"), np.array(list("abc"))[np.digitize(FRAME["y"], [0, 2])])


def row_labels(ax):
    return [label.get_text() for label in ax.get_yticklabels()]


def dots_by_row(ax):
    """The sorted x of the dots on each labelled line."""
    x, y = np.concatenate([np.asarray(each.get_offsets()) for each in ax.collections]).T
    return {label: np.sort(x[np.round(y) == place]) for place, label in enumerate(row_labels(ax))}


def best_point(ax):
    return tuple(ax.lines[1].get_xydata()[0])


def test_the_curve_marks_where_training_stopped():
    model = fit(FRAME, "y", n_estimators=200, early_stopping_rounds=5)
    (scores,) = model.history.values()
    ax = hb.plot.learning_curve(model)
    assert ax.lines[0].get_xydata().tolist() == [list(each) for each in enumerate(scores, 1)]
    assert best_point(ax) == (model.n_rounds, min(scores))
    assert ax.get_legend().get_texts()[1].get_text() == "not kept"


@pytest.mark.parametrize("patience", [0, 3])
def test_each_metric_is_best_in_its_own_direction(patience):
    @hb.metrics.higher_is_better
    def closeness(y, prediction, weight):
        return -np.abs(y - prediction).mean()

    X, y = smooth()
    metric = [closeness, "auc", "log_loss"]
    model = fit(X, y > 0, metric=metric, validation_fraction=0.3, early_stopping_rounds=patience)
    for name, best in {"closeness": max, "auc": max, "log_loss": min}.items():
        assert best_point(hb.plot.learning_curve(model, name))[1] == best(model.history[name])
    forced = hb.plot.learning_curve(model, higher_is_better=False)
    assert best_point(forced)[1] == min(model.history["closeness"])


def test_rounds_count_on_from_an_earlier_model():
    model = fit(FRAME, "y", init_model=MODEL, n_estimators=3, eval_set=mixed(seed=1))
    assert list(hb.plot.learning_curve(model).lines[0].get_xdata()) == [21, 22, 23]


def test_the_default_preset_has_a_curve():
    model = hb.train(FRAME, "y")
    assert hb.plot.learning_curve(model).lines[0].get_xdata()[-1] == model.n_rounds


@pytest.mark.parametrize("kind", ["gain", "splits", "effect"])
def test_bars_are_the_importances(kind):
    amounts = MODEL.importance(kind)
    ranked = sorted(amounts, key=amounts.get, reverse=True)
    ax = hb.plot.importance(MODEL, kind, max_columns=3)
    assert row_labels(ax) == [*ranked[:2], "2 other columns"]
    lengths = [amounts[name] for name in ranked]
    assert [bar.get_width() for bar in ax.patches] == [*lengths[:2], sum(lengths[2:])]


def test_the_importance_of_one_output_counts_its_own_trees():
    trees = "".join(CLASSES.dump_tree(number) for number in range(1, CLASSES.n_trees, 3))
    ax = hb.plot.importance(CLASSES, "splits", output="b")
    counts = [trees.count(f": {name} ") for name in row_labels(ax)]
    assert [bar.get_width() for bar in ax.patches] == counts


def test_the_summary_has_a_dot_for_each_value():
    dots = dots_by_row(hb.plot.summary(EXPLANATION, max_columns=3))
    values = dict(zip(MODEL.columns, EXPLANATION.values.T, strict=True))
    expected = {name: values[name] for name in ("size", "kind")}
    expected["2 other columns"] = values["count"] + values["flag"]
    assert dots.keys() == expected.keys()
    for name, drawn in dots.items():
        np.testing.assert_array_equal(drawn, np.sort(expected[name]))
    assert len(dots_by_row(EXPLANATION.plot(max_rows=50))["size"]) == 50


def test_the_summary_colours_rise_with_the_value():
    X = pd.DataFrame({"x": [5.0, 1.0, np.inf, 2.0, np.nan]})
    known, missing = hb.plot.summary(fit(X, [0.5, 1, 2, 3, 4]).explain(X)).collections
    np.testing.assert_allclose(known.get_array(), [2 / 3, 0, 1, 1 / 3])
    assert len(missing.get_offsets()) == 1


@pytest.mark.parametrize("max_columns", [1, 3, 12])
def test_the_waterfall_steps_from_the_base_value_to_the_margin(max_columns):
    bars = hb.plot.waterfall(EXPLANATION, 7, max_columns=max_columns).patches
    ends = [bar.get_x() + bar.get_width() for bar in bars]
    assert len(bars) == min(max_columns, 4)
    np.testing.assert_allclose([b.get_x() for b in bars], [EXPLANATION.base_values[7], *ends[:-1]])
    assert ends[-1] == pytest.approx(MODEL.predict_margin(FRAME)[7])


@pytest.mark.parametrize("output", [None, "a", "c"])
def test_the_waterfall_of_a_class_and_by_default_the_predicted_one(output):
    row = FRAME[3:4]
    ax, label = CLASSES.explain(row).plot(output=output), output or CLASSES.predict_label(row)[0]
    margin = CLASSES.predict_margin(row)[0, "abc".index(label)]
    assert ax.patches[-1].get_x() + ax.patches[-1].get_width() == pytest.approx(margin)
    assert ax.get_xlabel() == f"margin, for output {label}"
    assert f"kind = {row['kind'].item()}" in row_labels(ax)


def test_dependence_on_a_number_puts_missing_values_beside_the_axis():
    ax, missing = hb.plot.dependence(EXPLANATION, "size"), FRAME["size"].isna()
    points = np.c_[FRAME["size"], EXPLANATION.values[:, 0]]
    np.testing.assert_array_equal(ax.collections[0].get_offsets(), points[~missing])
    (side,) = ax.child_axes
    np.testing.assert_array_equal(side.collections[0].get_offsets()[:, 1], points[missing, 1])


def test_dependence_on_a_category_shows_the_labels_that_matter_most():
    labels = pd.Series([*list("abcdef") * 50, *["rare high", "rare low", None] * 10])
    y = 5.0 * (labels == "rare high") - 4.0 * (labels == "rare low")
    X = pd.DataFrame({"kind": labels})
    explanation = fit(X, y, loss="squared_error").explain(X)
    dots = dots_by_row(hb.plot.dependence(explanation, "kind", max_labels=3))
    assert list(dots) == ["rare high", "rare low", "6 other labels", "missing or unseen"]
    names = labels.mask(labels.str.len() == 1, "6 other labels").fillna("missing or unseen")
    for name, drawn in dots.items():
        np.testing.assert_array_equal(drawn, np.sort(explanation.values[names == name, 0]))


def test_dependence_is_coloured_by_the_rank_of_a_number():
    ax, known = hb.plot.dependence(EXPLANATION, "size", color="count"), FRAME["size"].notna()
    greens = ax.collections[0].get_facecolors()[:, 1]  # which rise through viridis
    np.testing.assert_array_equal(pd.Series(greens).rank(), FRAME["count"][known].rank())
    assert ax.child_axes[-1].get_ylabel() == "count"


def test_dependence_is_coloured_by_a_label():
    ax = hb.plot.dependence(EXPLANATION, "count", color="kind")
    colours, key = ax.collections[0].get_facecolors()[:, :3], ax.get_legend()
    entries = {t.get_text(): x for t, x in zip(key.get_texts(), key.legend_handles, strict=True)}
    names = FRAME["kind"].where(FRAME["kind"].isin(entries), "other")
    assert len(entries) == 8
    np.testing.assert_allclose(colours, [to_rgb(entries[name].get_color()) for name in names])


@pytest.mark.parametrize("loss", ["log_loss", "poisson"])
def test_the_waterfall_ends_at_the_prediction(loss):
    model = fit(FRAME.drop(columns="y"), 1 * (FRAME["y"] > 1), loss=loss)
    ax = hb.plot.waterfall(model.explain(FRAME), 5)
    assert row_labels(ax)[-2:] == ["margin", "prediction"]
    ends = [model.predict_margin(FRAME)[5], model.predict(FRAME)[5]]
    assert [text.get_text() for text in ax.texts[-2:]] == [f"{end:.4g}" for end in ends]


def test_a_category_of_booleans_prints_as_booleans():
    X = FRAME[["flag"]]
    model = hb.load(fit(X, FRAME["y"] + 3 * X["flag"], categorical=["flag"]).to_bytes())
    assert f"flag = {X['flag'][0]}" in row_labels(hb.plot.waterfall(model.explain(X)))
    assert row_labels(hb.plot.dependence(model.explain(X), "flag")) == ["True", "False"]
    assert "{True}" in model.dump_tree() or "{False}" in model.dump_tree()


def test_outputs_keep_their_names():
    model = fit(FRAME.assign(twice=2 * FRAME["y"]), ["y", "twice"], n_estimators=2)
    assert hb.plot.summary(model.explain(FRAME)).get_xlabel().endswith("for output twice")
    assert hb.plot.importance(model, "effect", output="y").get_xlabel().endswith("for output y")
    assert hb.plot.tree(model, 1, output="twice").get_title("left").endswith("for output twice")
    assert "y, twice" in model._repr_html_()


def test_dependence_on_times():
    X = pd.DataFrame({"when": pd.date_range("1969-12-01", periods=90)})
    X["wait"] = pd.to_timedelta(np.arange(90) % 9, "h")
    explanation = fit(X, np.arange(90) / 7).explain(X)
    when, wait = (hb.plot.dependence(explanation, name) for name in X)
    np.testing.assert_allclose(when.collections[0].get_offsets()[:, 0], dates.date2num(X["when"]))
    np.testing.assert_allclose(wait.collections[0].get_offsets()[:, 0], np.arange(90) % 9)
    assert wait.get_xlabel() == "wait (hours)"


def test_the_tree_shows_its_question_and_where_each_answer_leads():
    X = pd.DataFrame({"colour": ["red", "green", "blue", None] * 10})
    options = {"n_estimators": 1, "learning_rate": 1, "reg_lambda": 0, "max_depth": 1}
    model = fit(X, [4.5, 0.5, 0.5, 4.5] * 10, **options)
    rows = {text.get_text(): round(text.get_position()[1]) for text in hb.plot.tree(model).texts}
    red, green = model.predict_leaves(X)[:2, 0]
    is_yes = "colour\nin {red}" in rows
    assert is_yes != ("colour\nnot in {red}" in rows)
    assert rows[f"leaf {red}: +2"] == rows["yes" if is_yes else "no"] == rows["or missing"]
    assert rows[f"leaf {green}: -2"] == rows["no" if is_yes else "yes"]


def test_the_boxes_of_a_tree_fit_a_small_axes_without_meeting():
    ax = Figure(figsize=(6, 4)).subplots()
    model = fit(FRAME.rename(columns={"size": "W" * 40}), "y", n_estimators=1)
    assert hb.plot.tree(model, start=1, ax=ax) is ax
    boxes = [text.get_window_extent() for text in ax.texts]
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)
    assert all(ax.bbox.contains(*corner) for box in boxes for corner in box.corners())


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: hb.plot.learning_curve(MODEL), "no held-out scores.*eval_set"),
        (lambda: hb.plot.learning_curve(fit(FRAME, "y", eval_set=FRAME), "x"), "metric must be"),
        (lambda: hb.plot.importance(CLASSES, output="d"), r"one of \['a', 'b', 'c'\]"),
        (lambda: hb.plot.summary(EXPLANATION, output=1), "the model has only one"),
        (lambda: hb.plot.summary(EXPLANATION[:0]), "no rows"),
        (lambda: hb.plot.summary(EXPLANATION, max_columns=0), "max_columns must be at least 1"),
        (lambda: hb.plot.waterfall(EXPLANATION, 600), "there is no row 600"),
        (lambda: hb.plot.dependence(EXPLANATION, "sise"), "did you mean 'size'"),
        (lambda: hb.plot.dependence(EXPLANATION, "size", color="x"), "has no column 'x'"),
        (lambda: hb.plot.tree(CLASSES, 0, output="b"), r"tree 0 adds to \['a'\]"),
        (lambda: hb.plot.tree(MODEL, 0, start=999), "no split 999"),
    ],
)
def test_mistakes_are_named(draw, message):
    with pytest.raises(ValueError, match=message):
        draw()


def test_matplotlib_is_imported_on_use():
    script = """
import sys, hornbeam as hb
assert "hornbeam.plot" not in sys.modules
draw = hb.plot.importance
assert "matplotlib" not in sys.modules
sys.modules["matplotlib"] = None
draw(hb.train([[0], [1]], [0.5, 1], preset="plain"))
"""
    errors = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    assert "matplotlib is needed for hb.plot" in errors
    assert 'pip install ".[plot]"' in errors
