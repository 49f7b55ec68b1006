"""The commands that take a model and no rows."""

import sys
from typing import Annotated, Literal

from typer import Option

from hornbeam.cli import report
from hornbeam.cli.options import Json, ModelFile, Words
from hornbeam.cli.output_names import LIGHTGBM, ONNX, OWN_FORMAT, warn_of_misleading_name
from hornbeam.cli.writers import check_output
from hornbeam.loading import load
from hornbeam.model import Model
from hornbeam.params import only_given


def open_model(path: str, data: str | None = None) -> Model:
    if path == data == "-":
        raise ValueError("the model and the data cannot both be standard input")
    try:
        return load(_source(path))
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _source(path: str) -> str | bytes:
    return sys.stdin.buffer.read() if path == "-" else path


def inspect(model_file: ModelFile, as_json: Json = False) -> None:
    """Describe a model: its size, its columns and its parameters."""
    model = open_model(model_file)
    columns, offset = report.describe_columns(model), model._spec.schema.offset
    params = only_given(model.params)
    facts = {"rounds": model.n_rounds, "trees": model.n_trees, "leaves": model.n_leaves}
    lines = [report.model_line(model)]
    if offset:
        lines.append(f"Needs an offset: {offset.column or 'give --offset COLUMN'}")
    lines += report.column_lines(columns) + report.importance_lines(columns)
    if params:
        lines += ["", "Parameters", *report.aligned([[k, str(x)] for k, x in params.items()])]
    more = {"classes": model.classes, "offset": offset and offset.column, "columns": columns}
    report.show(facts | more | {"params": params}, lines, as_json)


def convert(
    model_file: ModelFile,
    *,
    output: Annotated[
        str,
        Option("--output", "-o", metavar="FILE", help="The file to write."),
    ],
    form: Annotated[
        Literal["hornbeam", "onnx", "lightgbm"] | None,
        Option("--format", help="By default onnx if the output ends in .onnx, else hornbeam."),
    ] = None,
    rounds: Annotated[int | None, Option(help="Keep only the first rounds.")] = None,
    missing: Annotated[
        float | None, Option(help="The value that an XGBoost model takes as missing.")
    ] = None,
    categories: Annotated[
        Words,
        Option(metavar="COLUMN=A,B,C", help="Labels in the order of their codes; may be repeated."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Write any model that hornbeam reads as hornbeam's own file, ONNX or LightGBM's."""
    check_model_output(output, model_file)
    labels = dict(map(_column_labels, categories)) if categories else None
    model = load(_source(model_file), rounds=rounds, missing=missing, categories=labels)
    form = form or ("onnx" if output.lower().endswith(".onnx") else "hornbeam")
    save, written = {
        "hornbeam": (model.save, OWN_FORMAT),
        "onnx": (model.to_onnx, ONNX),
        "lightgbm": (model.to_lightgbm, LIGHTGBM),
    }[form]
    save(output)
    warn_of_misleading_name(output, written)
    facts = {"output": output, "format": form}
    size = {"trees": model.n_trees, "leaves": model.n_leaves}
    lines = [report.model_line(model), f"Saved to {output}, in {written}"]
    report.show(facts | size, lines, as_json)


def check_model_output(path: str, *inputs: str | None) -> None:
    if path == "-":
        raise ValueError("--output must name a file, since the report goes to standard output")
    check_output(path, *inputs)


def _column_labels(word: str) -> tuple[str | int, list[str]]:
    column, _, labels = word.partition("=")
    if not labels:
        raise ValueError(f"--categories takes COLUMN=A,B,C, not {word!r}")
    return int(column) if column.isdecimal() else column, labels.split(",")
