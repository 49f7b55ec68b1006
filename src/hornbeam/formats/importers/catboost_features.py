"""A CatBoost model's columns, and the features that its splits test."""

import operator
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from hornbeam._types import Array, ColumnName, Label
from hornbeam.data.values import Coding
from hornbeam.formats.importers.catboost_statistics import (
    Counts,
    borders_of,
    level_table,
    require_room,
)
from hornbeam.formats.importers.catboost_trees import Test
from hornbeam.formats.importers.parsing import integers, names_or_positions, threshold_for_float32
from hornbeam.formats.options import Labels, Refusal
from hornbeam.transforms.combination import Combination, Item, ItemKind

TEXT_REFUSAL = "CatBoost's text and embedding features are not supported"

_NAN_IS_ABOVE = {"AsTrue": True, "AsFalse": False, "AsIs": False}
# A file holds a label once, and the model holds it again for each column that tests it.
_MAX_LABEL_LENGTH = 4096
_MOST_LEVELS = 255


class Features:
    """A model's columns, and the transforms that its splits need.

    A category has labels if it has only one-hot splits, and the text of each is known. Any other is
    read as hashes, and is tested through transforms.
    """

    def __init__(self, info: Any) -> None:
        if info.get("text_features") or info.get("embedding_features"):
            raise Refusal(TEXT_REFUSAL)
        numeric, categorical = info.get("float_features", []), info.get("categorical_features", [])
        self._numeric = _by_number(numeric, "feature_index")
        self._categorical = _by_number(categorical, "feature_index")
        self._statistics = info.get("ctrs") or []
        self.names = _names([*numeric, *categorical])
        self._codes: dict[int, dict[Label, int]] = {
            column: {} for column in _by_number(categorical, "flat_feature_index")
        }
        known = _by_number(info.get("cat_features_hash", []), "hash")
        self._texts = {key % 2**32: each["value"] for key, each in known.items()}
        self._hashed: set[int] = set()
        self._statistic_tests: dict[int, Test] = {}
        self._one_hot_tests: dict[tuple[int, int], Test] = {}
        self.transforms: list[Combination] = []
        self._feature_count = len(self.names)

    def learn_labels(self, given: Mapping[int, Labels]) -> None:
        if numeric := given.keys() - self._codes.keys():
            name = self.names[min(numeric)]
            raise Refusal(f"categories does not apply to the numeric column {name!r}")
        labels = (label for each in given.values() for label in each)
        texts = [str(int(label) if isinstance(label, bool) else label) for label in labels]
        self._texts |= dict(
            zip((Combination.hashes_of(texts) % 2**32).tolist(), texts, strict=True)
        )

    def add_transforms(self, splits: Sequence[Any], tables: Mapping[str, Counts]) -> None:
        """Makes the transforms that the splits need. It must come before `read_test`."""
        tested: dict[int, set[int]] = {}
        for split in splits:
            if split["split_type"] == "OneHotFeature":
                tested.setdefault(self._category_of(split), set()).add(_hash_in(split))
        self._add_statistics(tables)
        for column, hashes in tested.items():
            if column in self._hashed or any(each % 2**32 not in self._texts for each in hashes):
                self._add_one_hot(column, sorted(hashes))

    def labels(self) -> dict[int, Labels]:
        return {column: tuple(codes) for column, codes in self._codes.items()}

    def codings(self) -> dict[int, Coding]:
        return dict.fromkeys(sorted(self._hashed), Coding.HASHES)

    def read_test(self, split: Any) -> Test:
        if split["split_type"] == "FloatFeature":
            return self._test_of_number(split)
        if split["split_type"] == "OnlineCtr":
            return self._statistic_tests[operator.index(split["split_index"])]
        if split["split_type"] != "OneHotFeature":
            raise Refusal(f"CatBoost's {split['split_type']!r} splits are not supported")
        column, label_hash = self._category_of(split), _hash_in(split)
        if column in self._hashed:
            return self._one_hot_tests[column, label_hash]
        codes, labels = self._codes[column], _spellings(self._texts[label_hash % 2**32])
        return Test(column, 0.0, False, tuple(codes.setdefault(x, len(codes)) for x in labels))

    def _test_of_number(self, split: Any) -> Test:
        feature = self._numeric[split["float_feature_index"]]
        nan_is_true = _NAN_IS_ABOVE[feature["nan_value_treatment"]] and feature.get(
            "has_nans", True
        )
        return Test(feature["flat_feature_index"], float(split["border"]), bool(nan_is_true), ())

    def _category_of(self, split: Any) -> int:
        return operator.index(self._categorical[split["cat_feature_index"]]["flat_feature_index"])

    def _add(self, items: Sequence[Item], keys: Array, levels: Array) -> int:
        """Adds a transform, and gives the number of its first feature."""
        self.transforms.append(Combination.of_table(items, keys, levels))
        self._hashed |= {item.column for item in items} & self._codes.keys()
        first = self._feature_count
        self._feature_count += self.transforms[-1].width
        return first

    def _add_one_hot(self, column: int, hashes: list[int]) -> None:
        """Gives each hash a level of its own, from 1, so that its test is a set of one code."""
        for start in range(0, len(hashes), _MOST_LEVELS):
            own = hashes[start : start + _MOST_LEVELS]
            order = np.argsort(keys := Combination.keys_of_hashes(own))
            levels = np.r_[0, order + 1].astype(np.uint8)[:, None]
            feature = self._add([Item(column, ItemKind.HASH)], keys[order], levels)
            for level, each in enumerate(own, 1):
                self._one_hot_tests[column, each] = Test(feature, 0.0, False, (level,))

    def _add_statistics(self, tables: Mapping[str, Counts]) -> None:
        """Gives the statistics of each combination one transform, as they share their keys."""
        # Splits number the borders of the statistics after those of numbers and the one-hot values.
        number = sum(len(each.get("borders") or ()) for each in self._numeric.values())
        number += sum(len(each.get("values") or ()) for each in self._categorical.values())
        groups: dict[tuple[Item, ...], list[Any]] = {}
        for statistic in self._statistics:
            items = tuple(sorted(map(self._item_of, statistic["elements"]), key=_place_in_key))
            groups.setdefault(items, []).append(statistic | {"first_split": number})
            number += len(borders_of(statistic))
        require_room(list(groups.values()), tables)
        for items, group in groups.items():
            first = self._add(items, *level_table(group, tables))
            for feature, statistic in enumerate(group, first):
                for level in range(len(statistic["borders"])):
                    test = Test(feature, level + 0.5, False, ())
                    self._statistic_tests[statistic["first_split"] + level] = test

    def _item_of(self, element: Any) -> Item:
        kind = element["combination_element"]
        if kind == "cat_feature_value":
            return Item(self._category_of(element), ItemKind.HASH)
        if kind == "cat_feature_exact_value":
            return Item(self._category_of(element), ItemKind.EQUAL, _hash_in(element))
        if kind != "float_feature":
            raise Refusal(f"CatBoost's combinations with {kind!r} are not supported")
        test = self._test_of_number(element)
        threshold = float(threshold_for_float32(np.array([test.border], np.float32))[0])
        above = ItemKind.ABOVE_OR_MISSING if test.nan_is_true else ItemKind.ABOVE
        return Item(operator.index(test.column), above, threshold)


def _place_in_key(item: Item) -> int:
    return {ItemKind.HASH: 0, ItemKind.EQUAL: 2}.get(item.kind, 1)


def _hash_in(split: Any) -> int:
    """Reads a label's hash as a signed integer."""
    return (operator.index(split["value"]) + 2**31) % 2**32 - 2**31


def _by_number(entries: list[Any], key: str) -> dict[int, Any]:
    """Indexes entries by an integer field, refusing huge ones, whose hashes could all collide."""
    return dict(zip(integers([each[key] for each in entries]).tolist(), entries, strict=True))


def _names(features: list[Any]) -> Sequence[ColumnName]:
    by_column = _by_number(features, "flat_feature_index")
    names = [by_column[column].get("feature_id", "") for column in range(len(features))]
    return names_or_positions(names, len(names))


def _spellings(text: Any) -> Labels:
    """Lists the labels that a text may stand for, since CatBoost hashes 7 and "7" alike."""
    if not isinstance(text, str) or len(text) > _MAX_LABEL_LENGTH:
        raise ValueError(f"a label is not a text of up to {_MAX_LABEL_LENGTH:,} characters")
    return (text, int(text)) if re.fullmatch(r"0|-?[1-9][0-9]{0,19}", text) else (text,)
