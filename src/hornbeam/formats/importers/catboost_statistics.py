"""Works out CatBoost's target statistics for every key, so that scoring only looks them up."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from hornbeam._types import Array
from hornbeam.formats.importers.parsing import declared_count, reals
from hornbeam.formats.options import Refusal

# In the order of their numbers in a `.cbm` file.
STATISTIC_TYPES = (
    *("Borders", "Buckets", "BinarizedTargetMeanValue", "FloatTargetMeanValue"),
    *("Counter", "FeatureFreq"),
)
MEAN_TYPES = STATISTIC_TYPES[2:4]
EMPTY_KEY = 2**64 - 1
# A level is a byte. A few bytes of a file can add a feature, which has one for every key.
_MOST_BORDERS, _MOST_LEVELS = 255, 2**29
_SEVERAL_TARGETS = ("MultiRMSE", "MultiRMSEWithMissingValues", "MultiLogloss", "MultiCrossEntropy")


class Counts(NamedTuple):
    """One of CatBoost's tables: for each key, counts by class, or a sum and a count, or a count."""

    keys: Array
    rows: Array
    denominator: int


def tables_of_json(stored: Mapping[str, Any]) -> dict[str, Counts]:
    tables = {}
    for identifier, table in stored.items():
        stride, items = declared_count(table["hash_stride"], "outputs"), list(table["hash_map"])
        keys = np.array([int(key) for key in items[::stride]], np.uint64)
        del items[::stride]
        rows, is_used = reals(items).reshape(len(keys), stride - 1), keys != EMPTY_KEY
        tables[identifier] = Counts(keys[is_used], rows[is_used], table["counter_denominator"])
    return tables


def require_whole_in_json(loss: str, trainings: Sequence[Any]) -> None:
    """Refuses JSON in which tables that differ only by their cut of the target are confused."""
    settings = [each.get("cat_feature_params", {}) for each in trainings]
    lists = [
        each.get(name, []) for each in settings for name in ("simple_ctrs", "combinations_ctrs")
    ]
    lists += [x for each in settings for x in (each.get("per_feature_ctrs") or {}).values()]
    cuts = [{(x["ctr_type"], repr(x.get("target_binarization"))) for x in each} for each in lists]
    if loss in _SEVERAL_TARGETS or any(len(dict(each)) < len(each) for each in cuts):
        raise Refusal(
            "CatBoost's JSON loses some of this model's target statistics, as it has several "
            "targets or cuts of the target; save the model as .cbm"
        )


def require_room(groups: Sequence[Sequence[Any]], tables: Mapping[str, Counts]) -> None:
    size = sum(
        len(group) * sum(len(tables[name].keys) for name in {x["identifier"] for x in group})
        for group in groups
    )
    if size > _MOST_LEVELS:
        raise Refusal("the model's target statistics would take more than 512 MiB")


def borders_of(statistic: Any) -> Array:
    borders = reals(statistic["borders"]).astype(np.float32)
    if len(borders) > _MOST_BORDERS or not (borders[:-1] <= borders[1:]).all():
        raise ValueError(f"a target statistic has over {_MOST_BORDERS} borders, or they fall")
    return borders


def level_table(statistics: Sequence[Any], tables: Mapping[str, Counts]) -> tuple[Array, Array]:
    """Gives the keys of one combination, and the levels: for any other key, and then for each."""
    own = {name: tables[name] for name in {each["identifier"] for each in statistics}}
    keys = np.unique(np.concatenate([table.keys for table in own.values()]))
    places = {name: np.searchsorted(keys, table.keys) + 1 for name, table in own.items()}
    levels = np.empty((len(statistics), len(keys) + 1), np.uint8)
    for row, statistic in zip(levels, statistics, strict=True):
        values = _values(statistic, own[statistic["identifier"]])
        found = np.searchsorted(borders_of(statistic), np.fmax(values, -np.inf))
        row[:] = found[0]
        row[places[statistic["identifier"]]] = found[1:]
    is_kept = (levels != levels[:, :1]).any(axis=0)
    is_kept[0] = True
    return keys[is_kept[1:]], levels.T[is_kept]


def _values(statistic: Any, table: Counts) -> Array:
    """Computes a statistic for an absent key and then for each key, in float32 as CatBoost does."""
    kind, cut, rows = statistic["ctr_type"], int(statistic["target_border_idx"]), table.rows
    if kind not in STATISTIC_TYPES:
        raise Refusal(f"CatBoost's target statistic {kind!r} is not supported")
    if kind in ("Borders", "Buckets"):
        good = rows[:, cut + 1 :].sum(axis=1) if kind == "Borders" else rows[:, cut]
        total = np.r_[0, rows.sum(axis=1)]
    else:
        good = rows[:, 0]
        total = np.r_[0, rows[:, 1]] if kind in MEAN_TYPES else np.array(int(table.denominator))
    names = "prior_numerator", "prior_denomerator", "shift", "scale"
    prior, prior_total, shift, scale = reals([statistic[name] for name in names]).astype("f4")
    share = (np.r_[0, good].astype(np.float32) + prior) / (total.astype(np.float32) + prior_total)
    return np.asarray((share + shift) * scale)
