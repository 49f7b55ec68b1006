"""Every kind of transform at once, with the library's other features."""

import pickle

import numpy as np
import onnxruntime
import pandas as pd
import pytest

import hornbeam as hb
from helpers import fit, paths, r_squared
from hornbeam import _core
from hornbeam.formats import container
from tasks import TASKS
from transforms.posts import EVERY_KIND, named_features, posts

FRAME, FRESH = posts(), posts(seed=1)
NUMERIC_KINDS = {"derived_features": EVERY_KIND["derived_features"]}


@pytest.fixture(scope="module")
def model():
    return hb.train(FRAME, "y", **EVERY_KIND)


def test_the_default_uses_them_all(model):
    assert [each.kind for each in model._spec.schema.transforms][:2] == ["text", "lookup"]
    assert {each.kind for each in model._spec.schema.transforms} == set(_core.transform_kinds()) - {
        "combination",
        "piecewise",
    }  # only imports have those
    assert r_squared(FRESH["y"], model.predict(FRESH)) > 0.9


def test_features_are_what_the_trees_test(model):
    features, trees_alone = model.features(FRESH), _core.Scorer(model._spec.forest)
    assert features.shape == (len(FRESH), len(set(model.feature_names)))
    margins = trees_alone.predict(features, _core.Link(), 1, _core.Engine.WALK)[:, 0]
    np.testing.assert_array_equal(margins, model.predict_margin(FRESH))
    assert [model.predict_one(row) for row in FRESH[:99].to_dict("records")] == list(margins[:99])
    assert model.features(FRESH[:0]).shape == (0, features.shape[1])


def test_a_column_may_have_the_name_of_a_feature():
    frame = FRAME.drop(columns="review").assign(**{"weekday(start)": 0})
    names = list(named_features(fit(frame, "y", derived_features="calendar"), frame))
    assert names.count("weekday(start)") == names.count("weekday(start)'") == 1


def test_the_same_bytes_again_at_any_thread_count_and_instruction_set(model, each_isa):
    assert pickle.loads(pickle.dumps(model)).to_bytes() == model.to_bytes()
    quick = model.given_params | {"n_estimators": 3}
    files = {hb.train(FRAME, "y", **quick, n_jobs=n).to_bytes() for _ in each_isa() for n in (1, 3)}
    assert len(files) == 1


def test_shap_values_and_importance_are_for_the_columns_and_add_up(model):
    for rows in (FRESH[:3], FRESH):
        explanation = model.explain(rows)
        assert explanation.columns == list(model.importance()) == list(FRAME)[:-1]
        totals = explanation.values.sum(axis=1) + explanation.base_values
        np.testing.assert_allclose(totals, model.predict_margin(rows), atol=1e-12)
    assert sum(model.importance("splits").values()) == pytest.approx(model.n_leaves - model.n_trees)


def test_pictures_and_the_card_take_them(model):
    explanation = model.explain(FRESH[:50])
    assert explanation.plot().figure is not explanation[0].plot().figure
    assert "review" in model._repr_html_()
    drawn = {text.get_text().split("\n")[0] for text in hb.plot.tree(model, 0).texts}
    assert drawn & set(model.feature_names[7:])


@pytest.mark.parametrize("column", ["debt", "start"])
def test_a_monotone_column_stays_exactly_monotone(column):
    free = hb.train(FRAME, "y", n_estimators=0, **EVERY_KIND)
    constrained = {"monotone": {column: 1}, "n_estimators": 40}
    with pytest.warns(UserWarning, match="text scores have seen the targets"):
        continued = hb.train(FRAME, "y", init_model=free, **constrained)
    rising = FRAME[column].dropna().sort_values()[::8]
    rows = FRESH.loc[FRESH.index[:30].repeat(len(rising))].assign(**{column: list(rising) * 30})
    for model in (hb.train(FRAME, "y", **constrained, **EVERY_KIND), continued):
        assert np.diff(model.predict(rows).reshape(30, -1)).min() >= 0


def test_interactions_hold():
    groups = [{"debt", "income"}, {"age", "income", "shop"}]
    model = hb.train(FRAME, "y", interactions=groups, n_estimators=30, **EVERY_KIND)
    sources = model._spec.schema.feature_sources()
    assert any(len(each) > 1 for each in sources)
    for path in paths(model):
        met = {model.columns[column] for feature in path for column in sources[feature]}
        assert len(met) == 1 or any(met <= group for group in groups)


