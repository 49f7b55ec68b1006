"""What the commands that take a model write."""

import json
import os
from pathlib import Path

import lightgbm
import numpy as np
import onnxruntime
import polars as pl
import pytest

import hornbeam as hb
from cli import houses
from cli.houses import numbers, results
from helpers import fit, smooth
from hornbeam.cli import tables

SIZES = b"x\n1\n2\n3\n"
X = {"x": [1, 2, 3] * 20}


def test_classes_come_with_their_probabilities(hornbeam):
    model = fit(X, ["007", "7", "b"] * 20)
    model.save("m")
    text = hornbeam("predict", "m", "-", stdin=SIZES)
    assert list(results(text)) == [
        "prediction",
        "probability_007",
        "probability_7",
        "probability_b",
    ]
    assert results(text)["prediction"] == ["007", "7", "b"]
    assert numbers(text, "probability_7") == model.predict(X)[:3, 1].tolist()
    margins = hornbeam("predict", "m", "-", "--margin", stdin=SIZES)
    assert numbers(margins, "margin_b") == model.predict_margin(X)[:3, 2].tolist()


def test_rows_with_no_usable_value_are_scored_and_counted(hornbeam):
    model = fit({"a": X["x"], "b": X["x"], "c": X["x"]}, [0.5, 1.5, 4.5] * 20)
    model.save("m")
    Path("rows.csv").write_text("id,a,b,c\nA,1,2,3\nB,-9,-9,\nC,1,,\nD,-9,-9,-9\n")
    outcome = hornbeam.attempt("predict", "m", "rows.csv", "--missing", "-9")
    assert numbers(outcome.out, "prediction")[1::2] == [model.predict_one([None] * 3)] * 2
    assert "the first at line 3 (rows: 2)" in outcome.err


@pytest.mark.parametrize(("text", "warnings"), [("-7,-8", 1), ("7,8,9", 1), ("-9,5", 0), ("-9", 0)])
def test_a_list_of_missing_codes_draws_a_warning(hornbeam, text, warnings):
    fit(X, [0.5, 1.5, 4.5] * 20).save("m")
    outcome = hornbeam.attempt("predict", "m", "-", f"--missing={text}", stdin=SIZES)
    assert (outcome.status, outcome.err.count("repeat the flag")) == (0, warnings)


def test_two_classes_as_json(hornbeam):
    model = fit(X, [False, True, True] * 20)
    model.save("m")
    lines = hornbeam("predict", "m", "-", "--json", stdin=SIZES).splitlines()
    assert list(map(json.loads, lines)) == [
        {"prediction": chance > 0.5, "probability_true": chance} for chance in model.predict(X)[:3]
    ]


def test_offsets_and_intervals(hornbeam):
    rows = X | {"shift": np.linspace(0, 1, 60), "y": np.arange(60.0)}
    model = fit(rows, "y", offset="shift").calibrate(rows, "y")
    model.save("m")
    pl.DataFrame(rows).write_csv("data.csv")
    text = hornbeam("predict", "m", "data.csv", "--interval", 0.8)
    assert numbers(text) == model.predict(rows).tolist()
    assert numbers(text, "upper") == model.predict_interval(rows, 0.8)[:, 1].tolist()
    assert "no column 'shift'" in hornbeam.refusal("predict", "m", "-", stdin=SIZES)


def test_a_model_without_names_reads_by_position(hornbeam):
    features, y = smooth(30, 3)
    model = fit(features, y)
    model.save("m")
    expected, bare = model.predict(features).tolist(), houses.delimited(features.tolist())
    assert "--header-line 0" in hornbeam.refusal("predict", "m", "-", stdin=bare)
    assert numbers(hornbeam("predict", "m", "-", "--header-line", 0, stdin=bare)) == expected
    named = houses.delimited([["id", "a", "b", "c"], *(["k", *row] for row in features.tolist())])
    assert "--keep" in hornbeam.refusal("predict", "m", "-", stdin=named)
    assert numbers(hornbeam("predict", "m", "-", "--keep", "id", stdin=named)) == expected


@pytest.mark.parametrize("name", ["a.csv", "a.TSV", "a.csv.gz", "a.jsonl", "a.parquet"])
def test_the_name_chooses_the_form_of_the_output(name, hornbeam, monkeypatch):
    monkeypatch.setattr(tables, "BATCH_BYTES", 300)
    monkeypatch.setattr(tables, "HEAD_CELLS", 300)
    houses.model().save("m")
    assert not hornbeam("predict", "m", "-", "--keep", "id", "-o", name, stdin=houses.delimited())
    if name.endswith(("jsonl", "parquet")):
        written = (pl.read_ndjson if "jsonl" in name else pl.read_parquet)(name)
    else:
        separator = "\t" if "TSV" in name else ","
        written = pl.read_csv(name, separator=separator, schema_overrides={"id": pl.String})
    assert written.equals(
        houses.table().select("id", prediction=houses.model().predict(houses.table()))
    )
    assert sorted(os.listdir()) == [name, "m"]


