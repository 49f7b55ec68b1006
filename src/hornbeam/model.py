"""The fitted model."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from hornbeam import _core
from hornbeam._types import Array, ColumnName, Features, Floats, Label
from hornbeam.data.encoding import Encoder
from hornbeam.data.values import label_array
from hornbeam.formats import native
from hornbeam.formats.files import write_atomically
from hornbeam.params import Params
from hornbeam.parts import ModelParts
from hornbeam.runtime import thread_count

if TYPE_CHECKING:
    from hornbeam.data.drift import Finding

_IDENTITY = _core.Link()
_AUTOMATIC = _core.Engine.AUTOMATIC


class Model:
    """A schema, a forest and a link, from `hb.train` or `hb.load`.

    A model never changes, and is safe to share between threads. Frames and mappings match its
    columns by name, and arrays by position.
    """

    __slots__ = ("__weakref__", "_encoder", "_parts", "_scorer")

    def __init__(self, parts: ModelParts) -> None:
        self._parts = parts
        self._encoder = Encoder(parts.schema)
        self._scorer = _core.Scorer(parts.forest)

    def predict(self, X: Any, *, n_jobs: int | None = None) -> Floats:
        """`(n,)` for one output, P(second class) for two classes, and otherwise `(n, K)`."""
        return self._score(self._encoder.encode(X), self._parts.link, n_jobs)

    def predict_margin(self, X: Any, *, n_jobs: int | None = None) -> Floats:
        """The initial margin plus the leaves, before the link."""
        return self._score(self._encoder.encode(X), _IDENTITY, n_jobs)

    def predict_label(self, X: Any, *, n_jobs: int | None = None) -> Array:
        """The likeliest class of each row."""
        if self._parts.classes is None:
            raise ValueError("this model has no classes; use predict")
        labels: Array = label_array(self._parts.classes)[self._class_numbers(X, n_jobs)]
        return labels

    def _class_numbers(self, X: Any, n_jobs: int | None) -> Array:
        outputs = self._parts.forest.output_count
        if outputs < len(self._parts.classes or ()):
            return (self.predict(X, n_jobs=n_jobs) > self._parts.decision_threshold).astype(np.intp)
        winners: Array = self.predict_margin(X, n_jobs=n_jobs).reshape(-1, outputs).argmax(axis=1)
        return winners

    def predict_leaves(self, X: Any, *, n_jobs: int | None = None) -> Array:
        """The number of the leaf that each row reaches in each tree, as `(n, trees)`."""
        return self._scorer.find_leaves(self._encoder.encode(X), thread_count(n_jobs))

    def predict_one(
        self, row: Mapping[Any, Any] | Sequence[Any] | Array
    ) -> float | tuple[float, ...]:
        """Scores one row, given by column name or in column order."""
        return self._encoder.row_reader.predict(self._scorer, self._parts.link, row)

    def check(self, X: Any, *, n_jobs: int | None = None) -> "list[Finding]":
        """How rows, or one row, differ from the training data; empty if they do not.

        Each record is `(column, problem, count, example)`. The problems are `"unseen_category"`,
        `"missing_value"` where training had none, and `"out_of_range"`.
        """
        from hornbeam.data.drift import find_drift

        return find_drift(self._parts.schema, self._encoder, X, thread_count(n_jobs))

    def importance(self, kind: Literal["gain", "splits"] = "gain") -> dict[ColumnName, float]:
        """Each column's total gain, or its number of splits."""
        if kind not in ("gain", "splits"):
            raise ValueError(f"kind must be 'gain' or 'splits', not {kind!r}")
        arrays = self._parts.forest.arrays()
        gains = arrays["split_gain"] if kind == "gain" else None
        totals = np.bincount(arrays["split_feature"], gains, self._parts.forest.feature_count)
        return dict(zip(self.columns, totals.astype(np.float64).tolist(), strict=True))

    def _score(self, features: Features, link: _core.Link, n_jobs: int | None) -> Floats:
        values = self._scorer.predict(features, link, thread_count(n_jobs), _AUTOMATIC)
        return values.reshape(-1) if values.shape[1] == 1 else values

    @property
    def columns(self) -> list[ColumnName]:
        """The columns that the model reads; positions, if it was trained on an array."""
        return [column.name for column in self._parts.schema.columns]

    @property
    def classes(self) -> list[Label] | None:
        """The class labels in the order of the outputs, or None."""
        return None if self._parts.classes is None else list(self._parts.classes)

    @property
    def params(self) -> Params:
        """The parameters as the preset resolved them."""
        return self._parts.params

    @property
    def history(self) -> dict[str, list[float]]:
        """The held-out score after each round, by metric; empty if no rows were held out."""
        return {metric: list(scores) for metric, scores in self._parts.history.items()}

    @property
    def n_rounds(self) -> int:
        return self._parts.forest.round_count

    @property
    def n_trees(self) -> int:
        return self._parts.forest.tree_count

    @property
    def n_leaves(self) -> int:
        """The leaves of all the trees together."""
        return self._parts.forest.leaf_count

    def __getitem__(self, rounds: slice) -> "Model":
        """`model[:k]` is the model after its first k rounds."""
        if not isinstance(rounds, slice):
            raise TypeError(f"a model takes a slice of its first rounds, model[:k], not {rounds!r}")
        start, stop, step = rounds.indices(self.n_rounds)
        if (start, step) != (0, 1):
            raise ValueError("a slice must start at round 0 and have no step: model[:k]")
        parts = self._parts
        history = {metric: scores[:stop] for metric, scores in parts.history.items()}
        params = replace(parts.params, n_estimators=stop)
        forest = parts.forest.first_rounds(stop)
        return Model(replace(parts, forest=forest, history=history, params=params))

    def to_bytes(self) -> bytes:
        """The contents of the model's file."""
        return native.write(self._parts)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model's file. If that fails, any file already there stays as it was."""
        write_atomically(path, self.to_bytes())

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self.to_bytes(),)

    def __repr__(self) -> str:
        classes = f", {len(self.classes)} classes" if self.classes else ""
        return (
            f"<hornbeam.Model: {len(self.columns):,} columns{classes}, {self.n_trees:,} trees, "
            f"{self.n_leaves:,} leaves, {self._parts.link.name} link>"
        )


def _unpickle(content: bytes) -> Model:
    """Stored pickles name this function, so it must stay where it is."""
    return Model(native.read(content))
