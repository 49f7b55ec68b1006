"""The command, with imported models whose labels are not simply listed."""

import lightgbm
import numpy as np
import pytest

import hornbeam as hb
from importing import shops
from importing.test_pipelines import FILLED_ONE_HOT, FORESTS, FRAME, Y, around, awkward


def numbers(output):
    return np.array(output.split()[1:], float)


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_catboosts_labels_are_hashed_as_they_stand(form, hornbeam):
    rows = shops.shops(200, seed=1, more_labels=True)[0].astype({"open": int})
    (peer := shops.fit(*shops.shops())).save_model("model.cbm")
    getattr(rows, f"to_{form}")(f"rows.{form}", index=False)
    found = numbers(hornbeam("predict", "model.cbm", f"rows.{form}"))
    np.testing.assert_allclose(found, peer.predict(rows), 1e-9)
    assert "town" in hornbeam("inspect", "model.cbm")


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
