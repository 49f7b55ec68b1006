"""Names and labels stay text: in the card, in the pictures, and in the shap package's plots."""

import io
from html.parser import HTMLParser
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
import shap
from matplotlib import pyplot

import hornbeam as hb
from helpers import fit, mixed

FORMULA, MARKUP = r"$\frac{$ cost", "<b>&amp;</b>"
LABELS = [r"$\x$", "_hidden", r"a\$b", "gate 10"]
CLASSES = ["$^$", "<script>", "_c"]


def table(rows=240):
    rng = np.random.default_rng(0)
    size, code, day = rng.standard_normal(rows), np.arange(rows) % 4, rng.integers(0, 400, rows)
    X = pd.DataFrame(
        {
            FORMULA: size,
            MARKUP: np.array(LABELS)[code],
            "_when\n": pd.Timestamp("2020-01-10") + pd.to_timedelta(day, "D"),
            "price $": day % 3,
        }
    )
    X.iloc[-10:, :3] = None
    return X, np.array(CLASSES)[np.digitize(size + code % 2 * 2 + day / 200, [1.3, 2.7])]


X, Y = table()
MODEL = fit(X, Y, n_estimators=5, max_depth=3, eval_set=(X, Y))
EXPLANATION = MODEL.explain(X)


def drawn_text(figure):
    """What a reader sees. A formula would come out in pieces, or fail to parse."""
    svg = io.BytesIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(svg, format="svg", dpi=30)
    texts = ElementTree.fromstring(svg.getvalue()).findall(".//{*}text")
    return "\n".join(text.text or "" for text in texts)


@pytest.mark.parametrize(
    ("draw", "expected"),
    [
        (lambda **ax: hb.plot.importance(MODEL, output="$^$", **ax), [FORMULA, r"_when\n", "$^$"]),
        (lambda **ax: hb.plot.summary(EXPLANATION, output="$^$", **ax), [FORMULA, MARKUP, "$^$"]),
        (lambda **ax: hb.plot.waterfall(EXPLANATION, **ax), [FORMULA, f"{MARKUP} = {LABELS[0]}"]),
        (lambda **ax: hb.plot.dependence(EXPLANATION, MARKUP, **ax), [MARKUP, *LABELS]),
        (lambda **ax: hb.plot.dependence(EXPLANATION, FORMULA, **ax), [FORMULA, "missing"]),
        (lambda **ax: hb.plot.dependence(EXPLANATION, FORMULA, color=MARKUP, **ax), LABELS),
        (lambda **ax: hb.plot.dependence(EXPLANATION, MARKUP, color=FORMULA, **ax), [FORMULA]),
        (lambda **ax: hb.plot.partial_dependence(MODEL, X, FORMULA, **ax), [FORMULA, *CLASSES]),
        (lambda **ax: hb.plot.partial_dependence(MODEL, X, MARKUP, **ax), [MARKUP, *LABELS]),
        (lambda **ax: hb.plot.tree(MODEL, 0, **ax), [FORMULA, MARKUP, "$^$"]),
    ],
)
def test_pictures_show_names_as_they_are(draw, expected):
    figure, ax = pyplot.subplots()
    assert draw(ax=ax) is ax
    text = drawn_text(figure)
    assert [each for each in expected if each not in text] == []


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, text):
        self.texts.append(text)


def test_the_card_escapes_names_classes_and_parameters():
    page = Page(fit(X, Y, n_estimators=2, interactions=[[MARKUP, FORMULA]])._repr_html_())
    assert "script" not in page.tags
    assert page.tags.count("b") == 2  # its own two headings
    assert {FORMULA, MARKUP, ", ".join(CLASSES)} <= set(page.texts)


def test_the_report_escapes_names_classes_parameters_and_metadata(tmp_path):
    metadata = {"</style>": "<script>alert(1)</script>", "long": "x" * 10**5}
    model = fit(X, Y, n_estimators=9, interactions=[[MARKUP, FORMULA]]).with_metadata(metadata)
    new = X.replace({"_hidden": "<img src=x>"})
    hb.report(model, new, Y).save(tmp_path / "page.html")
    html = (tmp_path / "page.html").read_text("utf-8")
    page = Page(html)
    assert not {"script", "img", "link", "a", "iframe"} & set(page.tags)
    assert page.tags.count("style") == 1
    expected = {FORMULA, MARKUP, *CLASSES, "</style>", metadata["</style>"], "<img src=x>"}
    assert expected <= set(map(str.strip, page.texts))
    assert len(html) < 10**5


def test_the_card_and_the_repr_give_the_facts():
    model = fit(mixed(), "y", n_estimators=200, early_stopping_rounds=5)
    ((metric, scores),) = model.history.items()
    size, score = f"{model.n_trees} trees, {model.n_leaves:,} leaves", f"{metric} {min(scores):.4g}"
    score += " on random rows"
    assert repr(model) == f"<hornbeam.Model: 4 columns, {size}, identity link, held-out {score}>"
    effects = model.importance("effect")
    share = f" {effects['size'] / sum(effects.values()):.1%}"
    assert {f"{model.n_rounds} rounds, {size}", score, share} <= set(
        Page(model._repr_html_()).texts
    )
    assert "Top columns" not in model[:0]._repr_html_()


def test_the_repr_tells_of_a_calibration_and_a_threshold():
    frame = mixed()
    X, y = frame.drop(columns="y"), frame["y"] > frame["y"].median()
    model = fit(X[::2], y[::2])
    assert repr(model).endswith(" sigmoid link>")
    model = model.calibrate(X[1::2], y[1::2]).with_threshold(0.25)
    assert repr(model).endswith(" sigmoid link, calibrated, threshold 0.25>")


def shap_text(plot, explanation, **options):
    plot(explanation, show=False, **options)
    text = drawn_text(pyplot.gcf())
    pyplot.close("all")
    return text


def test_shap_indexes_by_name_and_class():
    converted = EXPLANATION.to_shap()
    np.testing.assert_array_equal(converted[:, "price $", "_c"].values, EXPLANATION.values[:, 3, 2])
    row = converted[5, :, 1]
    assert row.base_values + row.values.sum() == pytest.approx(MODEL.predict_margin(X)[5, 1])


def test_shap_draws_one_row():
    converted = EXPLANATION.to_shap()[:, :, 0]
    text = shap_text(shap.plots.waterfall, converted[0])
    assert f"{LABELS[0]} = {MARKUP}" in text
    assert f"{X.iloc[0, 2].date()} = _when" in text
    assert FORMULA in text
    assert "gate 10" in shap_text(shap.plots.bar, converted[3])
    assert "missing = _when" in shap_text(shap.plots.waterfall, converted[-1])


def test_shap_draws_many_rows():
    converted = EXPLANATION.for_output("_c").to_shap()
    assert FORMULA in shap_text(shap.plots.beeswarm, converted)
    assert FORMULA in shap_text(shap.plots.bar, converted)
    ticks = shap_text(shap.plots.scatter, converted[:, MARKUP], color=converted).splitlines()
    assert {*LABELS, "missing"} <= set(map(str.strip, ticks))
    text = shap_text(shap.plots.scatter, converted[:, 2], color=converted[:, MARKUP])
    assert "2021.0" in text
    assert "missing" in text
