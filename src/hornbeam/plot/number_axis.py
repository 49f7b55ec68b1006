"""An x axis for a column of numbers, times or durations, and strips for what it cannot hold."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from hornbeam._types import Array, Floats
from hornbeam.data.schema import Column
from hornbeam.inspection.formatting import column_title, in_units
from hornbeam.plot.canvas import PLAIN, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def number_axis(ax: "Axes", column: Column, data: Floats) -> Array:
    """Sets up the x axis for some finite values of a column, and gives them in its units."""
    from matplotlib.dates import ConciseDateFormatter

    x, unit = in_units(column, data)
    if x.dtype.kind == "M":
        ax.xaxis.update_units(x)  # type: ignore[no-untyped-call]
        locator = ax.xaxis.get_major_locator()
        ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    ax.set_xlabel(literal(column_title(column.name), 48) + unit, **PLAIN)
    return x


def strips_beside(ax: "Axes", names: Collection[str]) -> "Axes":
    """Makes narrow strips beside the x axis, at 0, 1 and so on, for missing and infinite values."""
    side = ax.inset_axes((1.02, 0, 0.1 * len(names), 1), sharey=ax)
    side.set_xticks(range(len(names)), names)
    side.set_xlim(-0.5, len(names) - 0.5)
    # Below, its labels would meet the last of the x axis.
    side.tick_params(length=0, labelleft=False, labelbottom=False, labeltop=True)
    side.set_facecolor((0.5, 0.5, 0.5, 0.08))
    side.spines[:].set_visible(False)
    return side
