"""Writes a model's trees as a LightGBM text model, which reads `model.features(X)`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

import numpy as np

from hornbeam._types import Array, Floats
from hornbeam.spec.forest import (
    CATEGORICAL,
    LIGHTGBM_ZERO,
    MISSING_LEFT,
    ZERO_IS_MISSING,
    ForestView,
    bitset_of,
)
from hornbeam.spec.model_spec import ModelSpec

# The bits of LightGBM's `decision_type`.
_BY_SET, _DEFAULT_LEFT, _ZERO_MISSING, _NAN_MISSING = 1, 2, 4, 8
_ONE_OUTPUT = {
    "identity": "regression",
    "sort": "regression",
    "exp": "poisson",
    "softplus": "cross_entropy_lambda",
    "signed_square": "regression sqrt",
}
# LightGBM counts rows in 32 bits.
_MOST_ROWS = 2**30

_Fields = dict[str, Any]


def _refusal(cause: str) -> ValueError:
    return ValueError(f"cannot export to LightGBM: {cause}")


def export(spec: ModelSpec, feature_names: Sequence[str]) -> bytes:
    """Makes the contents of the file."""
    forest, objective = _with_calibration(spec), _objective(spec)
    _require_plain(spec, forest, feature_names)
    outputs = spec.forest.output_count
    header = {"version": "v4", "num_class": outputs, "num_tree_per_iteration": outputs}
    header |= {"label_index": 0, "max_feature_idx": forest.feature_count - 1}
    header |= {"objective": objective} if objective else {}
    if spec.decision_threshold != 0.5:  # LightGBM gives no labels, and passes over this line
        header["decision_threshold"] = spec.decision_threshold
    header |= {
        "feature_names": _names(spec, feature_names),
        "feature_infos": ["none"] * forest.feature_count,
    }
    trees = [
        _lines({"Tree": number} | tree)
        for number, tree in enumerate(_trees(spec, forest, feature_names))
    ]
    name = objective.partition(" ")[0] or "custom"
    parameters = f"parameters:\n[boosting: gbdt]\n[objective: {name}]\n[num_class: {outputs}]"
    footer = f"end of trees\n\n{parameters}\n\nend of parameters\n\npandas_categorical:null\n"
    return "\n\n".join([f"tree\n{_lines(header)}", *trees, footer]).encode(errors="replace")


def _with_calibration(spec: ModelSpec) -> ForestView:
    """Moves the link's slope and shifts, for which the format has no place, into the trees."""
    forest, link = ForestView.of(spec.forest), spec.link
    if not link.is_calibrated:
        return forest
    margins = forest.initial_margins * link.slope + np.divide(link.shifts, link.scale)
    return replace(forest, initial_margins=margins, leaf_value=forest.leaf_value * link.slope)


def _lines(fields: _Fields) -> str:
    return "\n".join(
        f"{key}={' '.join(map(str, np.ravel(each).tolist()))}" for key, each in fields.items()
    )


def _objective(spec: ModelSpec) -> str:
    """Names the objective that has the model's link; none gives raw scores for several outputs."""
    link, scale, outputs = spec.link.name, spec.link.scale, spec.forest.output_count
    if link == "sigmoid" and outputs > 1:
        return f"multiclassova num_class:{outputs} sigmoid:{scale!r}"
    if link == "sigmoid":
        return (
            "cross_entropy" if spec.classes is None and scale == 1 else f"binary sigmoid:{scale!r}"
        )
    if scale == 1 and outputs == 1 and link in _ONE_OUTPUT:
        return _ONE_OUTPUT[link]
    if scale == 1 and outputs > 1 and link in ("softmax", "identity"):
        return f"multiclass num_class:{outputs}" if link == "softmax" else ""
    why = ", by which quantiles are kept from crossing" * (link == "sort")
    raise _refusal(f"it has no objective for the link {link!r}{why}, with {outputs:,} outputs")


def _require_plain(spec: ModelSpec, forest: ForestView, names: Sequence[str]) -> None:
    if spec.schema.offset:
        raise _refusal("the model needs an offset, which LightGBM's predict cannot take")
    if not np.isnan(forest.missing_value):
        raise _refusal(f"the model takes {forest.missing_value:g} as missing, and it only NaN or 0")
    # Thresholds of up to 2^-149 are how a model in float32 says "below 0" or "at most 0".
    sizes = np.abs(forest.split_threshold)
    if len(tiny := forest.split_feature[(sizes > 2.0**-149) & (sizes < LIGHTGBM_ZERO)]):
        raise _refusal(f"{names[tiny[0]]!r} has thresholds under 1e-35, which it takes as 0")


def _names(spec: ModelSpec, names: Sequence[str]) -> list[str]:
    """Writes names without what would end one, in the file or in LightGBM's JSON."""
    numbered, written = len(spec.schema.columns) * spec.schema.by_position, {}
    for position, name in enumerate(names):
        name = (
            f"Column_{position}"
            if position < numbered
            else re.sub(r'[\s\x00-\x1f",:\[\]{}\\]', "_", name)
        )
        while not name or name in written:
            name += "_"
        written[name] = position
    return list(written)


