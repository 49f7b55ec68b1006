"""Columns of text: what is learnt from them, what the model keeps, and what refuses them."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import hornbeam as hb
from c_interface import Row, exported, opened, predict_arrow
from c_interface import library as c
from helpers import fit
from hornbeam import _core
from hornbeam.data.columns import read_objects
from transforms.posts import GOOD, held_out_loss, named_features, reviews


def shop(rows=600, seed=0, **language):
    rng = np.random.default_rng(seed)
    moods = rng.random(rows) < 0.5
    return pd.DataFrame(
        {"review": reviews(moods, rng, **language), "price": rng.random(rows)}
    ), moods


X, Y = shop()
MODEL = fit(X, Y, text=["review"])
LANGUAGES = {
    "english": {},
    "russian": {"good": ["отлично"], "bad": ["ужасно"], "letters": "абвгдежзик"},
    "arabic": {"good": ["ممتاز"], "bad": ["فظيع"], "letters": "بتثجحخدذر"},
    "chinese": {"good": ["很好"], "bad": ["糟糕"], "letters": "一二三四五六七八九十", "space": ""},
    "thai": {"good": ["ยอดเยี่ยม"], "bad": ["แย่มาก"], "letters": "กขคงจฉชซญด", "space": ""},
    "emoji": {"good": ["😀"], "bad": ["😡"]},
}


@pytest.mark.parametrize("language", LANGUAGES)
def test_any_script_is_found_and_learnt(language):
    model = fit(*shop(**LANGUAGES[language]), text="auto")
    fresh, moods = shop(seed=1, **LANGUAGES[language])
    assert model.feature_names == ["review", "price", "text(review)"]
    assert hb.metrics.auc(moods, model.predict(fresh)) > 0.99


def test_the_scores_are_those_of_ridge_regressions_without_each_fold():
    """Texts of single signs have no other tokens, but for pairs and runs that occur once."""
    rng, folds = np.random.default_rng(0), _core.TEXT_FOLDS
    signs = [chr(0x4E00 + number) for number in range(12)]
    chosen = [rng.choice(12, 3, replace=False) for _ in range(40)]
    texts = [
        " ".join(f"{signs[at]} {chr(0xAC00 + 3 * row + place)}" for place, at in enumerate(each))
        for row, each in enumerate(chosen)
    ]
    matrix = _core.TextMatrix(read_objects(texts).distinct_vector(), np.ones(40, int), 99, 2)
    present = np.array([np.isin(range(12), each) for each in chosen])
    design = present * (np.log(41 / (present.sum(axis=0) + 1)) + 1)
    design /= np.linalg.norm(design, axis=1, keepdims=True)
    gradients, hessians = rng.normal(size=(40, folds)), rng.random((40, folds))
    scores = matrix.solve(gradients, hessians, 0.5, 30)[1].reshape(40, folds)
    for fold in range(folds):
        g, h = (np.delete(each, fold, axis=1).sum(axis=1) for each in (gradients, hessians))
        weights = np.linalg.solve((design.T * h) @ design + 0.5 * np.eye(12), design.T @ g)
        np.testing.assert_allclose(scores[:, fold], design @ weights, atol=1e-5)


def test_random_text_leaks_nothing_and_costs_no_more_than_noise():
    rng = np.random.default_rng(0)
    frame = shop(6000)[0]
    y = (frame["price"] + rng.normal(size=len(frame)) / 2).to_numpy()
    assert held_out_loss(frame, y, text="review") < 1.005 * held_out_loss(frame[["price"]], y)


def test_a_weak_signal_is_not_learnt_by_heart():
    """Trees that saw scores fitted to their own rows would trust them far too much."""
    frame, moods = shop(6000)
    y = moods + np.random.default_rng(1).normal(size=len(moods))
    assert held_out_loss(frame, y, text="review") < 1.05


def test_case_and_width_do_not_count_and_neither_does_repetition():
    def score(text):
        return MODEL.features([{"review": text, "price": 0}])[0, -1]

    wide = "".join(chr(ord(letter) + 0xFEE0) for letter in "Superb")
    assert score("superb") == score(" SUPERB\n") == score(wide) == score("superb " * 9999) > 0
    assert score("dreadful") < score("") == score("zzzz") == 0
    assert np.isnan(score(None))
    assert score("superbly") > 0


def test_a_number_among_texts_is_read_as_it_is_written():
    frame = X.assign(review=X["review"].astype(object).mask(X.index % 4 == 0, np.where(Y, 10, 1.5)))
    model = fit(frame, Y, text="review")
    scores = model.features({"review": [10, "10", 10.0, 1.5, "1.5"], "price": [0] * 5})[:, -1]
    assert scores[0] == scores[1] == scores[2] > 0 > scores[3] == scores[4]


def test_the_file_holds_no_readable_text_and_is_bounded():
    assert not [word for word in GOOD if word.encode() in MODEL.to_bytes()]
    rng = np.random.default_rng(0)
    long = [" ".join(map(str, row)) for row in rng.integers(0, 90_000, (600, 500))]
    model = fit(
        {"t": [a + " " + b for a, b in zip(X["review"], long, strict=True)] * 2},
        np.r_[Y, Y],
        text="t",
        n_estimators=1,
    )
    assert len(model._spec.schema.transforms[0].arrays()["hashes"]) == 2**16


def test_repeated_strings_keep_their_category():
    titles = pd.concat([X[:60]] * 10)
    model = hb.train(titles, np.tile(Y[:60], 10), text="auto", n_estimators=5)
    assert (model.schema[0].kind, len(model.schema[0].labels)) == ("text", 60)
    assert {"text(review)", "target_encoding(review)[0]"} <= set(model.feature_names)
    assert (MODEL.schema[0].kind, MODEL.schema[0].labels) == ("text", [])


def test_auto_leaves_codes_and_small_categories_alone():
    frame = X.assign(code=[f"A{n}" for n in range(600)], kind=["big box", "small box"] * 300)
    kinds = [each.kind for each in fit(frame, Y, text="auto").schema]
    assert kinds == ["text", "number", "category", "category"]


def test_each_class_has_a_score():
    classes = np.where(X["review"].str.contains("superb"), "best", np.where(Y, "good", "bad"))
    scores = named_features(fit(X, classes, text="review"), X).filter(like="text")
    assert list(scores) == [f"text(review)[{k}]" for k in range(3)]
    assert np.mean(np.unique(classes)[scores.to_numpy().argmax(axis=1)] == classes) > 0.98


def test_every_way_of_scoring_gives_the_same_bits():
    fresh = shop(5000, seed=1)[0]
    fresh.loc[::7, "review"] = None
    expected, model = MODEL.predict(fresh), hb.load(MODEL.to_bytes())
    rows = pl.from_pandas(fresh).to_dicts()
    forms = [rows, pl.from_pandas(fresh).lazy(), pa.table(fresh), fresh.to_numpy(object)]
    for form in (*forms, fresh.astype({"review": "category"}), fresh.astype({"review": object})):
        np.testing.assert_array_equal(model.predict(form, n_jobs=2), expected)
    assert [model.predict_one(row) for row in rows[:50]] == expected[:50].tolist()
    with opened(model.to_bytes()) as handle:
        assert [Row(handle).predict(row) for row in rows[:50]] == expected[:50].tolist()
        np.testing.assert_array_equal(predict_arrow(handle, pa.record_batch(fresh)), expected)


@pytest.mark.parametrize("stray", [b"\xff", b"\xe2\x82", b"\x80\x80\x80", b"\xf4\xbf\xbf\xbf\0"])
def test_c_takes_bytes_that_are_not_utf8(stray):
    with opened(MODEL.to_bytes()) as handle:
        row, text = Row(handle), b"superb " + stray
        assert c.hornbeam_row_set_text(row.handle, 0, text, len(text)) == 0
        assert row.predict() == MODEL.predict_one(["superb", None])


def test_what_cannot_take_text_refuses_it_by_name(tmp_path):
    with pytest.raises(ValueError, match="ONNX: column 'review' is read as text"):
        MODEL.to_onnx(tmp_path / "model.onnx")
    room = np.zeros(2 * len(X))
    at = room.ctypes.data
    with opened(MODEL.to_bytes()) as model, exported(pa.record_batch(X)) as batch:
        assert [c.hornbeam_column_kind(model, column) for column in (0, 1)] == [4, 0]
        row = Row(model)
        for call in (
            lambda: c.hornbeam_predict(model, at, 1, at + 64),
            lambda: c.hornbeam_score_float32(model, at, None, 2, 0, at + 64),
            lambda: c.hornbeam_explain(model, at, 1, at + 64, None),
            lambda: c.hornbeam_predict_interval(model, at, None, 1, 0.5, at + 64),
            lambda: c.hornbeam_row_encode(row.handle, at),
            lambda: c.hornbeam_encode_arrow(model, *batch, at),
        ):
            assert call() == 1
            assert b"reads column 'review' as text" in c.hornbeam_last_error()


@pytest.mark.parametrize("language", ["english", "chinese", "thai"])
def test_free_text_draws_one_warning_unless_it_is_settled(language):
    frame, moods = shop(**LANGUAGES[language])
    with pytest.warns(UserWarning, match="'review' looks like free text.* text=") as caught:
        hb.train(frame, moods)
    assert len(caught) == 1
    with warnings.catch_warnings(action="error"):
        for settled in ({"text": []}, {"categorical": "review"}):
            assert fit(frame, moods, **settled).schema[0].kind == "category"


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"text": "title"}, "text names 'title', which is not a feature column"),
        ({"text": "price"}, "text names 'price', which holds numbers"),
        ({"text": "review", "monotone": {"review": 1}}, "'review', which is read as text"),
        ({"text": "price", "init_model": MODEL}, "init_model does not read as text"),
        ({"derived_features": ["text"]}, "derived_features must be a list of any of 'calendar'"),
    ],
)
def test_refusals(params, message):
    with pytest.raises(ValueError, match=message):
        fit(X, Y, **params)


def test_a_column_with_no_words_is_harmless():
    for nothing in (None, "", "!"):
        model = fit(X.assign(review=nothing), X["price"], text="review")
        np.testing.assert_array_equal(model.predict(X), fit(X[["price"]], X["price"]).predict(X))


def test_check_reports_gaps_but_no_new_text():
    assert MODEL.check(shop(seed=1)[0].assign(price=0.5)) == []
    assert MODEL.check({"review": None, "price": 0.5}) == [("review", "missing_value", 1, None)]


def test_an_explanation_shows_the_text():
    explanation = MODEL.explain(pl.concat([pl.from_pandas(X[:3])] * 2, rechunk=False).lazy())
    assert explanation.display_data()[:, 0].tolist() == X["review"][:3].tolist() * 2
