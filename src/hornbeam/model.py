"""The fitted model."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from hornbeam import _core
from hornbeam._types import Array, ColumnName, Features, Floats, Label
from hornbeam.calibration import calibrate
from hornbeam.data.encoding import Encoder
from hornbeam.data.offsets import offsets_of_row, offsets_of_table
from hornbeam.data.row_values import as_numbers, read_column
from hornbeam.data.values import label_array
from hornbeam.extras import needs_extra
from hornbeam.formats import native
from hornbeam.formats.files import write_atomically
from hornbeam.params import Params
from hornbeam.parts import ModelParts
from hornbeam.runtime import thread_count

if TYPE_CHECKING:
    from hornbeam.data.drift import Finding
    from hornbeam.explanation import Explanation

_IDENTITY = _core.Link()
_AUTOMATIC = _core.Engine.AUTOMATIC
_NOT_ON_Y_SCALE = ("lambdarank", "cox", "aft")


class Model:
    """A schema, a forest and a link, from `hb.train` or `hb.load`.

    A model never changes, and is safe to share between threads. Frames and mappings match its
    columns by name, and arrays by position.
    """

    __slots__ = ("__weakref__", "_encoder", "_parts", "_scorer")

    def __init__(self, parts: ModelParts) -> None:
        self._parts = parts
        self._encoder = Encoder(parts.schema)
        self._scorer = parts.scorer()

    def predict(self, X: Any, *, offset: Any = None, n_jobs: int | None = None) -> Floats:
        """`(n,)` for one output, P(second class) for two classes, and otherwise `(n, K)`.

        `offset` is added to the margin: a number, one for each row, or the name of a column. A
        model that was trained with one requires it, unless `X` has the column that it came from.
        """
        return self._score(X, offset, self._parts.link, n_jobs)

    def predict_margin(self, X: Any, *, offset: Any = None, n_jobs: int | None = None) -> Floats:
        """The initial margin plus the leaves and the offset, before the link."""
        return self._score(X, offset, _IDENTITY, n_jobs)

    def predict_label(self, X: Any, *, offset: Any = None, n_jobs: int | None = None) -> Array:
        """The likeliest class of each row; 0 or 1 for each output that is a probability."""
        parts = self._parts
        if parts.classes is None and parts.link.name != "sigmoid":
            raise ValueError("this model has no classes; use predict")
        if parts.classes is None or parts.forest.output_count < len(parts.classes):
            winners = self.predict(X, offset=offset, n_jobs=n_jobs) > parts.decision_threshold
        else:
            margins = self.predict_margin(X, offset=offset, n_jobs=n_jobs)
            winners = margins.reshape(-1, parts.forest.output_count).argmax(axis=1)
        return label_array(parts.classes or (0, 1)).take(winners)

    def predict_leaves(self, X: Any, *, offset: Any = None, n_jobs: int | None = None) -> Array:
        """The leaf that each row reaches in each tree, as `(n, trees)`, whatever the offset."""
        return self._scorer.find_leaves(self._encoder.encode(X), thread_count(n_jobs))

    def predict_one(
        self, row: Mapping[Any, Any] | Sequence[Any] | Array, *, offset: Any = None
    ) -> float | tuple[float, ...]:
        """Scores one row, given by column name or in column order."""
        parts = self._parts
        if offset is not None or parts.schema.offset:
            offset = offsets_of_row(parts.schema.offset, row, offset, parts.forest.output_count)
        return self._encoder.row_reader.predict(self._scorer, parts.link, row, offset)

    def calibrate(
        self, X: Any, y: Any, *, offset: Any = None, n_jobs: int | None = None
    ) -> "Model":
        """The same model, with a `predict_interval`. The rows must be new to it."""
        parts = self._parts
        if not parts.predicts_one_number or str(parts.params.loss).startswith(_NOT_ON_Y_SCALE):
            raise ValueError("only a regression of one target, or of its quantiles, has intervals")
        target = as_numbers([read_column(self._encoder.open(X), y, "y")], "y")
        if not len(target):
            raise ValueError("X has 0 rows; calibration needs at least one")
        predictions = self.predict(X, offset=offset, n_jobs=n_jobs)
        return Model(replace(parts, calibration=calibrate(predictions, target, parts.link.name)))

    def predict_interval(
        self, X: Any, coverage: float = 0.9, *, offset: Any = None, n_jobs: int | None = None
    ) -> Floats:
        """`(n, 2)` bounds that hold the target with this probability, for rows like those given
        to `calibrate`."""
        if self._parts.calibration is None:
            raise ValueError(
                "this model has no intervals; use the one that calibrate(X, y) returns"
            )
        if not 0 < coverage < 1:
            raise ValueError(f"coverage must be above 0 and below 1, not {coverage!r}")
        predictions = self.predict(X, offset=offset, n_jobs=n_jobs)
        return self._parts.calibration.intervals(predictions, self._parts.link.name, coverage)

    def check(self, X: Any, *, offset: Any = None, n_jobs: int | None = None) -> "list[Finding]":
        """How rows, or one row, differ from the training data; empty if they do not.

        Each record is `(column, problem, count, example)`. The problems are `"unseen_category"`,
        `"missing_value"` where training had none, and `"out_of_range"`.
        """
        from hornbeam.data.drift import find_drift

        return find_drift(self._parts.schema, self._encoder, X, thread_count(n_jobs))

    def explain(self, X: Any, *, offset: Any = None, n_jobs: int | None = None) -> "Explanation":
        """Exact path-dependent SHAP values: each column's part in each row's margin."""
        from hornbeam.explanation import Explanation

        features, offsets = self._read(X, offset)
        values, expected, data = self._scorer.explain(features, thread_count(n_jobs))
        base = np.tile(expected, (len(values), 1)) + (0 if offsets is None else offsets)
        outputs = self._parts.output_labels
        if not outputs:
            values, base = values[..., 0], base[:, 0]
        return Explanation(values, base, data.T, outputs, _columns=self._parts.schema.columns)

    def importance(
        self, kind: Literal["gain", "splits"] = "gain", *, output: Label | None = None
    ) -> dict[ColumnName, float]:
        """Each column's total gain, or its number of splits. Paired categories get half each.

        With `output`, a class or an output's number, only the trees that add to it count.
        """
        from hornbeam.describing.importance import importance

        return importance(self._parts, kind, output)

    def dump_tree(self, number: int = 0, *, max_labels: int | None = 20) -> str:
        """A tree as text, in terms of the columns. `max_labels=None` lists every set in full."""
        from hornbeam.describing.dump import dump
        from hornbeam.describing.trees import Tree

        return dump(Tree(self._parts, number), max_labels)

    def _read(self, X: Any, offset: Any) -> tuple[Features, Floats | None]:
        trained = self._parts.schema.offset
        if offset is None and trained is None:
            return self._encoder.encode(X), None
        table = self._encoder.open(X)
        offsets = offsets_of_table(trained, table, offset, self._parts.forest.output_count)
        return self._encoder.encode_table(table), offsets

    def _score(self, X: Any, offset: Any, link: _core.Link, n_jobs: int | None) -> Floats:
        features, offset = self._read(X, offset)
        values = self._scorer.predict(features, link, thread_count(n_jobs), _AUTOMATIC, offset)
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
        return replace(self._parts.params)  # with copies of its dicts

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
        """`model[:k]` is the model after its first k rounds, without any calibration."""
        if not isinstance(rounds, slice):
            raise TypeError(f"a model takes a slice of its first rounds, model[:k], not {rounds!r}")
        start, stop, step = rounds.indices(self.n_rounds)
        if (start, step) != (0, 1):
            raise ValueError("a slice must start at round 0 and have no step: model[:k]")
        parts = self._parts
        own_rounds = max(stop - parts.inherited_rounds, 0)
        return Model(
            replace(
                parts,
                forest=parts.forest.first_rounds(stop),
                params=replace(parts.params, n_estimators=own_rounds),
                history={metric: scores[:own_rounds] for metric, scores in parts.history.items()},
                inherited_rounds=stop - own_rounds,
                calibration=None,
            )
        )

    def to_bytes(self) -> bytes:
        """The contents of the model's file."""
        return native.write(self._parts)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model's file. If that fails, any file already there stays as it was."""
        write_atomically(path, self.to_bytes())

    def to_onnx(self, path: str | os.PathLike[str]) -> None:
        """Writes the whole model as an ONNX graph, whose output `prediction` is `predict`'s.

        Where onnxruntime is installed, a graph that disagrees with the model is not written.
        """
        with needs_extra("onnx", "to_onnx"):
            from hornbeam.formats.onnx.export import export

        write_atomically(path, export(self._parts))

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self.to_bytes(),)

    def __repr__(self) -> str:
        from hornbeam.describing.card import one_line

        return one_line(self._parts)

    def _repr_html_(self) -> str:
        from hornbeam.describing.card import card

        # Some imported models have no gains.
        return card(self._parts, {"gain": self.importance(), "splits": self.importance("splits")})


def _unpickle(content: bytes) -> Model:
    """Stored pickles name this function, so it must stay where it is."""
    return Model(native.read(content))
