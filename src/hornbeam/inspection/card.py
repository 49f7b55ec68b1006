"""Summarises a model, as its `repr` and as a notebook's HTML."""

from collections import Counter
from collections.abc import Iterable, Sequence
from html import escape
from math import inf
from typing import Any

from hornbeam.inspection.formatting import column_title, counted, rounded, shortened
from hornbeam.inspection.importance import importance
from hornbeam.inspection.palette import BLUE
from hornbeam.params import only_given
from hornbeam.spec.model_spec import ModelSpec

_MOST_LISTED = 8
_CELL = "text-align:left;padding:1px 12px 1px 0;border:0"


def one_line(spec: ModelSpec) -> str:
    outputs = spec.output_labels
    facts = [counted(len(spec.schema.columns), "column")]
    if spec.classes:
        facts.append(counted(len(spec.classes), "class", "classes"))
    elif outputs:
        facts.append(counted(len(outputs), "output"))
    facts += [_size(spec), f"{spec.link.name} link"]
    facts += ["calibrated"] * bool(spec.link.is_calibrated or spec.calibration)
    if spec.has_threshold and spec.decision_threshold != 0.5:
        facts.append(f"threshold {spec.decision_threshold:.6g}")
    facts += [f"held-out {score}{_rows(spec)}" for score in _scores(spec)[:1]]
    return f"<hornbeam.Model: {', '.join(facts)}>"


def card(spec: ModelSpec) -> str:
    """Writes the HTML card."""
    table = _table((name, escape(text)) for name, text in facts(spec).items())
    given = only_given(spec.params).items()
    parameters = _table((name, escape(shortened(value, 80))) for name, value in given)
    # The two classes stop MathJax 2 and 3 from reading dollar signs as formulas.
    return (
        '<div class="tex2jax_ignore mathjax_ignore" style="display:inline-block;'
        'padding:8px 14px;border:1px solid #8886;border-radius:6px">'
        f"<b>hornbeam.Model</b>{table}{_ranking(spec)}"
        + (f"<details><summary>Parameters</summary>{parameters}</details>" if given else "")
        + "</div>"
    )


def facts(spec: ModelSpec) -> dict[str, str]:
    """Lists what there is to say of a model, as plain text by heading."""
    kinds = Counter(column.kind for column in spec.schema.columns)
    by_kind = ", ".join(f"{count:,} with {kind.plural}" for kind, count in sorted(kinds.items()))
    found = {
        "Columns": by_kind,
        "Classes": _listed(spec.classes or ()),
        "Outputs": "" if spec.classes else _listed(spec.output_labels) or "1",
        "Loss": shortened(spec.params.loss or "", 80),
        "Link": spec.link.name,
        "Size": f"{counted(spec.forest.round_count, 'round')}, {_size(spec)}",
        "Held out": ", ".join(_scores(spec)) + _rows(spec),
        "Needs": "an offset" if spec.schema.offset else "",
        "Threshold": f"{spec.decision_threshold:.6g}" if spec.has_threshold else "",
        "Probabilities": "calibrated" if spec.link.is_calibrated else "",
        "Intervals": "calibrated" if spec.calibration else "",
    }
    return {name: text for name, text in found.items() if text}


def _size(spec: ModelSpec) -> str:
    forest = spec.forest
    return f"{counted(forest.tree_count, 'tree')}, {counted(forest.leaf_count, 'leaf', 'leaves')}"


def _scores(spec: ModelSpec) -> list[str]:
    return [f"{shortened(name)} {rounded(score)}" for name, score in spec.final_scores().items()]


def _rows(spec: ModelSpec) -> str:
    """Says which rows the held-out scores are of, if the model records that."""
    return f" on {shortened(spec.held_out)}" if spec.held_out and _scores(spec) else ""


def _listed(labels: Sequence[Any]) -> str:
    rest = f", and {len(labels) - _MOST_LISTED:,} more" if len(labels) > _MOST_LISTED else ""
    return ", ".join(map(shortened, labels[:_MOST_LISTED])) + rest


def _ranking(spec: ModelSpec) -> str:
    try:
        kind, amounts = "effect on predictions", importance(spec, "effect", None)
    except ValueError:  # some imported models have no covers, and so no SHAP values
        kind, amounts = "splits", importance(spec, "splits", None)
    if not 0 < (total := sum(amounts.values())) < inf:
        return ""
    ranked = sorted(amounts, key=lambda name: -amounts[name])[:_MOST_LISTED]
    rows = [(shortened(column_title(name), 48), _bar(amounts[name] / total)) for name in ranked]
    return f"<b>Top columns, by {kind}</b>{_table(rows)}"


def _bar(share: float) -> str:
    style = f"display:inline-block;height:0.7em;width:{160 * share:.0f}px;background:{BLUE}"
    return f'<span style="{style}"></span> {share:.1%}'


def _table(rows: Iterable[tuple[str, str]]) -> str:
    """Writes an HTML table from pairs of a plain-text heading and an HTML cell."""
    cells = "".join(
        f'<tr><td style="{_CELL};opacity:0.7">{escape(name)}</td>'
        f'<td style="{_CELL}">{html}</td></tr>'
        for name, html in rows
    )
    return f'<table style="margin:4px 0 8px;border:0">{cells}</table>'
