"""Reads a column whose labels an imported CatBoost model knows only by their hashes."""

import numpy as np
import polars as pl

from hornbeam.cli.errors import quoted
from hornbeam.data.schema import Schema
from hornbeam.transforms.combination import Combination
from hornbeam.transforms.registry import transforms_of
from hornbeam.warn import warn_user


class HashedLabels:
    """Respells `True` as `1` and `7.0` as `7`, unless the model has the cell as it stands.

    CatBoost hashes booleans and whole numbers as integers, but a file of text has lost their type.
    """

    def __init__(self, schema: Schema, position: int) -> None:
        self._position, self._has_warned = position, False
        self._tables = [
            each
            for each in transforms_of(schema)
            if isinstance(each, Combination) and position in each.columns
        ]

    def respell(self, cells: pl.Series) -> pl.Series:
        if cells.dtype != pl.String or not self._tables:
            return cells
        words = cells.filter(cells.str.contains(r"^(?i:true|false|-?[0-9]+\.0+)$"))
        if (words := words.unique(maintain_order=True)).is_empty():
            return cells
        integers = words.str.to_lowercase().replace({"true": "1", "false": "0"})
        integers = integers.str.replace(r"\.0+$", "")
        hashes = Combination.hashes_of([*words, *integers])
        answers = [each.lists(self._position, hashes) for each in self._tables]
        listed = [each for each in answers if each is not None]
        has_word, has_integer = np.any([np.zeros(len(hashes)), *listed], axis=0).reshape(2, -1)
        if len(listed) < len(answers) and not (has_word | has_integer).any():
            self._warn(cells.name, words[0], integers[0])
        is_respelled = pl.Series(~has_word & has_integer.any())
        return cells.replace(words.filter(is_respelled), integers.filter(is_respelled))

    def _warn(self, name: str, word: str, integer: str) -> None:
        if not self._has_warned:
            warn_user(
                f"{name!r} has {quoted(word)}, which is read as text; if CatBoost was trained on "
                f"booleans or integers there, write it as {integer}, or give a Parquet file"
            )
        self._has_warned = True