@pytest.mark.parametrize("task", TASKS)
def test_every_loss_with_weights_and_an_offset(task):
    (loss, draw, _), rng = TASKS[task], np.random.default_rng(0)
    y, X = draw(FRAME["y"].to_numpy() / 2 - 1.5, rng), FRAME.drop(columns="y")
    group = np.arange(len(X)) // 20 if task == "lambdarank" else None
    extras = {
        "sample_weight": rng.integers(0, 3, 40).repeat(20),
        "offset": rng.normal(size=800) / 9,
    }
    model = fit(X, y, loss=loss, group=group, n_estimators=5, **extras, **EVERY_KIND)
    assert model.importance()["review"] > 0
    assert np.isfinite(model.predict(FRESH, offset=0)).all()


def test_held_out_scores_are_those_of_the_saved_model():
    model = hb.train(FRAME, "y", eval_set=FRESH, n_estimators=20, **EVERY_KIND)
    assert model.history["rmse"][-1] == pytest.approx(
        hb.metrics.rmse(FRESH["y"], model.predict(FRESH))
    )


def test_cross_validation_fits_them_in_each_fold():
    numbers = np.arange(len(FRAME)) % 2
    result = hb.cross_validate(FRAME, "y", numbers, n_estimators=30, **EVERY_KIND)
    for fold, model in enumerate(result.models):
        held = numbers == fold
        np.testing.assert_array_equal(result.predictions[held], model.predict(FRAME[held]))
    assert r_squared(FRAME["y"], result.predictions) > 0.8


def test_training_goes_on_with_the_same_transforms():
    first = hb.train(FRAME, "y", n_estimators=5, **EVERY_KIND)
    with pytest.warns(UserWarning, match="text scores have seen the targets"):
        model = hb.train(FRESH, "y", init_model=first, eval_set=FRAME, n_estimators=9)
    np.testing.assert_array_equal(model.features(FRAME), first.features(FRAME))
    np.testing.assert_array_equal(model[:5].predict(FRAME), first.predict(FRAME))
    assert model.history["rmse"][-1] == pytest.approx(
        hb.metrics.rmse(FRAME["y"], model.predict(FRAME))
    )
    # These kinds give no target away, and so draw no warning.
    others = fit(FRAME.drop(columns="review"), "y", **NUMERIC_KINDS)
    assert (
        fit(FRESH.drop(columns="review"), "y", init_model=others).feature_names
        == others.feature_names
    )


def test_onnx_gives_the_same_predictions(tmp_path):
    model = hb.train(FRAME.drop(columns="review"), "y", n_estimators=40, **NUMERIC_KINDS)
    model.to_onnx(tmp_path / "model.onnx")
    seconds = np.random.default_rng(0).integers(-9e9, 4e10, len(FRESH)) + 0.5
    rows = FRESH.assign(start=pd.DatetimeIndex((seconds * 1000).astype("M8[ms]"), tz="UTC"))
    rows.loc[::9, "income"], rows.loc[::7, "debt"] = -0.0, np.inf
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    feed = {name: rows[[name]].to_numpy() for name in ("debt", "income", "age")}
    feed |= {name: rows[[name]].astype(object).fillna("").to_numpy() for name in ("shop", "grade")}
    [actual] = session.run(None, feed | {"start": seconds[:, None]})
    np.testing.assert_allclose(actual, model.predict(rows), rtol=1e-12)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("text_hashes", lambda x: x[::-1]),
        ("text_columns", lambda x: x + 2),
        ("text_table", lambda x: x[:-1]),
        ("calendar_parts", lambda x: x + 1),
        ("calendar_changes", lambda x: x[::-1]),
        ("calendar_offsets", lambda x: x[:-1]),
        ("arithmetic_shape", lambda x: x + 4),
        ("linear_shape", lambda x: x + 2**31),
        ("linear_columns", lambda x: x + 7),
    ],
)
def test_a_malformed_transform_is_refused(model, name, change):
    arrays, optional = _core.unpack(model.to_bytes())
    with pytest.raises(ValueError, match="transform"):
        hb.load(container.pack(arrays | {name: change(arrays[name]).copy()}, optional))