def test_a_file_without_rows_gives_a_header(hornbeam):
    houses.model().save("m")
    header = houses.delimited(houses.rows()[:1])
    assert hornbeam("predict", "m", "-", "--keep", "id", stdin=header) == "id,prediction\n"


def test_text_cannot_become_a_formula(hornbeam):
    fit(X, ["=A1", "=A1", "@b"] * 20).save("m")
    formulas, others = (
        ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1"],
        ["-5", "-1,5", "+1e-3", "a=b"],
    )
    content = houses.delimited([["=id", "x"], *([text, 1] for text in formulas + others)])
    command = ("predict", "m", "-", "--keep", "=id", "--margin")
    safe = results(hornbeam(*command, stdin=content))
    assert safe["'=id"] == [f"'{text}" for text in formulas] + others
    assert all(float(margin) < 0 for margin in safe["margin"])
    assert results(hornbeam(*command, "--raw-text", stdin=content))["=id"] == formulas + others
    assert set(results(hornbeam(*command[:3], stdin=content))["prediction"]) == {"'=A1"}


def test_categories_from_parquet_cannot_either(hornbeam):
    fit(X, [1.5] * 60).save("m")
    frame = pl.DataFrame({"x": [1], "a": ["=1"], "b": ["=2"]})
    content = houses.parquet(frame.cast({"a": pl.Categorical, "b": pl.Enum(["=2"])}))
    text = hornbeam("predict", "m", "-", "--keep", "a,b", stdin=content)
    assert text == "a,b,prediction\n'=1,'=2,1.5\n"


def test_a_late_mistake_leaves_the_old_output(hornbeam, monkeypatch):
    monkeypatch.setattr(tables, "BATCH_BYTES", 20)
    monkeypatch.setattr(tables, "HEAD_CELLS", 20)
    fit(X, [1.5] * 60).save("m")
    Path("out.csv").write_text("old")
    content = b"x\n" + b"1\n" * 100 + b"many\n"
    assert "line 102" in hornbeam.refusal("predict", "m", "-", "-o", "out.csv", stdin=content)
    assert Path("out.csv").read_text() == "old"
    assert sorted(os.listdir()) == ["m", "out.csv"]


@pytest.mark.parametrize("target", ["price", "zip code"])
def test_explanations_add_up_to_the_margin(target, hornbeam):
    model = fit(houses.table().drop("id"), target)
    model.save("m")
    text = hornbeam("explain", "m", "-", "--keep", "id", stdin=houses.delimited())
    suffix = "_123" if model.classes else ""
    names = [f"base_value{suffix}", *(f"shap_{name}{suffix}" for name in model.columns)]
    parts = np.array([numbers(text, name) for name in names])
    margins, values = model.predict_margin(houses.table()), model.explain(houses.table()).values
    assert parts.sum(axis=0) == pytest.approx(margins[:, -1] if model.classes else margins)
    assert parts[1:].T.tolist() == (values[..., -1] if model.classes else values).tolist()


def test_inspect(hornbeam):
    model = houses.model()
    facts = json.loads(hornbeam("inspect", "-", "--json", stdin=model.to_bytes()))
    assert (facts["trees"], facts["params"]["learning_rate"]) == (8, 0.5)
    assert [column["name"] for column in facts["columns"]] == model.columns
    text = hornbeam("inspect", "-", stdin=model.to_bytes())
    assert f"{houses.table()['sold'].min()} to {houses.table()['sold'].max()}" in text
    assert "damaged" in hornbeam.refusal("inspect", "-", stdin=model.to_bytes()[:-9])


def test_labels_cannot_steer_the_terminal(hornbeam):
    model = fit({"a\nb": ["\x1b[2J", "c"]}, [0.5, 1.5])
    text = hornbeam("inspect", "-", stdin=model.to_bytes())
    assert "a\\nb  category  2 labels: \\x1b[2J, c" in text


def test_a_peers_file_is_scored_and_converted(hornbeam):
    features, y = smooth(200, 3)
    data = lightgbm.Dataset(features, y, feature_name=["the_size", "b", "c"])
    booster = lightgbm.train({"verbose": -1, "num_threads": 1}, data, 5)
    booster.save_model("peer.txt")
    content = houses.delimited([["The size", "b", "c"], *features.tolist()])
    expected = booster.predict(features)
    assert numbers(hornbeam("predict", "peer.txt", "-", stdin=content)) == pytest.approx(expected)
    hornbeam("convert", "peer.txt", "-o", "m.hbm", "--rounds", 3)
    assert hb.load("m.hbm").predict(features) == pytest.approx(booster.predict(features, 0, 3))
    hornbeam("convert", "peer.txt", "-o", "m.onnx")
    session = onnxruntime.InferenceSession("m.onnx")
    inputs = {each.name: features[:, [n]] for n, each in enumerate(session.get_inputs())}
    assert session.run(None, inputs)[0].ravel() == pytest.approx(expected)
