"""Small tables and short cuts that many tests share."""

import numpy as np
import pandas as pd

import hornbeam as hb


def fit(X, y, **params):
    """A quick fit of the textbook algorithm."""
    return hb.train(X, y, **{"preset": "plain", "n_estimators": 20, "learning_rate": 0.3, **params})


def groups(values):
    """One column with three values, 100 rows each, whose targets are 0, 10 and 20."""
    return pd.DataFrame({"x": [value for value in values for _ in range(100)]}), GROUP_TARGETS


GROUP_TARGETS = np.repeat([0.0, 10.0, 20.0], 100)


def step(rows=400, seed=0):
    """The target is b, plus 10 where a > 0.5."""
    X = pd.DataFrame(np.random.default_rng(seed).random((rows, 2)), columns=["a", "b"])
    return X, (X["b"] + 10 * (X["a"] > 0.5)).to_numpy()


def smooth(rows=500, columns=5, seed=0):
    """Features that float32 holds exactly, as the peers need, and a noisy non-linear target."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((rows, columns), dtype=np.float32).astype(np.float64)
    return X, np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2] + 0.5 * rng.standard_normal(rows)


def mixed(rows=600, seed=0):
    """Numbers and text, each with gaps, and the target in the column y."""
    rng = np.random.default_rng(seed)
    size, code = rng.standard_normal(rows), rng.integers(0, 12, rows)
    y = size + code % 3 + 0.3 * rng.standard_normal(rows)
    return pd.DataFrame(
        {
            "size": np.where(rng.random(rows) < 0.1, np.nan, size),
            "count": rng.integers(0, 9, rows),
            "kind": [None if rng.random() < 0.1 else f"kind {each}" for each in code],
            "flag": rng.random(rows) < 0.5,
            "y": y,
        }
    )


def r_squared(y, prediction):
    return 1 - np.mean((y - prediction) ** 2) / np.var(y)


def forest_arrays(model):
    return model._spec.forest.arrays()


def with_plain_trees(model):
    """A file's arrays, with its trees as version 1 has them, and the optional names."""
    arrays, optional = hb._core.unpack(model.to_bytes())
    others = {k: v for k, v in arrays.items() if not k.startswith(("packed_", "test_"))}
    return others | forest_arrays(model), optional


def paths(model):
    """The set of features on the way to each split."""
    arrays = forest_arrays(model)
    starts = np.cumsum(arrays["tree_splits"]) - arrays["tree_splits"]
    found = [set() for _ in arrays["split_feature"]]
    for split, start in enumerate(np.repeat(starts, arrays["tree_splits"]).tolist()):
        found[split].add(int(arrays["split_feature"][split]))
        for child in (arrays["split_left"][split], arrays["split_right"][split]):
            if child >= 0:
                found[start + child] |= found[split]
    return found


def features_of(model, X):
    """The columns of X as the model's trees get them."""
    encoder = model._predictor.encoder
    return encoder.encode(encoder.open(X))
