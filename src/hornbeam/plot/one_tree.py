"""The plot of one tree."""

from typing import TYPE_CHECKING

from hornbeam._types import Label
from hornbeam.inspection.formatting import (
    brief,
    column_title,
    counted,
    shortened,
    signed,
    without_math,
)
from hornbeam.inspection.palette import GREY
from hornbeam.inspection.trees import Split, Tree
from hornbeam.model import Model
from hornbeam.plot.canvas import PLAIN, axes, literal, require_positive
from hornbeam.spec.condition import Condition

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# A level's width and a row's height in inches, at this size of font, and a box's width in letters.
_LEVEL, _ROW, _FONT, _LETTERS = 2.7, 0.52, 8.5, 24
# As shares of a level: the widest box, where the line to the children forks, and the last level.
_BOX, _FORK, _LAST_LEVEL = 0.64, 0.72, 0.7
_MOST_VALUES = 3
_SPLIT, _RAISES, _LOWERS = "#f2f2f2", "#f9dcc4", "#cfe6f4"


def tree(
    model: Model,
    number: int = 0,
    *,
    output: Label | None = None,
    max_depth: int = 4,
    start: int = 0,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draws one tree, from its root on the left to its leaves on the right.

    Args:
        model: A fitted model.
        number: The tree's number, from 0.
        output: The output to show, where a leaf has a value for each of several.
        max_depth: The levels to draw. A deeper branch is folded into a box that names its split.
        start: The split to draw from, such as a folded one; by default, the root.
        ax: The Axes to draw on; by default, those of a new figure.

    Returns:
        The matplotlib Axes.

    Examples:
        >>> hb.plot.tree(model, 0, max_depth=3)
    """
    require_positive(max_depth=max_depth)
    described = Tree(model._spec, number)
    if not 0 <= start < max(described.split_count, 1):
        raise ValueError(f"tree {number} has no split {start}: it has {described.split_count:,}")
    if output is not None and output not in described.outputs:
        adds_to = list(described.outputs) or "the only output"
        raise ValueError(f"tree {number} adds to {adds_to}, not to {output!r}")
    places = _lay_out(described, start or described.root, max_depth)
    outputs = described.outputs if output is None else (output,)
    ax, font = _sized_axes(ax, places)
    for node, place in places.items():
        if node < 0:
            text, colour = _leaf_box(described, node, outputs)
        elif place[0] == max_depth:
            below = sum(each < 0 for each, _ in described.walk(node))
            text, colour = f"split {node}, and\n{below:,} leaves below", "white"
        else:
            split = described.split(node)
            text, colour = _condition_text(split.condition), _SPLIT
            _draw_branches(ax, split, place, places, font)
        _draw_box(ax, place, text, colour, font)
    adds = f", for output {literal(outputs[0])}" if len(outputs) == 1 else ""
    ax.set_title(f"tree {described.number}{adds}", loc="left", **PLAIN)
    return ax


def _lay_out(tree: Tree, start: int, max_depth: int) -> dict[int, tuple[int, float]]:
    """Places each node at a depth and a row. A split lies midway between its children."""
    depths = dict(tree.walk(start, max_depth))
    ends = [node for node, depth in depths.items() if node < 0 or depth == max_depth]
    rows = {node: float(row) for row, node in enumerate(ends)}
    for node in reversed(depths):
        if node not in rows:
            rows[node] = sum(rows[child] for child in tree.children(node)) / 2
    return {node: (depth, rows[node]) for node, depth in depths.items()}


def _sized_axes(ax: "Axes | None", places: dict[int, tuple[int, float]]) -> tuple["Axes", float]:
    """Makes Axes for the tree, and a font size, which shrinks to fit the caller's Axes."""
    levels = max(depth for depth, _ in places.values()) + _LAST_LEVEL
    rows = max(row for _, row in places.values()) + 1
    scale = 1.0
    if ax is not None:
        width, height = (pixels / ax.figure.dpi for pixels in ax.bbox.size)
        scale = min(1, width / (levels * _LEVEL), height / (rows * _ROW))
    ax = axes(ax, levels * _LEVEL + 0.1, rows * _ROW + 0.4)
    ax.set(xlim=(-0.03, levels), ylim=(rows - 0.5, -0.5))
    ax.set_axis_off()
    return ax, _FONT * scale


def _condition_text(condition: Condition) -> str:
    names = [shortened(column_title(column.name), _LETTERS) for column in condition.columns]
    if condition.members is None:
        subject = shortened(condition.feature_name, _LETTERS) or names[0]
        return f"{subject}\n{condition.predicate(brief, None).replace('<=', '≤')}"
    count, relation = len(condition.members), condition.relation
    if len(names) > 1:
        return f"({names[0]},\n{names[1]})\n{relation} a set of {counted(count, 'pair')}"
    # As many labels as fit on two lines.
    for most in range(min(count, _LETTERS), -1, -1):
        predicate = condition.predicate(lambda label: shortened(brief(label), _LETTERS - 10), most)
        if len(lines := _wrapped(predicate)) <= 2:
            break
    return "\n".join([names[0], *lines])


def _wrapped(listing: str) -> list[str]:
    """Breaks lines only after commas, so that a label with spaces stays whole."""
    first, *items = listing.split(", ")
    lines = [first]
    for item in items:
        if len(lines[-1]) + len(item) + 2 <= _LETTERS:
            lines[-1] += f", {item}"
        else:
            lines[-1:] = [f"{lines[-1]},", item]
    return lines


def _leaf_box(tree: Tree, node: int, outputs: tuple[Label, ...]) -> tuple[str, str]:
    values = tree.leaf(node).values.tolist()
    by_output = dict(zip(tree.outputs, values, strict=False))
    if len(outputs) <= 1:
        value = by_output[outputs[0]] if outputs else values[0]
        return f"{tree.name(node)}: {signed(value)}", _RAISES if value > 0 else _LOWERS
    listed = ", ".join(map(signed, values[:_MOST_VALUES]))
    return f"{tree.name(node)}:\n{listed}{', …' if len(values) > _MOST_VALUES else ''}", "white"


def _draw_box(ax: "Axes", place: tuple[int, float], text: str, colour: str, font: float) -> None:
    box = {"boxstyle": "round,pad=0.35", "facecolor": colour, "edgecolor": GREY, "lw": 0.7}
    drawn = ax.text(*place, without_math(text), va="center", size=font, c="k", bbox=box, **PLAIN)
    # Capitals are wider than a count of letters allows for.
    room = _BOX * _LEVEL * font / _FONT * ax.figure.dpi
    drawn.set_fontsize(font * min(1, room / drawn.get_window_extent().width))


def _draw_branches(
    ax: "Axes",
    split: Split,
    place: tuple[int, float],
    places: dict[int, tuple[int, float]],
    font: float,
) -> None:
    (x, y), condition = place, split.condition
    for answer, child in ((True, split.yes), (False, split.no)):
        row = places[child][1]
        ax.plot([x, x + _FORK, x + _FORK, x + 1], [y, y, row, row], color=GREY, linewidth=0.9)
        left, size = x + _FORK + 0.02, 0.9 * font
        ax.text(left, row - 0.03, "yes" if answer else "no", va="bottom", size=size)
        if condition.missing_answer is answer:
            missing = "\nor ".join(["or missing", *map(brief, condition.also_missing)])
            ax.text(left, row + 0.06, missing, va="top", size=size, alpha=0.65)
