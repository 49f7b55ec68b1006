"""A model keeps only those labels of ids and free text that it uses."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import hornbeam as hb
from helpers import fit
from hornbeam.cli.labels import LabelMatcher
from hornbeam.training import presets


def orders(rows=600, seed=0):
    """Each order has its own review, but a few say "was broken", which goes with the target."""
    rng = np.random.default_rng(seed)
    is_broken, size = rng.random(rows) < 0.1, rng.random(rows)
    reviews = np.array([f"secret review {seed}-{number}" for number in range(rows)], object)
    reviews[is_broken] = "was broken"
    return pd.DataFrame(
        {
            "order": [f"secret order {seed}-{number}" for number in range(rows)],
            "review": reviews,
            "shop": rng.choice([f"shop {number}" for number in range(40)], rows),
            "size": size,
            "y": size - 5 * is_broken,
        }
    )


ORDERS, LATER_ORDERS = orders(), orders(seed=1)
BY_SETS = {"min_samples_category": 2, "max_depth": 2, "n_estimators": 2}


def test_the_default_model_of_unique_text_holds_none_of_it():
    frame = ORDERS.assign(review=ORDERS["order"] + " was fine")
    assert b"secret" not in hb.train(frame, "y", text=[]).to_bytes()


def test_labels_in_use_stay_and_so_do_all_of_an_ordinary_category():
    model = hb.load(fit(ORDERS, "y", **BY_SETS).to_bytes())
    assert [len(column.labels) for column in model.schema] == [0, 1, 40, 0]
    assert model.schema[1].labels == ["was broken"]


@pytest.mark.parametrize(
    "params",
    [
        BY_SETS,
        {"n_estimators": 1, "max_depth": 1},
        {"n_estimators": 3, "subsample": 0.3},
        {"category_splits": "both"},
        {"preset": "auto"},
    ],
)
@pytest.mark.parametrize("with_gaps", [False, True])
def test_no_prediction_changes(monkeypatch, params, with_gaps):
    frame = ORDERS.assign(review=ORDERS["review"].mask(with_gaps & (ORDERS["size"] > 0.8)))
    pruned = hb.load(fit(frame, "y", **params).to_bytes())
    monkeypatch.setattr(presets, "id_columns", lambda *_: [])
    whole = fit(frame, "y", **params)
    assert len(pruned.to_bytes()) < len(whole.to_bytes())
    for rows in (frame, LATER_ORDERS, frame.assign(order=None, review=None)):
        np.testing.assert_array_equal(pruned.predict(rows), whole.predict(rows))


def test_check_does_not_call_a_dropped_label_unseen():
    model = hb.load(fit(ORDERS, "y", **BY_SETS).to_bytes())
    assert model.check(ORDERS) == []
    assert [each.column for each in model.check(ORDERS.assign(shop="new"))] == ["shop"]


def test_cross_validation_scores_each_fold_by_its_own_model():
    folds = np.arange(len(ORDERS)) % 2
    result = hb.cross_validate(ORDERS, "y", folds, preset="plain", **BY_SETS)
    for fold, model in enumerate(result.models):
        assert model.schema[1].labels == ["was broken"]
        held = folds == fold
        np.testing.assert_array_equal(result.predictions[held], model.predict(ORDERS[held]))


def test_training_goes_on_from_such_a_model():
    first = fit(ORDERS, "y", **BY_SETS)
    continued = fit(ORDERS, "y", init_model=first, **BY_SETS)
    whole = fit(ORDERS, "y", **BY_SETS | {"n_estimators": 4})
    np.testing.assert_array_equal(continued.predict(ORDERS), whole.predict(ORDERS))
    assert continued.check(ORDERS) == []


@pytest.mark.parametrize("ids", [ORDERS["order"], np.arange(600.0)], ids=["text", "numbers"])
def test_onnx_still_takes_the_column_in_its_own_type(tmp_path, ids):
    runtime = pytest.importorskip("onnxruntime")
    frame = ORDERS.assign(order=ids)
    model = hb.load(fit(frame, "y", categorical=["order"], **BY_SETS).to_bytes())
    model.to_onnx(tmp_path / "model.onnx")
    inputs = {name: frame[[name]].to_numpy() for name in model.columns}
    (found,) = runtime.InferenceSession(tmp_path / "model.onnx").run(None, inputs)
    np.testing.assert_allclose(found.ravel(), model.predict(frame))


@pytest.mark.parametrize(
    ("common", "lookalike", "ids"),
    [
        ("ok", "ok ", "text"),
        (7, "007", "text"),
        (7, "x", "text"),
        ("none", 1, "numbers"),
        ("7.0", "7", "text"),
    ],
)
def test_a_dropped_label_is_not_taken_for_one_that_stays(common, lookalike, ids):
    others = [f"id{n}" if ids == "text" else n for n in range(201, 300)]
    frame = pd.DataFrame({"x": pd.Series([common] * 200 + [lookalike] + others, dtype=object)})
    y = 5.0 * (np.arange(300) < 200)
    model = fit(frame, y, loss="squared_error", categorical=["x"])
    np.testing.assert_allclose(model.predict(frame), y, atol=0.1)
    if isinstance(common, str) and ids == "text":
        positions = LabelMatcher(tuple(model.schema[0].labels)).positions(pl.Series([common]), None)
        assert positions[0] is None or model.schema[0].labels[positions[0]] == common
