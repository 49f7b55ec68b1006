"""What the C library says about a model, and about its caller's mistakes."""

import ctypes
import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from c_interface import library as c
from c_interface import opened
from helpers import features_of, fit, mixed

BAD_ARGUMENT, UNREADABLE_FILE = 1, 2
MODEL = fit(mixed(), "y")


def with_labels(labels):
    values = pd.Series(labels * 5, dtype=object)
    return fit({"x": values}, np.arange(len(values)) % len(labels) / 2, categorical=["x"])


def test_it_describes_the_model():
    frame = mixed().assign(
        day=pd.Timestamp("2024-01-01"), größe=pd.Timedelta("1h"), exposure=0.5, y=["né", "b"] * 300
    )
    with opened(fit(frame, "y", offset="exposure").to_bytes()) as model:
        assert c.hornbeam_column_count(model) == 6
        names = [c.hornbeam_column_name(model, i) for i in range(7)]
        assert names == [b"size", b"count", b"kind", b"flag", b"day", "größe".encode(), None]
        assert [c.hornbeam_column_kind(model, i) for i in range(7)] == [0, 0, 1, 0, 2, 3, -1]
        assert [c.hornbeam_category_count(model, i) for i in (0, 2, 9)] == [0, 12, 0]
        labels = [c.hornbeam_category_label(model, 2, code) for code in (0, 2, 12)]
        assert labels == [b"kind 0", b"kind 10", None]
        assert (c.hornbeam_output_count(model), c.hornbeam_class_count(model)) == (1, 2)
        assert [c.hornbeam_class_label(model, i) for i in range(3)] == [b"b", "né".encode(), None]
        assert c.hornbeam_decision_threshold(model) == 0.5
        assert (c.hornbeam_needs_offset(model), c.hornbeam_offset_column(model)) == (1, b"exposure")


@pytest.mark.parametrize(
    "labels",
    [
        ["", "a", "ab", "é", "木", "A", " a"],
        [-3, 0, 7, 2**53 + 1, 2**70, 0.1, 1e-7, -2.5e-300, float(np.float32(0.7)), math.inf],
        [False, True],
        [3, "three", 0.5],
    ],
    ids=["text", "numbers", "booleans", "mixed"],
)
def test_codes_are_pythons(labels):
    python = with_labels(labels)
    codes = {label: code for code, label in enumerate(python.schema[0].labels)}
    numbers = [0.0, 1.0, 3.0, 2.0**54, 2.0**70, 0.1, float(np.float32(0.1)), 0.7, 0.1 + 1e-12, 1e-7]
    with opened(python.to_bytes()) as model:
        for label in labels:
            assert c.hornbeam_category_code(model, 0, str(label).encode()) == codes[label]
        assert math.isnan(c.hornbeam_category_code(model, 0, b"unseen"))
        assert math.isnan(c.hornbeam_category_code(model, 0, None))
        for number in [*numbers, -2.5e-300, math.inf, math.nan] * (labels[0] != ""):
            expected = features_of(python, [[number]]).blocks[0][0, 0]
            np.testing.assert_equal(c.hornbeam_category_code_of_number(model, 0, number), expected)


def test_a_digit_as_text_is_not_the_number():
    with opened(with_labels([3, "3"]).to_bytes()) as model:
        assert c.hornbeam_category_code_of_number(model, 0, 3) == 0
        assert c.hornbeam_category_code(model, 0, b"3") == 1


def test_the_short_calls_predict():
    rows = np.array([[0.5, 2, 1, 1], [np.nan, 7, np.nan, 0]])
    expected = [MODEL.predict_one([0.5, 2, "kind 1", 1]), MODEL.predict_one([None, 7, None, 0])]
    with opened(MODEL.to_bytes()) as model:
        for call, dtype in ((c.hornbeam_predict, "f8"), (c.hornbeam_predict_float32, "f4")):
            given, out = rows.astype(dtype), np.zeros(2)
            assert call(model, given.ctypes.data, 2, out.ctypes.data) == 0
            assert out.tolist() == expected
            assert call(model, None, 0, None) == 0


def refusal(status):
    assert status == BAD_ARGUMENT
    return c.hornbeam_last_error().decode()


@pytest.mark.parametrize("code", [-1, 0.5, 12, 1e300, np.inf])
def test_what_is_no_code_is_refused(code):
    rows, out = np.array([[0, 0, 11, 0], [0, 0, code, 0]], float), np.zeros(2)
    with opened(MODEL.to_bytes()) as model:
        message = refusal(c.hornbeam_predict(model, rows.ctypes.data, 2, out.ctypes.data))
    assert "column 'kind' holds no category code in row 1" in message


def test_bad_arguments_are_refused():
    values, offsets = np.zeros(8), np.array([0, np.nan])
    data, handle = values.ctypes.data, ctypes.c_void_p()
    with opened(fit(mixed(), "y", offset=np.ones(600)).to_bytes()) as model:
        assert c.hornbeam_offset_column(model) is None
        assert "offset is required" in refusal(c.hornbeam_predict(model, data, 1, data))
        assert "row 1" in refusal(c.hornbeam_score(model, data, offsets.ctypes.data, 2, 0, data))
        assert "result must be" in refusal(c.hornbeam_score(model, data, data, 1, 2, data))
        assert "null" in refusal(c.hornbeam_predict(model, None, 1, data))
        assert "null" in refusal(c.hornbeam_predict(model, data, 1, None))
        assert "2^31" in refusal(c.hornbeam_predict(model, data, 2**63, data))
    assert "null" in refusal(c.hornbeam_predict(None, data, 1, data))
    assert "null" in refusal(c.hornbeam_load(None, ctypes.byref(handle)))
    assert "null" in refusal(c.hornbeam_load(b"model.hbm", None))
    assert (c.hornbeam_column_count(None), c.hornbeam_class_label(None, 0)) == (0, None)
    c.hornbeam_free(None)


def test_an_unreadable_path_is_reported_to_its_own_thread(tmp_path):
    handle = ctypes.c_void_p()
    for path, cause in ((tmp_path / "absent", "No such file"), (tmp_path, "Is a directory")):
        assert c.hornbeam_load(bytes(path), ctypes.byref(handle)) == UNREADABLE_FILE
        assert f"{path}: {cause}" in c.hornbeam_last_error().decode()
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(c.hornbeam_last_error).result() == b""
