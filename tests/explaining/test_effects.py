"""Importance by effect, against the SHAP values of the training rows and worked examples."""

from dataclasses import replace

import lightgbm
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import hornbeam as hb
from helpers import fit, forest_arrays, mixed, smooth


def effects(model, **options):
    return np.array(list(model.importance("effect", **options).values()))


def mean_shap(model, X):
    return np.abs(model.explain(X).values).mean(axis=0)


def test_one_step_has_the_mean_distance_from_its_mean():
    X = pd.DataFrame({"x": np.arange(400.0), "unused": 1.0})
    model = fit(X, 8.5 * (X["x"] >= 300), n_estimators=1, learning_rate=1, reg_lambda=0)
    assert effects(model) == pytest.approx([2 * 0.25 * 0.75 * 8.5, 0], rel=0.02)


def test_numbers_labels_and_gaps_agree_with_shap():
    model = fit(frame := mixed(2000), "y")
    expected = mean_shap(model, frame)
    np.testing.assert_allclose(effects(model), expected, rtol=0.1, atol=0.01)
    np.testing.assert_array_equal(effects(hb.load(model.to_bytes())), effects(model))


def test_a_category_and_its_encodings_count_as_one():
    frame = mixed(3000).assign(noise=np.random.default_rng(1).integers(0, 50, 3000).astype(str))
    model = hb.train(frame, "y", preset="fast", categorical=["noise"])
    assert "target_encoding(noise)[0]" in model.feature_names
    np.testing.assert_allclose(effects(model), mean_shap(model, frame), rtol=0.25, atol=0.004)


def test_an_interaction_with_no_main_effect_counts():
    X, y = smooth(2000)
    model = hb.convert(lightgbm.train({"verbose": -1, "num_threads": 1}, lightgbm.Dataset(X, y)))
    np.testing.assert_allclose(effects(model), mean_shap(model, X), rtol=0.2, atol=0.01)


@pytest.mark.parametrize("vector_leaves", [False, True])
def test_each_output_has_its_own(vector_leaves):
    X = smooth(1000)[0][:, :2]
    model = fit(X, X * [1, 3], vector_leaves=vector_leaves)
    by_output = np.column_stack([effects(model, output=k) for k in range(2)])
    np.testing.assert_allclose(by_output, mean_shap(model, X), rtol=0.15, atol=0.03)
    np.testing.assert_allclose(effects(model), by_output.sum(axis=1))


def test_the_card_puts_a_weak_effect_above_noise_with_more_gain():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"score": rng.normal(size=6000), "rate": rng.uniform(5, 25, 6000)})
    X["state"] = rng.choice([f"S{each}" for each in range(50)], 6000)
    y = rng.logistic(size=6000) < 0.09 * X["rate"] - X["score"] - 2.5
    model = fit(X, y, n_estimators=60, learning_rate=0.1)
    assert model.importance()["state"] > model.importance()["rate"]
    card = model._repr_html_()
    assert card.index(">score<") < card.index(">rate<") < card.index(">state<")


def test_a_wide_model_draws_only_the_columns_in_use():
    X = sparse.random(300, 5, 0.5, random_state=0)
    X = sparse.hstack([X, sparse.csr_matrix((300, 100_000))]).tocsr()
    assert effects(fit(X, X[:, 3].toarray().ravel())).argmax() == 3


def test_without_covers_the_card_counts_splits():
    model = fit(*smooth())
    arrays = {k: 0 * x if k.endswith("cover") else x for k, x in forest_arrays(model).items()}
    model = hb.Model(replace(model._spec, forest=hb._core.Forest(arrays)))
    with pytest.raises(ValueError, match="lacks the weights of its nodes"):
        model.importance("effect")
    assert "by splits" in model._repr_html_()
    assert "Not available" in hb.report(model, *smooth())._repr_html_()