def _trees(spec: ModelSpec, forest: ForestView, names: Sequence[str]) -> Iterator[_Fields]:
    """Yields a tree for each output in turn. The first of each has its initial margin."""
    margins = forest.initial_margins.tolist()
    by_output: list[list[_Fields]] = [[] for _ in margins]
    for tree, (first_output, first_leaf) in enumerate(
        zip(forest.tree_output.tolist(), forest.first_leaves.tolist(), strict=True)
    ):
        leaves = slice(first_leaf, first_leaf + int(forest.tree_splits[tree]) + 1)
        shape = _shape(spec, forest, tree, names)
        counts = _row_counts(forest.leaf_cover[leaves])
        for output, values in enumerate(forest.leaf_value[leaves].T, first_output):
            start = 0.0 if by_output[output] else margins[output]
            by_output[output].append(shape | _values(shape, start + values, counts))
    for trees, margin in zip(by_output, margins, strict=True):
        trees += [] if trees else [_constant(margin)]
    for turn in zip_longest(*by_output, fillvalue=_constant(0.0)):
        yield from turn


def _constant(value: float) -> _Fields:
    names = "split_feature split_gain threshold decision_type left_child right_child"
    shape = {"num_leaves": 1, "num_cat": 0} | {name: np.empty(0, int) for name in names.split()}
    return shape | _values(shape, np.array([value]), np.ones(1, np.int64))


def _shape(spec: ModelSpec, forest: ForestView, tree: int, names: Sequence[str]) -> _Fields:
    first = int(forest.first_splits[tree])
    own = slice(first, first + int(forest.tree_splits[tree]))
    flags, by_set = forest.split_flags[own], forest.split_flags[own] & CATEGORICAL != 0
    missing_left = flags & MISSING_LEFT != 0
    # A missing value always fails LightGBM's test of a set, so some tests are turned round.
    is_turned, left, right = by_set & missing_left, forest.split_left[own], forest.split_right[own]
    sets = [_set_words(spec, forest, first + at, names) for at in np.flatnonzero(by_set).tolist()]
    numeric = missing_left * _DEFAULT_LEFT + np.where(
        flags & ZERO_IS_MISSING, _ZERO_MISSING, _NAN_MISSING
    )
    fields = {
        "num_leaves": len(flags) + 1,
        "num_cat": len(sets),
        "split_feature": forest.split_feature[own],
        "split_gain": np.clip(forest.split_gain[own], -1e38, 1e38) * 2,
        "threshold": np.where(by_set, np.cumsum(by_set) - 1, forest.split_threshold[own]),
        "decision_type": np.where(by_set, _BY_SET | _NAN_MISSING, numeric),
        "left_child": np.where(is_turned, right, left),
        "right_child": np.where(is_turned, left, right),
    }
    if not sets:
        return fields
    return fields | {
        "cat_boundaries": np.cumsum([0, *map(len, sets)]),
        "cat_threshold": np.concatenate(sets),
    }


def _set_words(spec: ModelSpec, forest: ForestView, split: int, names: Sequence[str]) -> Array:
    test, columns = forest.split_test(split), spec.schema.columns
    is_turned, count = bool(test.flags & MISSING_LEFT), int(test.codes.max(initial=0)) + 1
    if is_turned:
        if test.feature >= len(columns) or not columns[test.feature].labels:
            raise _refusal(
                f"{names[test.feature]!r} has sets but no labels; import it with categories="
            )
        count = len(columns[test.feature].labels) + 1  # unseen labels may have the next code
    return bitset_of(forest.set_mask(split, count) != is_turned)


def _row_counts(covers: Floats) -> Array:
    """Makes whole counts in the leaves' proportions, none 0, as LightGBM's SHAP values need."""
    total = covers.sum()
    are_counts = total <= _MOST_ROWS and covers.min() > 0 and (covers == np.rint(covers)).all()
    scaled = covers if are_counts or not 0 < total < np.inf else covers / total * _MOST_ROWS
    return np.rint(np.clip(np.nan_to_num(scaled), 1, _MOST_ROWS)).astype(np.int64)


def _values(shape: _Fields, leaves: Floats, leaf_counts: Array) -> _Fields:
    """Gives the leaves' values, and the counts and mean values of the splits above them."""
    splits = len(leaves) - 1
    # With the leaves last and backwards, a child's own number is its place.
    counts = [0] * splits + leaf_counts[::-1].tolist()
    means = [0.0] * splits + leaves[::-1].tolist()
    children = zip(shape["left_child"].tolist(), shape["right_child"].tolist(), strict=True)
    for split, (left, right) in reversed(list(enumerate(children))):
        counts[split] = counts[left] + counts[right]
        means[split] = sum(means[x] * (counts[x] / counts[split]) for x in (left, right))
    return {
        "leaf_value": leaves,
        **dict.fromkeys(["leaf_weight", "leaf_count"], leaf_counts),
        "internal_value": means[:splits],
        **dict.fromkeys(["internal_weight", "internal_count"], counts[:splits]),
        "is_linear": 0,
        "shrinkage": 1,
    }
