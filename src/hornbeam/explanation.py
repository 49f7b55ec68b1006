"""SHAP values, with the rows that they explain."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from hornbeam._types import Array, ColumnName, Floats, Label
from hornbeam.data.schema import Column
from hornbeam.extras import needs_extra
from hornbeam.inspection import for_shap
from hornbeam.spec.model_spec import output_position

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """The SHAP values of some rows, from `Model.explain`.

    A row's values and its base value add up to its margin.

    Attributes:
        values: The SHAP values, as `(n, columns)`, or `(n, columns, K)` for K outputs.
        base_values: The mean margin in training plus the row's offset, as `(n,)` or `(n, K)`.
        data: The `(n, columns)` rows as the model read them: numbers, seconds and category codes,
            with NaN for what is missing or unseen.
        outputs: The class or the name of each of K outputs, or its number; empty for one output.
        predictions: What `predict` gives, shaped as `base_values`; None for a class's number.
        interactions: If they were asked for, `(n, columns, columns[, K])` SHAP interaction values.
            They are symmetric, and add up over either axis of columns to `values`.

    Examples:
        >>> explanation = model.explain(X)
        >>> explanation[0].plot()
    """

    values: Floats
    base_values: Floats
    data: Floats
    outputs: tuple[Label, ...]
    _columns: tuple[Column, ...] = field(kw_only=True)
    predictions: Floats | None = field(default=None, kw_only=True)
    interactions: Floats | None = field(default=None, kw_only=True)

    @property
    def columns(self) -> list[ColumnName]:
        """The names of the columns, in the order of `values`."""
        return [column.name for column in self._columns]

    def __len__(self) -> int:
        """Counts the rows."""
        return len(self.values)

    def __getitem__(self, rows: Any) -> "Explanation":
        """Selects rows by a position, a slice, a list of positions or a mask."""
        if isinstance(rows, tuple):
            raise TypeError("an explanation is indexed by rows; use .values or .for_output()")
        kept = np.atleast_1d(np.arange(len(self))[rows])
        return self._select(kept, data=self.data[kept])

    def _select(self, index: Any, **changes: Any) -> "Explanation":
        names = "values", "base_values", "predictions", "interactions"
        arrays = {name: each[index] for name in names if (each := getattr(self, name)) is not None}
        return replace(self, **arrays, **changes)

    def for_output(self, output: Label) -> "Explanation":
        """Selects the SHAP values of one class or output.

        Args:
            output: One of `outputs`, or the number of one that is no class.

        Returns:
            An explanation whose `values` are `(n, columns)`.

        Examples:
            >>> model.explain(X).for_output("setosa").values
        """
        return self._select((..., output_position(self.outputs, output)), outputs=())

    def display_data(self) -> Array:
        """Decodes `data` for display.

        Returns:
            An `(n, columns)` array of objects: labels for codes, times for seconds, and None for
            what is missing.
        """
        shown = np.empty(self.data.shape, object)
        for position, column in enumerate(self._columns):
            shown[:, position] = [column.decode(x) for x in self.data[:, position].tolist()]
        return shown

    def plot(self, **options: Any) -> "Axes":
        """Draws the waterfall plot of a single row, or the summary plot of several.

        Args:
            **options: The keyword arguments of `hb.plot.waterfall` or `hb.plot.summary`.

        Returns:
            The matplotlib Axes.
        """
        from hornbeam import plot

        return plot.waterfall(self, **options) if len(self) == 1 else plot.summary(self, **options)

    def to_shap(self) -> Any:
        """Converts to a `shap.Explanation`, for the plots of the shap package.

        Examples:
            >>> shap.plots.beeswarm(model.explain(X).to_shap())
        """
        with needs_extra("shap", "Explanation.to_shap"):
            import shap

        data, shown = np.empty(self.data.shape), np.empty(self.data.shape, object)
        for position, column in enumerate(self._columns):
            data[:, position], shown[:, position] = for_shap.values(column, self.data[:, position])
        return shap.Explanation(
            self.values,
            self.base_values,
            data,
            display_data=shown,
            feature_names=list(map(for_shap.name, self.columns)),
            output_names=list(map(for_shap.name, self.outputs)) or None,
        )

    def __repr__(self) -> str:
        outputs = f", {len(self.outputs)} outputs" if self.outputs else ""
        return f"<hornbeam.Explanation: {len(self):,} rows, {len(self.columns):,} columns{outputs}>"
