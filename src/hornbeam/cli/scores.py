"""The command that scores a model beside a constant guess, and may write its report."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from typer import Option

from hornbeam._types import Floats
from hornbeam.cli import report
from hornbeam.cli.features import expected_names
from hornbeam.cli.labelled_data import LabelledData, Roles, read_labelled_data
from hornbeam.cli.models import open_model
from hornbeam.cli.options import (
    Data,
    Group,
    Json,
    ModelFile,
    Offset,
    ReadOptions,
    Target,
    Threads,
    Weight,
    Words,
)
from hornbeam.cli.output_names import HTML, warn_of_misleading_name
from hornbeam.cli.parameters import split_commas
from hornbeam.cli.tables import InputTable
from hornbeam.cli.writers import check_output
from hornbeam.data.drift import Finding
from hornbeam.data.row_values import class_numbers
from hornbeam.data.tables.from_python import read_vector
from hornbeam.data.targets import Targets
from hornbeam.model import Model
from hornbeam.review.page import build_report
from hornbeam.review.scores import Scores, compare, loss_of


def evaluate(
    model_file: ModelFile,
    data: Data,
    *,
    target: Target,
    metric: Annotated[
        Words, Option(metavar="NAMES", help="Metrics; by default, those that suit the model.")
    ] = None,
    weight: Weight = None,
    offset: Offset = None,
    group: Group = None,
    report_file: Annotated[
        str | None,
        Option("--report", metavar="FILE", help="Also write a page for a reviewer, as HTML."),
    ] = None,
    n_jobs: Threads = None,
    as_json: Json = False,
    read_options: ReadOptions,
) -> None:
    """Score a model on rows whose targets are known."""
    if report_file == "-":
        raise ValueError("--report must name a file, since the scores go to standard output")
    if report_file is not None:
        check_output(report_file, model_file, data, flag="--report")
    model, roles = open_model(model_file, data), Roles(target, weight, offset, group)
    table = InputTable(data, [*expected_names(model), *target], read_options)
    labelled, names = read_labelled_data(table, roles, model), split_commas(metric or ())
    predictions = labelled.predictions(model, n_jobs)
    scores = score(model, predictions, labelled, labelled, names)
    facts: report.Facts = {"rows": len(labelled), "scores": scores}
    lines = report.score_lines(f"Scores on {len(labelled):,} rows", scores)
    if report_file is not None:
        _save_report(model, predictions, labelled, names, report_file, n_jobs)
        facts["report"] = report_file
        lines += ["", f"Saved the report to {report_file}"]
    report.show(facts, lines, as_json)


def score(
    model: Model, predictions: Floats, test: LabelledData, known: LabelledData, names: Sequence[str]
) -> Scores:
    """Scores the predictions for `test`, and the best constant for the `known` rows."""
    loss = loss_of(model._spec)
    if loss.needs_groups and test.group is None:
        raise ValueError("a ranking is scored within each query; give --group COLUMN")
    targets = _targets(model, test), _targets(model, known)
    with test.naming_lines():
        return compare(model._spec, loss, predictions, *targets, names)


def _save_report(
    model: Model,
    predictions: Floats,
    labelled: LabelledData,
    names: Sequence[str],
    path: str,
    n_jobs: int | None,
) -> None:
    X, targets = labelled.features.in_memory(), _targets(model, labelled)
    findings = _with_unseen(model.check(X, n_jobs=n_jobs), labelled.unseen)
    with labelled.naming_lines():
        build_report(model, X, targets, predictions, names, findings, n_jobs).save(path)
    warn_of_misleading_name(path, HTML)


def _with_unseen(findings: list[Finding], unseen: Sequence[Finding]) -> list[Finding]:
    """Tells unseen labels from missing values, which is what the file's reader has made them."""
    counts = {each.column: each.count for each in unseen}
    corrected = (
        x._replace(count=x.count - counts.get(x.column, 0)) if x.problem == "missing_value" else x
        for x in findings
    )
    return [*unseen, *(each for each in corrected if each.count > 0)]


def _targets(model: Model, rows: LabelledData) -> Targets:
    with rows.naming_lines():
        y = class_numbers(read_vector(rows.y), model.classes, "y") if model.classes else rows.y
    return Targets(y.astype(np.float64), rows.weight, rows.offset, rows.group)
