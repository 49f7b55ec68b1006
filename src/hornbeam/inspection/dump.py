"""Writes a tree as text, with a line for each node."""

from hornbeam.data.schema import Column
from hornbeam.inspection.formatting import column_title, counted, exact, printable, rounded
from hornbeam.inspection.trees import Leaf, Split, Tree

# Nodes name their children, so a very deep tree need not grow ever wider.
_DEEPEST_INDENT = 32


def dump(tree: Tree, max_labels: int | None) -> str:
    if max_labels is not None and max_labels < 1:
        raise ValueError(f"max_labels must be at least 1, or None for all, not {max_labels!r}")
    heading = f"tree {tree.number}: round {tree.round}, "
    heading += counted(tree.split_count + 1, "leaf", "leaves")
    lines = [heading + (f", adds to {', '.join(map(exact, tree.outputs))}" if tree.outputs else "")]
    for node, depth in tree.walk(tree.root):
        text = _leaf(tree.leaf(node)) if node < 0 else _split(tree, tree.split(node), max_labels)
        lines.append(f"{'  ' * min(depth, _DEEPEST_INDENT)}{tree.name(node)}: {text}")
    return "\n".join(lines)


def _leaf(leaf: Leaf) -> str:
    return f"{', '.join(map(exact, leaf.values.tolist()))} (cover {rounded(leaf.cover)})"


def _split(tree: Tree, split: Split, max_labels: int | None) -> str:
    condition = split.condition
    names = ", ".join(map(_name, condition.columns))
    subject = names if len(condition.columns) == 1 else f"({names})"
    subject = printable(condition.feature_name) or subject
    ways = f"yes: {tree.name(split.yes)}, no: {tree.name(split.no)}"
    if condition.missing_answer is not None:
        missing = " or ".join(["missing", *map(exact, condition.also_missing)])
        ways += f", {missing}: {'yes' if condition.missing_answer else 'no'}"
    notes = f"gain {rounded(split.gain)}, cover {rounded(split.cover)}"
    notes += f", by {condition.derived_by}" if condition.derived_by else ""
    return f"{subject} {condition.predicate(exact, max_labels)}? {ways} ({notes})"


def _name(column: Column) -> str:
    name = column.name
    return repr(name) if isinstance(name, str) and not name.isidentifier() else column_title(name)
