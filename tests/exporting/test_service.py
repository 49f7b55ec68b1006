"""The example service, under real gunicorn on loopback."""

import hashlib
import json
import runpy
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from helpers import fit, mixed

ROOT = Path(__file__).parents[2]
harness = SimpleNamespace(**runpy.run_path(str(ROOT / "benchmarks" / "service.py")))

ROW = {"city": "Oslo", "km": 12.5, "start": "2024-03-01T08:30:00+01:00", "wait": 90, "base": 0.5}


def ask(port, content):
    body = content if isinstance(content, bytes) else json.dumps(content).encode()
    return harness.post(port, body)


@pytest.fixture(scope="module")
def trips():
    rng = np.random.default_rng(0)
    km, hours, wait, base = rng.integers(0, 100, (4, 300))
    city = rng.choice(["Oslo", "Rome"], 300)
    start = pd.Timestamp("2024-02-28", tz="UTC") + pd.to_timedelta(hours, unit="h")
    frame = pd.DataFrame({"city": city, "km": km, "start": start, "base": base / 100})
    frame["wait"] = pd.to_timedelta(wait, unit="s")
    return frame, fit(frame, km + hours + wait + 30 * (city == "Oslo"), offset="base")


@pytest.fixture(scope="module")
def port(trips, tmp_path_factory):
    path = tmp_path_factory.mktemp("service") / "model.hbm"
    trips[1].save(path)
    with harness.serve(path) as number:
        yield number


def test_rows_get_the_models_predictions(port, trips):
    frame, model = trips
    frame = frame.assign(km=frame["km"].mask(frame.index % 7 == 0))
    frame = frame.assign(start=frame["start"].mask(frame.index % 5 == 0))
    sent = frame.assign(wait=frame["wait"].dt.total_seconds())
    rows = json.loads(sent.to_json(orient="records", date_format="iso"))
    expected = model.predict(frame).tolist()
    assert ask(port, rows).content["predictions"] == expected
    assert ask(port, rows[1]).content["predictions"] == expected[1:2]
    rows = json.loads(frame.to_json(orient="records", date_format="iso"))
    assert ask(port, rows).content["predictions"] == expected


def test_the_lists_of_time_columns_are_still_taken(trips, tmp_path):
    trips[1].save(tmp_path / "model.hbm")
    create_app = runpy.run_path(str(ROOT / "examples" / "service.py"))["create_app"]
    app = create_app(tmp_path / "model.hbm", dates=["start"], durations=["wait"])
    answer = app.test_client().post("/predict", json=ROW).json
    assert answer["predictions"] == [trips[1].predict_one(ROW | {"wait": "PT1M30S"})]


@pytest.mark.parametrize(
    ("row", "column"),
    [
        (ROW | {"km": "far"}, "km"),
        (ROW | {"km": [1, 2]}, "km"),
        (ROW | {"city": 3}, "city"),
        (ROW | {"city": {"name": "Oslo"}}, "city"),
        (ROW | {"start": "yesterday"}, "start"),
        (ROW | {"start": 5}, "start"),
        (ROW | {"wait": "long"}, "wait"),
        (ROW | {"wait": 1e300}, "wait"),
        *(({key: ROW[key] for key in ROW if key != absent}, absent) for absent in ("km", "base")),
    ],
)
def test_a_bad_row_gets_a_400_that_names_its_column(row, column, port):
    status, content, _ = ask(port, [ROW, row])
    assert status == 400
    assert content["error"].startswith("row 1: ")
    assert repr(column) in content["error"]


@pytest.mark.parametrize("value", ["high", None])
def test_a_bad_offset_gets_a_400(value, port):
    status, content, _ = ask(port, ROW | {"base": value})
    assert status == 400
    assert "offset" in content["error"]


@pytest.mark.parametrize(
    "body",
    [b"", b'{"km": ', b"\xff", b"7", b"[[1, 2]]", b"[" * 50_000],
    ids=["empty", "cut short", "not text", "a number", "no names", "too deep"],
)
def test_a_body_that_is_not_rows_gets_a_400(body, port):
    status, content, _ = ask(port, body)
    assert status == 400
    assert content["error"].startswith("the body ")


def next_answers(answers, count=60):
    start, deadline = len(answers), time.monotonic() + 30
    while len(answers) < start + count:
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return answers[start : start + count]


def test_no_request_fails_while_the_model_is_replaced(tmp_path):
    path, frame = tmp_path / "model.hbm", mixed(20, seed=9)
    body = frame.to_json(orient="records", double_precision=15).encode()
    models = [fit(mixed(seed=seed), "y") for seed in range(5)]
    right = [
        {
            "model": hashlib.sha256(model.to_bytes()).hexdigest()[:12],
            "predictions": model.predict(json.loads(body)).tolist(),
        }
        for model in models
    ]
    assert len({tuple(each["predictions"]) for each in right}) == len(models)

    def assert_serves(number):
        late = [each.content for each in next_answers(answers) if each.content != right[number]]
        assert len(late) <= harness.CLIENTS  # each client may have had one request under way

    models[0].save(path)
    with harness.serve(path) as port, harness.load(port, body) as answers:
        for number in (1, 2, 0, 3):
            models[number].save(path)
            assert_serves(number)
        whole = models[4].to_bytes()
        flipped = whole[:99] + bytes([whole[99] ^ 1]) + whole[100:]
        for damaged in (b"", b"not a model", flipped, whole[: len(whole) // 2]):
            path.write_bytes(damaged)
            assert_serves(3)
        with path.open("ab") as file:
            file.write(whole[len(whole) // 2 :])
        assert_serves(4)
        path.unlink()
        assert_serves(4)
    assert {each.status for each in answers} == {200}
    assert all(each.content in right for each in answers)
