"""Random forests of any shape, and rows that sit on their thresholds."""

import numpy as np

from hornbeam import _core

MISSING_LEFT, CATEGORICAL, ZERO_IS_MISSING, FLOAT32_CODES = 1, 2, 4, 8
AWKWARD = [0.0, -0.0, np.inf, -np.inf, 1e-36, -1e-36, 5e-324, 1e300, -1e300, -0.5, 2.0**31, 7.0]


def _children(rng, splits):
    """Each split replaces a random leaf."""
    children = np.zeros((splits, 2), np.int32)
    open_places = [(0, 0), (0, 1)] if splits else []
    for split in range(1, splits):
        index = -1 if rng.random() < 0.3 else rng.integers(len(open_places))
        children[open_places.pop(index)] = split
        open_places += [(split, 0), (split, 1)]
    for leaf, place in zip(rng.permutation(len(open_places)), open_places, strict=True):
        children[place] = ~leaf
    return children


def make_thresholds(rng, count):
    spread = rng.choice([0.1, 5.0])
    values = rng.choice([-1, 1], count) * rng.lognormal(0, spread, count)
    return np.r_[values, rng.choice(AWKWARD, rng.integers(3))]


def _on_grids(rng, counts):
    """Each tree's values on a grid of its own. Grids that lie far apart make sums that round."""
    steps = rng.choice([-32767, 32767, *rng.integers(-32767, 32768, 99)], counts.sum())
    exponents = rng.integers(0, rng.choice([1, 4, 30, 60]), len(counts)) - 20
    return np.ldexp(steps.astype(np.float64), np.repeat(exponents, counts))


def make_arrays(rng, *, trees, leaves, features, thresholds, outputs=1, plain=False, grid=False):
    splits = rng.integers(0, leaves, trees)
    splits[:1] = leaves - 1
    total, all_leaves = splits.sum(), splits.sum() + trees
    width = 1 if plain else rng.choice([1, rng.integers(1, outputs + 1)])
    flags = rng.integers(0, 2 if plain else 16, total)
    words = np.where(flags & CATEGORICAL, rng.integers(0, 4, total), 0)
    children = np.vstack([np.zeros((0, 2), np.int32), *(_children(rng, n) for n in splits)])
    values = rng.standard_normal(all_leaves * width) * 10.0 ** rng.integers(-3, 4)
    values, initial = (
        values.astype(rng.choice([np.float32, np.float64])),
        rng.standard_normal(outputs),
    )
    if grid:
        values, initial = _on_grids(rng, (splits + 1) * width), rng.integers(-99, 99, outputs) / 8
    return {
        "forest_shape": np.uint32([features, width, trees]),
        "initial_margins": initial,
        "missing_value": np.array([np.nan if plain else rng.choice([np.nan, 7.0])]),
        "tree_splits": np.uint32(splits),
        "tree_output": np.uint32(rng.integers(0, outputs - width + 1, trees)),
        "tree_round": np.arange(trees, dtype=np.uint32),
        "split_feature": np.uint32(rng.integers(0, features, total)),
        "split_threshold": rng.choice(thresholds, total),
        "split_left": children[:, 0].copy(),
        "split_right": children[:, 1].copy(),
        "split_flags": np.uint8(flags),
        "split_set_words": np.uint32(words),
        "split_gain": np.zeros(total),
        "split_cover": np.ones(total),
        "set_words": np.uint32(rng.integers(0, 2**32, words.sum())),
        "leaf_value": values.astype(np.float64),
        "leaf_cover": np.ones(all_leaves),
        "leaf_id": np.uint32(np.concatenate([[], *(np.arange(n + 1) for n in splits)])),
    }


def make_forest(rng, **shape):
    return _core.Forest(make_arrays(rng, **shape))


def make_rows(rng, rows, features, thresholds, missing_share):
    near = [thresholds, np.nextafter(thresholds, np.inf), np.nextafter(thresholds, -np.inf)]
    pools = [np.concatenate(near), np.arange(-2, 110, 0.5), AWKWARD]
    choices = [rng.choice(pool, (rows, features)) for pool in pools]
    X = np.choose(rng.choice(3, (rows, features), p=[0.6, 0.35, 0.05]), choices)
    X[rng.random(X.shape) < missing_share] = np.nan
    return X
