"""Colours dots by the values of a column."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from hornbeam._types import Floats
from hornbeam.data.schema import Column
from hornbeam.data.values import Kind
from hornbeam.inspection.formatting import brief, column_title, label_text
from hornbeam.inspection.palette import GREY, SERIES
from hornbeam.plot.canvas import PLAIN, legend, literal, right_of
from hornbeam.plot.selecting import largest

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LOW_TO_HIGH = "viridis"


def ranks(data: Floats) -> Floats:
    """Ranks values from 0 to 1, so that an outlier does not leave the rest in one colour."""
    _, places, counts = np.unique(data, return_inverse=True, return_counts=True)
    if len(counts) < 2:
        return np.full(len(data), 0.5)
    middles = np.cumsum(counts) - counts / 2
    ranked: Floats = ((middles - middles[0]) / np.ptp(middles))[places]
    return ranked


@dataclass(frozen=True)
class Colouring:
    """A colour for each row: by the rank of a column's number, or by its label."""

    column: Column
    data: Floats

    def colours(self) -> Floats:
        """Gives `(rows, 4)` colours. Rare labels and missing values are grey."""
        from matplotlib import colormaps, colors

        result, known = np.tile(colors.to_rgba(GREY), (len(self.data), 1)), ~np.isnan(self.data)
        if self.column.kind is not Kind.CATEGORY:
            result[known] = colormaps[LOW_TO_HIGH](ranks(self.data[known]))
        for code, colour in self._by_code().items():
            result[self.data == code] = colors.to_rgba(colour)
        return result

    def draw_key(self, ax: "Axes") -> None:
        from matplotlib.lines import Line2D

        title, by_code = literal(column_title(self.column.name), 40), self._by_code()
        key = [(literal(label_text(self.column, code), 24), x) for code, x in by_code.items()]
        known = self.data[~np.isnan(self.data)]
        if self.column.kind is not Kind.CATEGORY and len(known):
            self._draw_scale(ax, known, title)
            return
        if not np.isin(self.data, list(by_code)).all():
            key.append(("missing" if np.isin(known, list(by_code)).all() else "other", GREY))
        dots = [Line2D([], [], marker="o", linestyle="", color=colour) for _, colour in key]
        legend(ax, dots, [label for label, _ in key], title)

    def _by_code(self) -> dict[float, str]:
        if self.column.kind is not Kind.CATEGORY:
            return {}
        codes, counts = np.unique(self.data[~np.isnan(self.data)], return_counts=True)
        shown = sorted(largest(counts, len(SERIES))[0])
        return dict(zip(codes[shown].tolist(), SERIES, strict=False))

    def _draw_scale(self, ax: "Axes", known: Floats, title: str) -> None:
        from matplotlib.cm import ScalarMappable

        place: Any = ax.inset_axes((right_of(ax) + 0.01, 0.05, 0.02, 0.9))
        bar = ax.figure.colorbar(ScalarMappable(cmap=LOW_TO_HIGH), cax=place)
        rows = np.argsort(known)[np.linspace(0, len(known) - 1, 3).astype(int)]
        labels = [literal(brief(self.column.decode(value))) for value in known[rows].tolist()]
        bar.set_ticks(ranks(known)[rows].tolist(), labels=labels)
        bar.set_label(title, **PLAIN)
