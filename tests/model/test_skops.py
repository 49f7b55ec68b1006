"""skops, and MLflow through it, save and open models and estimators."""

import numpy as np
import pytest
import skops.io

import hornbeam as hb
from helpers import fit, mixed

FRAME = mixed()
Y = FRAME.pop("y").to_numpy()
QUICK = {"preset": "plain", "n_estimators": 5}
MODEL = "hornbeam.model.Model"


def round_trip(value, trusted):
    content = skops.io.dumps(value)
    assert skops.io.get_untrusted_types(data=content) == sorted(trusted)
    return skops.io.loads(content, trusted=trusted)


def test_a_model():
    model = fit(FRAME, Y)
    opened = round_trip(model, [MODEL])
    assert opened.to_bytes() == model.to_bytes()
    assert opened.predict(FRAME).tobytes() == model.predict(FRAME).tobytes()


@pytest.mark.parametrize(
    ("name", "params", "y", "arguments", "more_types"),
    [
        ("Regressor", {}, Y, {}, []),
        ("Regressor", {"loss": hb.losses.Huber(0.5)}, Y, {}, ["hornbeam.losses.residuals.Huber"]),
        ("Classifier", {}, np.where(Y > 1, "high", "low"), {}, []),
        ("Classifier", {}, np.c_[Y > 0, Y > 1], {}, ["numpy.dtype"]),
        ("Ranker", {}, (Y > 1) * 1, {"group": np.arange(len(Y)) // 20}, []),
    ],
    ids=["regressor", "loss object", "classifier", "several labels", "ranker"],
)
def test_a_fitted_estimator(name, params, y, arguments, more_types):
    estimator = getattr(hb, f"Hornbeam{name}")(**QUICK, **params).fit(FRAME, y, **arguments)
    opened = round_trip(estimator, [f"hornbeam.estimators.Hornbeam{name}", MODEL, *more_types])
    assert repr(opened) == repr(estimator)
    assert opened.model_.to_bytes() == estimator.model_.to_bytes()
    np.testing.assert_array_equal(opened.predict(FRAME), estimator.predict(FRAME), strict=True)


@pytest.mark.filterwarnings("ignore:.*Any type hint")  # MLflow's own, as it is imported
def test_mlflow_in_its_default_format(tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", (tmp_path / "store").as_uri())
    import mlflow.sklearn

    estimator, folder = hb.HornbeamClassifier(**QUICK).fit(FRAME, Y > 1), tmp_path / "model"
    trusted = ["hornbeam.estimators.HornbeamClassifier", MODEL]
    mlflow.sklearn.save_model(estimator, folder, skops_trusted_types=trusted, pip_requirements=[])
    assert (folder / "model.skops").exists()
    opened = mlflow.sklearn.load_model(str(folder))
    assert opened.predict_proba(FRAME).tobytes() == estimator.predict_proba(FRAME).tobytes()
