"""`evaluate --report` writes the page that `hb.report` does."""

import json
from pathlib import Path

import numpy as np
import pytest

import hornbeam as hb
from helpers import fit, mixed


@pytest.fixture
def rows(hornbeam):
    """New rows with an unseen label, in a file and in a folder, beside a model."""
    frame = mixed().drop(columns="flag").fillna({"kind": "other"})
    frame["y"] = np.where(frame["y"] > 1, "high", "low")
    fit(frame, "y", n_estimators=3).save("model")
    frame.loc[:4, "kind"], frame.loc[5:7, "kind"] = "novel", None
    frame["weight"] = np.arange(600) % 3
    frame.to_csv("rows.csv", index=False)
    Path("parts").mkdir()
    frame[:300].to_parquet("parts/0.parquet")
    frame[300:].to_parquet("parts/1.parquet")
    return frame


@pytest.mark.parametrize("data", ["rows.csv", "parts"])
def test_the_page_is_that_of_python(hornbeam, rows, data):
    flags = "-t", "y", "--weight", "weight", "--report", "page.html", "--json"
    facts = json.loads(hornbeam("evaluate", "model", data, *flags))
    report = hb.report(hb.load("model"), rows, "y", sample_weight="weight")
    report.save("expected.html")
    assert Path("page.html").read_bytes() == Path("expected.html").read_bytes()
    assert "novel" in report._repr_html_()
    assert facts["report"] == "page.html"
    assert facts["scores"].items() <= report.scores.items()


@pytest.mark.parametrize(
    ("path", "message"),
    [("-", "must name a file"), ("absent/page.html", "folder"), ("rows.csv", "replace an input")],
)
def test_a_bad_path_is_refused(hornbeam, rows, path, message):
    line = hornbeam.refusal("evaluate", "model", "rows.csv", "-t", "y", "--report", path)
    assert line.startswith("hornbeam: --report")
    assert message in line


def test_a_normal_model_has_a_page_and_named_predictions(hornbeam):
    mixed().to_csv("rows.csv", index=False)
    fit(mixed(), "y", loss="normal", n_estimators=3).save("model")
    assert "rmse" in hornbeam("evaluate", "model", "rows.csv", "-t", "y", "--report", "page.html")
    assert "Coverage" in Path("page.html").read_text("utf-8")
    assert hornbeam("predict", "model", "rows.csv").startswith("prediction_mean,prediction_std")
