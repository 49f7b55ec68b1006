"""Models that are written in LightGBM's format, as LightGBM and shap read them."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
import shap
import xgboost
from sklearn.ensemble import RandomForestClassifier

import hornbeam as hb
from helpers import fit, mixed, smooth
from importing import parity, shops
from tasks import TASKS
from transforms.posts import EVERY_KIND, posts

FRAME = mixed()
SIGNAL = FRAME.pop("y").to_numpy() / 2
FRESH = mixed(seed=1).drop(columns="y").replace({"kind": {"kind 3": "unseen"}})


@pytest.fixture
def check(tmp_path):
    def compare(model, rows):
        model.to_lightgbm(path := tmp_path / "model.txt")
        booster, features = lightgbm.Booster(model_file=path), model.features(rows)
        parity.assert_close(booster.predict(features), model.predict(rows), 1e-12)
        parity.assert_close(hb.load(path).predict(features), model.predict(rows), 1e-12)
        return booster

    return compare


@pytest.mark.parametrize("task", TASKS)
def test_every_loss_is_held_or_refused_by_name(task, check):
    loss, draw, outputs = TASKS[task]
    group = np.arange(len(FRAME)) // 20 if task == "lambdarank" else None
    model = fit(FRAME, draw(SIGNAL, np.random.default_rng(1)), loss=loss, group=group)
    if outputs > 1 and (link := model._spec.link.name) in ("sort", "exp"):
        with pytest.raises(ValueError, match=f"no objective for the link '{link}'"):
            check(model, FRESH)
    else:
        check(model, FRESH)


@pytest.mark.parametrize("vector_leaves", [False, True])
def test_a_default_blend_and_its_first_rounds(vector_leaves, check):
    model = hb.train(
        FRAME, np.digitize(SIGNAL, [0.2, 0.8]).astype(str), vector_leaves=vector_leaves
    )
    for part in (model, model[:1], model[:0]):
        check(part, FRESH)


def test_derived_features_and_awkward_names(check):
    frame = posts().assign(**{'a "b", [c]': 1.0, "a__b____c_": 2.0, "": 3.0})
    booster = check(hb.train(frame, "y", n_estimators=20, **EVERY_KIND), frame)
    assert len(set(booster.dump_model()["feature_names"])) == booster.num_feature()


@pytest.mark.parametrize(
    ("peer", "target"),
    [
        (xgboost.XGBClassifier(n_estimators=9), "binaries"),
        (xgboost.XGBRegressor(n_estimators=9, multi_strategy="multi_output_tree"), "reals"),
        (lightgbm.LGBMRegressor(zero_as_missing=True, reg_sqrt=True, verbose=-1), "real"),
        (lightgbm.LGBMClassifier(n_estimators=9, sigmoid=0.7, verbose=-1), "binary"),
        (RandomForestClassifier(5, random_state=0), "classes"),
    ],
    ids=lambda value: value if isinstance(value, str) else type(value).__name__,
)
def test_imported_models_at_their_thresholds(peer, target, check):
    model = hb.convert(peer.fit(parity.GAPPY, parity.TARGETS[target]))
    rows = parity.awkward_rows(model, parity.GAPPY)
    check(model, np.where(np.abs(rows) <= parity.TINY, 0, rows))


def test_imported_categories(check):
    peer = xgboost.XGBRegressor(n_estimators=9, enable_categorical=True)
    model = hb.convert(peer.fit(parity.recoded_frame(unseen=False, gaps=True), parity.FRAME_TARGET))
    check(model, parity.recoded_frame(unseen=True, gaps=True))
    check(hb.convert(shops.fit(*shops.shops())), shops.shops(seed=1, more_labels=True)[0])


@pytest.mark.parametrize("preset", ["plain", "auto"])
def test_shap_explains_it_as_hornbeam_does(preset, check):
    X, y = smooth()
    weights = None if preset == "plain" else np.linspace(0.1, 1, len(y))
    model = hb.train(X, y, sample_weight=weights, preset=preset, derived_features=[])
    np.testing.assert_array_equal(model.features(X), X)
    values = shap.TreeExplainer(check(model, X)).shap_values(X[:20])
    parity.assert_close(values, model.explain(X[:20]).values, 1e-5)


def test_what_the_format_cannot_hold_is_refused_by_name(tmp_path):
    X, y = smooth()
    coded = xgboost.XGBRegressor(n_estimators=9, feature_types=list("qcc"), enable_categorical=True)
    for model, message in [
        (fit(X, y, offset=y / 2), "needs an offset"),
        (fit(pd.DataFrame({"mass": X[:, 0] * 1e-40}), y), "'mass' has thresholds under 1e-35"),
        (hb.convert(xgboost.XGBRegressor(n_estimators=2, missing=-9).fit(X, y)), "takes -9 as"),
        (hb.convert(coded.fit(parity.CODED, parity.CODED_TARGET)), "but no labels"),
    ]:
        with pytest.raises(ValueError, match=f"cannot export to LightGBM: .*{message}"):
            model.to_lightgbm(tmp_path / "model")
    assert not list(tmp_path.iterdir())
