"""Data, awkward rows and comparisons for the tests of imported models."""

import numpy as np
import pandas as pd

import hornbeam as hb
from helpers import forest_arrays

FLOAT32, FLOAT64 = 1e-5, 1e-12
ROWS = 300
TINY = float(np.float32(1e-35))
ODD_CODES = [-1, -0.5, -1e-60, -0.0, 0.5, 1.9, 2 - 1e-12, 31, 32, 63, 64, 500, 2**24, 2**31, 1e20]

_random = np.random.default_rng(0)
COMPLETE = _random.normal(size=(ROWS, 4)) * [1, 1e-3, 1e4, 1]
COMPLETE[:, 3] = np.round(COMPLETE[:, 3])
SIGNAL = COMPLETE @ [1, 700, 5e-5, 0.6] + _random.normal(size=ROWS) / 4
# The last two columns stay complete, so that NaN is also met where training saw none.
GAPPY = np.where(_random.random((ROWS, 4)) < [0.15, 0.15, 0, 0], np.nan, COMPLETE)
TARGETS = {
    "real": SIGNAL,
    "positive": np.exp(SIGNAL / 3),
    "share": 1 / (1 + np.exp(-SIGNAL)),
    "binary": (SIGNAL > 0.3).astype(int),
    "classes": np.digitize(SIGNAL, [-0.7, 0.7]),
    "reals": np.column_stack([SIGNAL, COMPLETE[:, 3] + 5]),
    "binaries": np.column_stack([SIGNAL > 0, COMPLETE[:, 3] > 0]).astype(int),
}
WORDS = np.array(["low", "mid", "high"])[TARGETS["classes"]]

CODED = np.column_stack([COMPLETE[:, 0], _random.integers(0, 70, ROWS), np.arange(ROWS) % 3])
CODED_TARGET = CODED[:, 0] + 3 * np.sin(CODED[:, 1]) + 2 * (CODED[:, 2] == 0)
CODED[::17, 1] = np.nan

FRAME = pd.DataFrame(
    {
        "trunk width": COMPLETE[:, 0],
        "tree": pd.Categorical(_random.choice(["oak", "ash", "elm"], ROWS), ["oak", "ash", "elm"]),
        "height": GAPPY[:, 1],
        "plot": pd.Categorical(_random.choice([30, 10, 20, 5], ROWS)),
    }
)
FRAME_TARGET = (
    FRAME["trunk width"] + 3 * (FRAME["tree"] == "ash") - 2 * FRAME["plot"].isin([5, 20])
).to_numpy()


def recoded_frame(*, unseen, gaps):
    """The frame with its categories in another order, and perhaps other values among them."""
    frame = FRAME.copy()
    for name, stranger in [("tree", "fir"), ("plot", 15)]:
        labels = list(frame[name].cat.categories)[::-1] + [stranger] * unseen
        frame[name] = frame[name].cat.set_categories(labels)
        if unseen:
            frame.loc[::7, name] = stranger
        if gaps:
            frame.loc[::11, name] = np.nan
    return frame


def awkward_rows(model, rows, *, nan=True, infinite=True):
    """The rows, and copies with values at and around every threshold, and at the extremes."""
    arrays = forest_arrays(model)
    special = [0.0, -0.0, TINY, -TINY, 1e-36, -1e-36, 1e-46, 3e38, -3e38]
    special += [np.nan] * nan + [np.inf, -np.inf, 1e300, -1e300] * infinite
    blocks, random = [rows], np.random.default_rng(1)
    for column in range(rows.shape[1]):
        thresholds = np.unique(arrays["split_threshold"][arrays["split_feature"] == column])
        values = np.concatenate([neighbours(thresholds[np.abs(thresholds) < 3e38]), special])
        block = rows[random.integers(len(rows), size=8 * len(values))]
        block[:, column] = np.repeat(values, 8)
        blocks.append(block)
    return np.concatenate(blocks)


def neighbours(values):
    """The values and their float32 roundings, each with what lies next to it in both types."""
    single = values.astype(np.float32)
    singles = [single, *(np.nextafter(single, np.float32(end)) for end in (-np.inf, np.inf))]
    centres = np.concatenate([values, *singles])
    return np.concatenate([centres, np.nextafter(centres, -np.inf), np.nextafter(centres, np.inf)])


def odd_code_rows():
    rows = CODED[: 10 * len(ODD_CODES)]
    blocks = [CODED, rows.copy(), rows.copy()]
    blocks[1][:, 1] = blocks[2][:, 2] = np.repeat(ODD_CODES, 10)
    return np.concatenate(blocks)


def assert_close(actual, expected, tolerance):
    assert np.shape(actual) == np.shape(expected)
    np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)


def assert_matches(model, rows, predictions, leaves, tolerance):
    """The model agrees with its source, and so do its single rows and its saved copy."""
    if leaves is not None:
        np.testing.assert_array_equal(model.predict_leaves(rows), leaves.reshape(len(rows), -1))
    ours = model.predict(rows)
    assert_close(ours, predictions, tolerance)
    copy = hb.load(model.to_bytes())
    assert copy.to_bytes() == model.to_bytes()
    np.testing.assert_array_equal(copy.predict(rows), ours)
    step = len(rows) // 40 + 1
    singles = rows[::step].to_dict("records") if isinstance(rows, pd.DataFrame) else rows[::step]
    np.testing.assert_array_equal([model.predict_one(row) for row in singles], ours[::step])


def assert_covers_add_up(model, total):
    arrays = forest_arrays(model)
    splits = arrays["tree_splits"][0]
    np.testing.assert_allclose(arrays["split_cover"][0], total, rtol=1e-6)
    np.testing.assert_allclose(arrays["leaf_cover"][: splits + 1].sum(), total, rtol=1e-6)


def root_gain(model):
    return forest_arrays(model)["split_gain"][0]


def squared_error_gain(stump, rows, target):
    """Half the fall in the sum of squares, which is what hornbeam calls a gain."""
    leaves = stump.predict_leaves(rows)[:, 0]
    within = sum(target[leaves == leaf].var() * np.sum(leaves == leaf) for leaf in set(leaves))
    return (target.var() * len(target) - within) / 2
