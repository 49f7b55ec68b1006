"""Facts about a model, as JSON or as text for a terminal."""

import json
import math
import sys
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from hornbeam.cli.terminal import printable
from hornbeam.data.schema import Column
from hornbeam.data.values import Coding, Kind
from hornbeam.inspection.formatting import brief, rounded
from hornbeam.model import Model

Facts = dict[str, Any]
_SHOWN_LABELS, _TOP_COLUMNS = 3, 10


def describe_columns(model: Model) -> list[Facts]:
    gains = model.importance()
    total = sum(gains.values()) or 1.0
    schema = model._spec.schema
    hashed = {schema.columns[at].name for at in schema.coded_by(Coding.HASHES)}
    return [
        {"name": column.name, "kind": described.kind}
        | (_extent(column) if column.labels or described.kind != "text" else {})
        | ({"hashed": True} if column.name in hashed else {})
        | {"importance": gains[column.name] / total}
        for column, described in zip(schema.columns, model.schema, strict=True)
    ]


def _extent(column: Column) -> Facts:
    if column.kind is Kind.CATEGORY:
        return {"labels": len(column.labels), "examples": list(column.labels[:_SHOWN_LABELS])}
    ends = column.lowest, column.highest
    if not any(map(math.isfinite, ends)):
        return {}
    if column.kind is not Kind.DATETIME:
        return {"range": list(ends)}
    return {"range": [brief(x) if isinstance(x, datetime) else x for x in map(column.decode, ends)]}


def model_line(model: Model) -> str:
    classes = f"; classes {listed(model.classes, 10)}" if model.classes else ""
    loss = f"; loss {model.params.loss}" if model.params.loss else ""
    return f"Model: {model.n_trees:,} trees, {model.n_leaves:,} leaves{loss}{classes}"


def column_lines(columns: Sequence[Facts]) -> list[str]:
    rows = []
    for column in columns:
        values = " to ".join(map(_short, column.get("range", ())))
        if count := column.get("labels"):
            more = ", ..." * (count > _SHOWN_LABELS)
            values = f"{count:,} label{'s' * (count > 1)}: {listed(column['examples'])}{more}"
        if count == 0:
            values = "labels known only by their hashes" if "hashed" in column else "no values"
        if missing := column.get("missing"):
            values += f"; {missing:,} missing"
        rows.append([_short(column["name"]), column["kind"], values])
    return ["", "Columns", *aligned(rows)]


def importance_lines(columns: Sequence[Facts]) -> list[str]:
    top = sorted(columns, key=lambda column: -column["importance"])[:_TOP_COLUMNS]
    rows = [[_short(x["name"]), f"{x['importance']:6.1%}"] for x in top if x["importance"] > 0]
    return ["", "Top columns, by share of the gain", *aligned(rows)] if rows else []


def score_lines(title: str, scores: dict[str, Facts]) -> list[str]:
    rows = [
        [name, *(rounded(x, 5).replace(",", "") for x in pair.values())]
        for name, pair in scores.items()
    ]
    return [title, *aligned([["", "model", "constant guess"], *rows])]


def listed(values: Sequence[Any], most: int = _SHOWN_LABELS) -> str:
    return ", ".join(map(_short, values[:most])) + ", ..." * (len(values) > most)


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [f"  {'  '.join(map(str.ljust, row, widths))}".rstrip() for row in rows]


def _short(value: Any) -> str:
    text = f"{value:.10g}" if isinstance(value, float) else printable(str(value))
    return text if len(text) <= 40 else f"{text[:37]}..."


def show(facts: Facts, lines: Sequence[str], as_json: bool) -> None:
    # JSON has no NaN or infinity, so those become null.
    finite = json.loads(json.dumps(facts), parse_constant=lambda _: None)
    text = json.dumps(finite, indent=2) if as_json else "\n".join(map(printable, lines))
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)
