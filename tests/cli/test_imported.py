"""The command, with imported models whose labels are not simply listed."""

import json

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest

import hornbeam as hb
from hornbeam.cli.report import score_lines
from importing import shops
from importing.test_pipelines import FILLED_ONE_HOT, FORESTS, FRAME, Y, around, awkward


def numbers(output):
    return np.array(output.split()[1:], float)


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_catboosts_labels_are_hashed_as_they_stand(form, hornbeam):
    rows = shops.shops(200, seed=1, more_labels=True)[0]
    (peer := shops.fit(*shops.shops())).save_model("model.cbm")
    getattr(rows, f"to_{form}")(f"rows.{form}", index=False)
    found = numbers(hornbeam("predict", "model.cbm", f"rows.{form}"))
    np.testing.assert_allclose(found, peer.predict(rows), 1e-9)
    assert "town   category  labels known only by their hashes" in hornbeam("inspect", "model.cbm")


WRITERS = {
    "csv": lambda rows, path: rows.to_csv(path, index=False),
    "jsonl": lambda rows, path: rows.to_json(path, orient="records", lines=True),
    "parquet": pd.DataFrame.to_parquet,
}


@pytest.mark.parametrize("form", WRITERS)
@pytest.mark.parametrize("one_hot", [1, 2])
@pytest.mark.parametrize("labels", [[True, False], ["True", "False"], [7, 8], ["7.0", "8.0"]])
def test_catboosts_labels_that_a_file_spells_in_another_way(labels, one_hot, form, hornbeam):
    rows, y = pd.DataFrame({"c": labels * 50, "x": 1}), np.array([1, 0] * 50)
    peer = catboost.CatBoostRegressor(one_hot_max_size=one_hot, **shops.SMALL).fit(rows, y, ["c"])
    peer.save_model("model.cbm")
    written = rows.astype({"c": float}) if labels == [7, 8] else rows
    WRITERS[form](written.assign(y=y), path := f"rows.{form}")
    outcome = hornbeam.attempt("predict", "model.cbm", path)
    assert not outcome.err
    np.testing.assert_allclose(numbers(outcome.out), peer.predict(rows), atol=1e-9)
    facts = json.loads(hornbeam("evaluate", "model.cbm", path, "--target", "y", "--json"))
    expected = np.sqrt(np.mean((peer.predict(rows) - y) ** 2))
    assert facts["scores"]["rmse"]["model"] == pytest.approx(expected)


def test_catboosts_booleans_with_known_labels(hornbeam):
    rows = pd.DataFrame({"c": [True, False] * 50, "x": 1})
    peer = catboost.CatBoostRegressor(**shops.SMALL).fit(rows, [1, 0] * 50, ["c"])
    hb.convert(peer, categories={"c": [True, False]}).save("model.hbm")
    rows.to_csv("rows.csv", index=False)
    found = numbers(hornbeam("predict", "model.hbm", "rows.csv"))
    np.testing.assert_allclose(found, peer.predict(rows), atol=1e-9)


def test_a_spelling_that_catboosts_hashes_cannot_settle_is_named(hornbeam):
    rows, y = shops.shops()
    shops.fit(rows, y).save_model("model.cbm")
    rows.assign(town="true").to_csv("rows.csv", index=False)
    (line,) = hornbeam.attempt("predict", "model.cbm", "rows.csv").err.splitlines()
    assert "'town' has 'true', which is read as text" in line


def test_large_scores_have_no_exponent():
    lines = score_lines("", {"rmse": {"model": 90903.2, "constant": 221134.0}})
    assert lines[-1].split() == ["rmse", "90903", "221134"]


def test_a_pipelines_unseen_labels_are_not_gaps(hornbeam):
    pipeline = around(FORESTS["xgboost"], "passthrough", FILLED_ONE_HOT).fit(FRAME, Y)
    (model := hb.convert(pipeline)).save("model.hbm")
    (rows := awkward(model)[:200]).to_csv("rows.csv", index=False)
    found = numbers(hornbeam("predict", "model.hbm", "rows.csv"))
    np.testing.assert_allclose(found, pipeline.predict(rows), 1e-5)


def test_convert_writes_the_format_that_it_is_told(hornbeam):
    (model := hb.train(FRAME, Y, n_estimators=5)).save("model.hbm")
    outcome = hornbeam.attempt("convert", "model.hbm", "-o", "model.txt", "--format", "lightgbm")
    assert (outcome.err, "in LightGBM's format" in outcome.out) == ("", True)
    found = lightgbm.Booster(model_file="model.txt").predict(model.features(FRAME))
    np.testing.assert_allclose(found, model.predict(FRAME), 1e-12)
    assert "lightgbm" in hornbeam.refusal("convert", "model.hbm", "-o", "m", "--format", "pmml")
