"""The game that SHAP values divide, worked out for every coalition."""

import itertools

import numpy as np

from helpers import forest_arrays
from hornbeam import _core


def paths_of_leaves(arrays, first_split, first_leaf, splits):
    """For each leaf, its steps: the split, whether it goes left, and the child's share."""

    def cover(node):
        name, first = ("leaf_cover", first_leaf) if node < 0 else ("split_cover", first_split)
        return arrays[name][first + max(node, ~node)]

    def below(node):
        if node < 0:
            return {~node: []}
        split = first_split + node
        children = [int(arrays[f"split_{side}"][split]) for side in ("left", "right")]
        total, paths = sum(map(cover, children)), {}
        for child in children:
            share = cover(child) / total if total else 0.5
            step = (split, child == children[0], share)
            paths |= {leaf: [step, *path] for leaf, path in below(child).items()}
        return paths

    return below(0 if splits else ~0)


def goes_left(model, features):
    """`(rows, splits)`, by scoring each split alone as a stump."""
    arrays = forest_arrays(model)
    count = len(arrays["split_feature"])
    ones = np.ones(count, np.uint32)
    stumps = {name: values for name, values in arrays.items() if not name.startswith("leaf")} | {
        "forest_shape": np.uint32([features.shape[1], 1, 1]),
        "tree_splits": ones,
        "tree_output": 0 * ones,
        "tree_round": 0 * ones,
        "split_left": np.full(count, ~0, np.int32),
        "split_right": np.full(count, ~1, np.int32),
        "leaf_value": np.zeros(2 * count),
    }
    return _core.Scorer(_core.Forest(stumps)).find_leaves(features, 1) == 0


def expected_margins(model, lefts, is_known):
    """A known feature follows the row, and any other follows the training weight."""
    arrays = forest_arrays(model)
    width, margins = arrays["forest_shape"][1], np.tile(arrays["initial_margins"], (len(lefts), 1))
    first = 0
    for tree, splits in enumerate(arrays["tree_splits"].tolist()):
        output = arrays["tree_output"][tree]
        for leaf, path in paths_of_leaves(arrays, first, first + tree, splits).items():
            reach = np.ones(len(lefts))
            for split, is_left, share in path:
                follows = is_known[arrays["split_feature"][split]]
                reach *= (lefts[:, split] == is_left) if follows else share
            values = arrays["leaf_value"].reshape(-1, width)[first + tree + leaf]
            margins[:, output : output + width] += reach[:, None] * values
        first += splits
    return margins


def worth_of_coalitions(model, data):
    """The players, each as its columns, and the expected margins for each set that is known."""
    schema = model._spec.schema
    looked_up = _core.derive_features(schema.transforms, data).T
    lefts, sources = goes_left(model, np.c_[data, looked_up]), schema.feature_sources()
    players = sorted(set(sources))
    worth = {
        frozenset(known): expected_margins(model, lefts, [each in known for each in sources])
        for size in range(len(players) + 1)
        for known in itertools.combinations(players, size)
    }
    return players, worth
