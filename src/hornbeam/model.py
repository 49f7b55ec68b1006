"""The fitted model."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from hornbeam import _core, param_checks
from hornbeam._types import Array, ColumnName, Floats, Label
from hornbeam.data.row_values import read_columns, warn_of_other_order
from hornbeam.data.values import label_array
from hornbeam.extras import needs_extra
from hornbeam.formats import native
from hornbeam.formats.files import write_atomically
from hornbeam.params import Params, only_given
from hornbeam.predictor import Predictor
from hornbeam.runtime import thread_count
from hornbeam.spec.model_spec import ModelSpec, checked_metadata

if TYPE_CHECKING:
    from hornbeam.data.drift import Finding
    from hornbeam.explanation import Explanation
    from hornbeam.inspection.columns import ColumnSchema

_IDENTITY = _core.Link()


class Model:
    """A fitted model, from `hb.train`, `hb.load` or `hb.convert`.

    A model never changes, and is safe to share between threads. Frames and mappings match its
    columns by name, and arrays by position.

    Examples:
        >>> model = hb.train(frame, "price")
        >>> model.predict(new_rows)
        >>> model.save("price.hbm")
    """

    __slots__ = ("__weakref__", "_predictor", "_spec")

    def __init__(self, spec: ModelSpec) -> None:
        self._spec = spec
        self._predictor = Predictor(spec)

    def predict(self, X: Any, *, offset: Any = None, n_jobs: int | None = None) -> Floats:
        """Predicts the target of each row, or the probabilities of its classes.

        Args:
            X: A table of any kind that `hb.train` takes, or any Arrow stream, with the model's
                columns. What is not in memory is read a batch at a time.
            offset: What is added to the margin: a number, one for each row, or the name of a
                column. A model that was trained with one requires it, unless `X` has the column
                that it came from.
            n_jobs: Threads; by default, all usable.

        Returns:
            `(n,)` for one output, the second class's probability for two classes, and otherwise
            `(n, K)`.

        Examples:
            >>> model.predict([{"size": 70, "city": "Oslo"}])
        """
        return self._predictor.predict(X, offset, self._spec.link, thread_count(n_jobs))

    def predict_margin(self, X: Any, *, offset: Any = None, n_jobs: int | None = None) -> Floats:
        """Predicts each row's margin: its raw score, with the offset and before the link.

        Args:
            X: A table, as for `predict`.
            offset: The rows' offsets, as for `predict`.
            n_jobs: Threads; by default, all usable.

        Returns:
            `(n,)` for one output, as with two classes, and otherwise `(n, K)`.

        Examples:
            >>> log_odds = classifier.predict_margin(X)
        """
        return self._predictor.predict(X, offset, _IDENTITY, thread_count(n_jobs))

    def predict_label(self, X: Any, *, offset: Any = None, n_jobs: int | None = None) -> Array:
        """Predicts each row's class, or 0 or 1 for each output that is a probability.

        Of two classes, the second wins above `threshold`. Of more, the likeliest does.

        Args:
            X: A table, as for `predict`.
            offset: The rows' offsets, as for `predict`.
            n_jobs: Threads; by default, all usable.

        Returns:
            `(n,)` labels from `classes`, or `(n, K)` of 0 and 1 for K labels.

        Raises:
            ValueError: If the model has no classes, and predicts no probabilities.

        Examples:
            >>> model.with_threshold(0.2).predict_label(X)
        """
        spec = self._spec
        if not spec.has_labels:
            raise ValueError("this model has no classes; use predict")
        # Margins tell apart what probabilities may round together.
        by_margin = not (spec.has_threshold or spec.link.is_calibrated)
        score = self.predict_margin if by_margin else self.predict
        winners = spec.label_numbers(score(X, offset=offset, n_jobs=n_jobs))
        return label_array(spec.classes or (0, 1)).take(winners)

    def predict_leaves(self, X: Any, *, offset: Any = None, n_jobs: int | None = None) -> Array:
        """Finds the leaf that each row reaches in each tree.

        Args:
            X: A table, as for `predict`.
            offset: Accepted as for `predict`, but it has no effect on the leaves.
            n_jobs: Threads; by default, all usable.

        Returns:
            `(n, trees)` leaf numbers, as `dump_tree` shows them. An imported model gives its
            source's own.
        """
        return self._predictor.find_leaves(X, thread_count(n_jobs))

    def predict_one(self, row: Any, *, offset: Any = None) -> float | tuple[float, ...]:
        """Predicts for one row, with less overhead than `predict`.

        Args:
            row: A mapping, a sequence in the order of `columns`, or an object with an attribute for
                each column.
            offset: A number, one for each output, or the name of the row's field that holds it.

        Returns:
            A float, or a tuple of them for several outputs.

        Examples:
            >>> model.predict_one({"size": 70, "city": "Oslo"})
        """
        return self._predictor.predict_row(row, offset)

    def features(self, X: Any, *, n_jobs: int | None = None) -> Floats:
        """Computes what the trees test: the columns as numbers, and then the derived features.

        Args:
            X: A table, as for `predict`.
            n_jobs: Threads; by default, all usable.

        Returns:
            A float64 matrix, with a column for each of `feature_names`. A category is its code,
            a time is its seconds since 1970, and a missing value is NaN.

        Examples:
            >>> pd.DataFrame(model.features(X), columns=model.feature_names)
        """
        return self._predictor.features(X, thread_count(n_jobs))

    def calibrate(
        self, X: Any, y: Any, *, offset: Any = None, n_jobs: int | None = None
    ) -> "Model":
        """Makes a copy of the model that is calibrated on rows that are new to it.

        A classifier's copy has probabilities that hold for rows like these, whatever weights it was
        trained with. A regression's has `predict_interval`. The margins stay as they were.

        Args:
            X: A table in memory, of rows that training has not seen.
            y: Their targets, or the name of their column.
            offset: The rows' offsets, as for `predict`.
            n_jobs: Threads; by default, all usable.

        Returns:
            The calibrated model, in which any earlier calibration is replaced.

        Examples:
            >>> model = hb.train(train, "fraud", class_weight="balanced").calibrate(fresh, "fraud")
        """
        from hornbeam.calibrating import calibrated, require_calibratable

        require_calibratable(self._spec)
        table = self._predictor.encoder.open(X)
        warn_of_other_order(table, {"y": y})
        columns = read_columns(table, y, "y")
        margins = self.predict_margin(X, offset=offset, n_jobs=n_jobs)
        return Model(
            calibrated(self._spec, margins.reshape(-1, self._spec.forest.output_count), columns)
        )

    def with_threshold(self, threshold: float) -> "Model":
        """Makes a copy whose `predict_label` gives the second class above this probability.

        Args:
            threshold: A probability from 0 to 1. With several labels, it holds for each.

        Returns:
            The new model, whose file keeps the threshold.

        Examples:
            >>> model.with_threshold(0.2).save("fraud.hbm")
        """
        if not self._spec.has_threshold or self._spec.link_traits.gives_class_number:
            raise ValueError("a threshold needs a model that gives one probability of two classes")
        checked = param_checks.apply(param_checks.ZERO_TO_ONE, "threshold", threshold)
        return Model(replace(self._spec, decision_threshold=checked))

    def predict_interval(
        self, X: Any, coverage: float = 0.9, *, offset: Any = None, n_jobs: int | None = None
    ) -> Floats:
        """Predicts bounds that hold the target with the probability `coverage`.

        The model must come from `calibrate`, and the coverage holds on average over rows like those
        that it was given.

        Args:
            X: A table, as for `predict`.
            coverage: A probability above 0 and below 1.
            offset: The rows' offsets, as for `predict`.
            n_jobs: Threads; by default, all usable.

        Returns:
            `(n, 2)` lower and upper bounds.

        Examples:
            >>> low, high = model.calibrate(fresh, "price").predict_interval(X, 0.9).T
        """
        if self._spec.calibration is None:
            raise ValueError(
                "this model has no intervals; use the one that calibrate(X, y) returns"
            )
        if not 0 < coverage < 1:
            raise ValueError(f"coverage must be above 0 and below 1, not {coverage!r}")
        predictions = self.predict(X, offset=offset, n_jobs=n_jobs)
        by_row = predictions if predictions.ndim == 2 else predictions[:, np.newaxis]
        return self._spec.calibration.intervals(by_row, self._spec.link, coverage)

    def check(self, X: Any, *, offset: Any = None, n_jobs: int | None = None) -> "list[Finding]":
        """Lists the ways in which rows differ from the training data.

        The problems are `"unseen_category"`, `"missing_value"` where training had none,
        `"out_of_range"`, and `"time_zone"` for times that lack a zone where training's had one
        other than UTC, or the reverse.

        Args:
            X: A table in memory, or one row.
            offset: Accepted as for `predict`, but not checked.
            n_jobs: Threads; by default, all usable.

        Returns:
            A record `(column, problem, count, example)` for each problem of each column.

        Examples:
            >>> for column, problem, count, example in model.check(new_rows):
            ...     print(column, problem, count, example)
        """
        from hornbeam.data.drift import find_drift

        return find_drift(self._spec.schema, self._predictor.encoder, X, thread_count(n_jobs))

    def explain(
        self, X: Any, *, interactions: bool = False, offset: Any = None, n_jobs: int | None = None
    ) -> "Explanation":
        """Computes exact path-dependent SHAP values: each column's part in each row's margin.

        Args:
            X: A table, as for `predict`.
            interactions: Whether also to divide each value between its column alone and the pairs.
            offset: The rows' offsets, as for `predict`.
            n_jobs: Threads; by default, all usable.

        Returns:
            An `Explanation`, in which a row's `values` and base value add up to its margin.

        Examples:
            >>> model.explain(X).plot()
            >>> model.explain(X, interactions=True).interactions[0]
        """
        from hornbeam.explanation import Explanation
        from hornbeam.inspection.booleans import with_booleans

        with_pairs = param_checks.apply(param_checks.boolean, "interactions", interactions)
        arrays, texts = self._predictor.explain(X, offset, with_pairs, thread_count(n_jobs))
        columns = with_booleans(self._spec.schema, self._predictor.encoder, X)
        for position, text in texts.items():  # the model has no label for a text, so lend it these
            labels, arrays["data"][:, position] = text.as_labels()
            columns[position] = replace(columns[position], labels=labels)
        return Explanation(**arrays, outputs=self._spec.output_labels, _columns=tuple(columns))

    def importance(
        self, kind: Literal["gain", "splits", "effect"] = "gain", *, output: Label | None = None
    ) -> dict[ColumnName, float]:
        """Measures how much the model relies on each column.

        A feature that is derived from two columns credits each with half, and a linear feature
        credits its columns by their weights.

        Args:
            kind: `"gain"` for the total gain of its splits, `"splits"` for their number, or
                `"effect"` for an estimate of its mean absolute SHAP value.
            output: A class, or an output's name or number, to count only the trees that add to it.

        Returns:
            The amounts by column, in the order of `columns`.

        Examples:
            >>> model.importance("effect")
        """
        from hornbeam.inspection.importance import importance

        return importance(self._spec, kind, output)

    def dump_tree(self, number: int = 0, *, max_labels: int | None = 20) -> str:
        """Writes a tree as text, in terms of the columns.

        Args:
            number: The tree's number, from 0.
            max_labels: The most labels to list of a set; None for all of them.

        Returns:
            A heading, and a line for each node.

        Examples:
            >>> print(model.dump_tree(0))
        """
        from hornbeam.inspection.dump import dump
        from hornbeam.inspection.trees import Tree

        return dump(Tree(self._spec, number), max_labels)

    def with_metadata(self, metadata: Mapping[str, str]) -> "Model":
        """Makes a copy of the model with your own text by key, which its file keeps.

        Args:
            metadata: Text by key, in place of any that the model has. Pass `model.metadata | {...}`
                to add some.

        Returns:
            The new model.

        Examples:
            >>> model.with_metadata({"data": "2026-11", "owner": "pricing"}).save("model.hbm")
        """
        return Model(replace(self._spec, metadata=checked_metadata(metadata)))

    @property
    def metadata(self) -> dict[str, str]:
        """The text that `with_metadata` gave the model."""
        return dict(self._spec.metadata)

    @property
    def schema(self) -> "list[ColumnSchema]":
        """A record for each column: its `name`, `kind`, `labels`, `lowest` and `highest`."""
        from hornbeam.inspection.columns import describe_columns

        return describe_columns(self._spec.schema)

    @property
    def columns(self) -> list[ColumnName]:
        """The columns that the model reads; positions, if it was trained on an array."""
        return [column.name for column in self._spec.schema.columns]

    @property
    def feature_names(self) -> list[str]:
        """The names of `features`: the columns, then derived ones such as `weekday(start)`."""
        from hornbeam.inspection.feature_names import feature_names

        return feature_names(self._spec.schema)

    @property
    def classes(self) -> list[Label] | None:
        """The class labels, as `predict` orders them; None if `y` was not classes."""
        return None if self._spec.classes is None else list(self._spec.classes)

    @property
    def threshold(self) -> float | None:
        """The probability above which `predict_label` gives the second of two classes, or None."""
        return self._spec.decision_threshold if self._spec.has_threshold else None

    @property
    def params(self) -> Params:
        """The parameters as the preset resolved them; for a blend, those of its first member.

        To repeat the fit, use `given_params`.
        """
        return replace(self._spec.params)  # with copies of its dicts

    @property
    def given_params(self) -> dict[str, Any]:
        """The parameters that the caller passed.

        `hb.train(X, y, **model.given_params)` repeats the fit. `n_jobs` and `verbose` are left out,
        as they cannot change a model. Of your own loss or metric, a saved model keeps only the
        name. It is empty for an imported model, and for a file that does not record them.
        """
        return only_given(replace(self._spec.given_params or Params()))

    @property
    def history(self) -> dict[str, list[float]]:
        """The held-out score after each round, by metric; empty if no rows were held out."""
        return {metric: list(scores) for metric, scores in self._spec.history.items()}

    @property
    def n_rounds(self) -> int:
        """The number of boosting rounds, with those of any `init_model`."""
        return self._spec.forest.round_count

    @property
    def n_trees(self) -> int:
        """The number of trees. A round may have one for each output, or for each blended member."""
        return self._spec.forest.tree_count

    @property
    def n_leaves(self) -> int:
        """The number of leaves in all the trees together."""
        return self._spec.forest.leaf_count

    def __getitem__(self, rounds: slice) -> "Model":
        """Makes `model[:k]`, the model after its first k rounds, without any calibration.

        Examples:
            >>> model[:50].predict(X)
        """
        if not isinstance(rounds, slice):
            raise TypeError(f"a model takes a slice of its first rounds, model[:k], not {rounds!r}")
        start, stop, step = rounds.indices(self.n_rounds)
        if (start, step) != (0, 1):
            raise ValueError("a slice must start at round 0 and have no step: model[:k]")
        spec = self._spec
        own_rounds, given = max(stop - spec.inherited_rounds, 0), spec.given_params
        if given is not None and given.n_estimators is not None:
            given = replace(given, n_estimators=own_rounds)
        return Model(
            replace(
                spec.uncalibrated(),
                forest=spec.forest.first_rounds(stop),
                params=replace(spec.params, n_estimators=own_rounds),
                given_params=given,
                history={metric: scores[:own_rounds] for metric, scores in spec.history.items()},
                inherited_rounds=stop - own_rounds,
            )
        )

    def to_bytes(self) -> bytes:
        """Gives the contents of the model's file, which `hb.load` opens too."""
        return native.write(self._spec)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model's file, for `hb.load` or the C library.

        Args:
            path: Where to write. If that fails, any file already there stays as it was.

        Examples:
            >>> model.save("model.hbm")
        """
        write_atomically(path, self.to_bytes())

    def to_onnx(self, path: str | os.PathLike[str]) -> None:
        """Writes the whole model as an ONNX graph, whose output `prediction` is `predict`'s.

        It needs the extra `onnx`. Where onnxruntime is installed, a graph that disagrees with the
        model is not written.

        Args:
            path: Where to write.

        Raises:
            ValueError: If ONNX cannot hold the model, such as one that reads free text.

        Examples:
            >>> model.to_onnx("model.onnx")
        """
        with needs_extra("onnx", "to_onnx"):
            from hornbeam.formats.exporters.onnx.export import export

        write_atomically(path, export(self._spec))

    def to_lightgbm(self, path: str | os.PathLike[str]) -> None:
        """Writes the trees as a LightGBM text model, which reads `features(X)`.

        Treelite and shap load that format too.

        Args:
            path: Where to write.

        Raises:
            ValueError: If the format cannot hold the model, such as one that needs an offset.

        Examples:
            >>> model.to_lightgbm("model.txt")
            >>> lightgbm.Booster(model_file="model.txt").predict(model.features(X))
        """
        from hornbeam.formats.exporters.to_lightgbm import export

        write_atomically(path, export(self._spec, self.feature_names))

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self.to_bytes(),)

    # skops, and so MLflow, will not call a function to open an object. It uses these two.
    def __getstate__(self) -> bytes:
        return self.to_bytes()

    def __setstate__(self, content: bytes) -> None:
        Model.__init__(self, native.read(content))

    def __repr__(self) -> str:
        from hornbeam.inspection.card import one_line

        return one_line(self._spec)

    def _repr_html_(self) -> str:
        from hornbeam.inspection.card import card

        return card(self._spec)


def require_model(model: object) -> None:
    if not isinstance(model, Model):
        raise TypeError(f"model must be a hornbeam.Model, not {type(model).__name__}")


def _unpickle(content: bytes) -> Model:
    """Opens a pickled model. Stored pickles name this function, so it must stay where it is."""
    return Model(native.read(content))
