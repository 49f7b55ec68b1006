"""What all the plots share: new figures, legends, and the escaping of text."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from hornbeam.extras import needs_extra
from hornbeam.inspection.formatting import shortened, without_math

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

# For text that holds a user's names, whatever their matplotlib settings are.
PLAIN: dict[str, Any] = {"usetex": False, "parse_math": True}


def axes(ax: "Axes | None", width: float = 7.5, height: float = 4.2) -> "Axes":
    """Returns the given Axes, or makes a figure of this size in inches."""
    if ax is None:
        with needs_extra("plot", "hb.plot"):
            from matplotlib import pyplot

        ax = pyplot.subplots(figsize=(width, height), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def axes_of_rows(ax: "Axes | None", labels: Sequence[str], row_height: float = 0.34) -> "Axes":
    """Makes Axes with a labelled line for each item, from the top. `literal` makes the labels."""
    width = 6.3 + 0.085 * max(map(len, labels))
    ax = axes(ax, width, 1.3 + row_height * max(len(labels), 4))
    ax.set_yticks(range(len(labels)), labels, **PLAIN)
    ax.set_ylim(len(labels) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    return ax


def right_of(ax: "Axes") -> float:
    """Finds the first free place on the right, past any strips, as a share of the Axes' width."""
    return 1.02 + sum(0.02 + 0.1 * len(side.get_xticks()) for side in ax.child_axes)


def legend(ax: "Axes", marks: "Sequence[Artist]", labels: Sequence[str], title: str = "") -> None:
    """Draws a legend on the right. `literal` makes the labels."""
    beside: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (right_of(ax), 1)}
    # Set afterwards, as older releases leave out a label that starts with an underscore.
    drawn = ax.legend(marks, ["-"] * len(marks), frameon=False, borderaxespad=0, **beside)
    drawn.set_title(title)
    for text, label in zip([drawn.get_title(), *drawn.get_texts()], [title, *labels], strict=True):
        text.set(text=label, **PLAIN)


def literal(value: Any, width: int = 32) -> str:
    """Shortens and escapes a value, so that matplotlib shows it as plain text."""
    return without_math(shortened(value, width))


def require_positive(**limits: int) -> None:
    for name, limit in limits.items():
        if limit < 1:
            raise ValueError(f"{name} must be at least 1, not {limit!r}")
