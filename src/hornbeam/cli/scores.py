"""Scores a model beside a constant guess."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from typer import Option

import hornbeam as hb
from hornbeam._types import Array, Floats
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
from hornbeam.cli.parameters import split_commas
from hornbeam.cli.tables import InputTable
from hornbeam.losses import LogLoss, SquaredError
from hornbeam.losses.kernel_loss import KernelLoss
from hornbeam.losses.names import saved_loss
from hornbeam.metric_names import parse_metric, with_options
from hornbeam.model import Model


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
    n_jobs: Threads = None,
    as_json: Json = False,
    read_options: ReadOptions,
) -> None:
    """Score a model on rows whose targets are known."""
    model, roles = open_model(model_file, data), Roles(target, weight, offset, group)
    table = InputTable(data, [*expected_names(model), *target], read_options)
    labelled = read_labelled_data(table, roles, model)
    scores = score(model, labelled, labelled, split_commas(metric or ()), n_jobs)
    lines = report.score_lines(f"Scores on {len(labelled):,} rows", scores)
    report.show({"rows": len(labelled), "scores": scores}, lines, as_json)


def score(
    model: Model, test: LabelledData, known: LabelledData, names: Sequence[str], n_jobs: int | None
) -> dict[str, report.Facts]:
    """Returns each metric for the model, and for the best constant for the `known` rows."""
    loss, y = _loss_of(model), _as_numbers(model, test.y)
    if loss.needs_groups and test.group is None:
        raise ValueError("a ranking is scored within each query; give --group COLUMN")
    with test.naming_lines():
        guesses = {
            "model": test.predictions(model, n_jobs),
            "constant": _constant_guess(model, loss, known, test),
        }
        return {
            name: {who: _measure(name, loss, y, guess, test) for who, guess in guesses.items()}
            for name in names or _usual_metrics(model, loss, y)
        }


def _loss_of(model: Model) -> KernelLoss:
    """Returns a model's loss. If it is imported or the user's own, the link stands for it."""
    gives_chances = model.classes or model._spec.link.name == "sigmoid"
    return saved_loss(model.params.loss) or (LogLoss() if gives_chances else SquaredError())


def _usual_metrics(model: Model, loss: KernelLoss, y: Array) -> list[str]:
    first = loss._default_metric or loss.name
    if model.classes:
        return [first, "accuracy", *(["auc"] if np.ptp(y) else [])]
    return list(dict.fromkeys([first, *loss._other_metrics]))


def _measure(name: str, loss: KernelLoss, y: Array, guess: Floats, test: LabelledData) -> float:
    return with_options(parse_metric(name), loss, test.group)(y, guess, test.weight)


def _as_numbers(model: Model, y: Array) -> Array:
    if not model.classes:
        return y.astype(np.float64)
    places = {label: place for place, label in enumerate(model.classes)}
    try:
        return np.array([places[label] for label in y.tolist()])
    except KeyError as error:
        raise ValueError(f"the model lacks the class {error.args[0]!r}") from None


def _constant_guess(
    model: Model, loss: KernelLoss, known: LabelledData, test: LabelledData
) -> Floats:
    y = _as_numbers(model, known.y)
    if model.classes:  # by hand, since the known rows may lack a class
        totals = np.bincount(y, known.weight, len(model.classes))
        shares = np.tile(totals / totals.sum(), (len(test), 1))
        return shares[:, -1] if model._spec.forest.output_count == 1 else shares
    constant = hb.train(
        np.zeros((len(known), 1)),
        y,
        sample_weight=known.weight,
        offset=known.offset,
        group=known.group,
        loss=loss,
        preset="plain",
        n_estimators=0,
    )
    return constant.predict(np.zeros((len(test), 1)), offset=test.offset)
