"""The command that makes a model."""

import warnings
from typing import Annotated, Any, NamedTuple

import polars as pl
from typer import Option

import hornbeam as hb
from hornbeam.cli import report
from hornbeam.cli.features import expected_names
from hornbeam.cli.header import is_unnamed
from hornbeam.cli.labelled_data import (
    LabelledData,
    Roles,
    infer_labelled_data,
    read_labelled_data,
    skip_unusable,
)
from hornbeam.cli.models import check_model_output, open_model
from hornbeam.cli.options import Data, Group, Json, Offset, ReadOptions, Target, Weight, Words
from hornbeam.cli.output_names import OWN_FORMAT, warn_of_misleading_name
from hornbeam.cli.parameters import ParameterFlags, read_parameters, split_commas, with_class_labels
from hornbeam.cli.scores import score
from hornbeam.cli.tables import InputTable
from hornbeam.cli.values import NUMBERS
from hornbeam.data.row_values import read_time
from hornbeam.data.splitting import Fold, RandomSplitter, later_folds
from hornbeam.data.tables.batched import open_for_training
from hornbeam.data.tables.from_python import read_vector
from hornbeam.data.targets import Targets
from hornbeam.model import Model
from hornbeam.warn import warn_user

_HELD_OUT_SHARE, _LEAST_UNITS_TO_HOLD_OUT = 0.2, 10


def train(
    data: Data,
    *,
    target: Target,
    output: Annotated[str, Option("--output", "-o", metavar="MODEL", help="The file to write.")],
    ignore: Annotated[Words, Option(metavar="COLUMNS", help="Columns to leave out.")] = None,
    numeric: Annotated[
        Words, Option(metavar="COLUMNS", help="Columns of numbers that look like codes: 007.")
    ] = None,
    weight: Weight = None,
    offset: Offset = None,
    group: Group = None,
    time: Annotated[
        str | None,
        Option(metavar="COLUMN", help="A column of times; the latest rows are held out."),
    ] = None,
    held_out: Annotated[
        str | None, Option(metavar="FILE", help="Rows for the report's score, and nothing else.")
    ] = None,
    eval_set: Annotated[
        str | None, Option(metavar="FILE", help="Rows that decide when to stop.")
    ] = None,
    init_model: Annotated[str | None, Option(metavar="MODEL", help="A model to continue.")] = None,
    no_score: Annotated[
        bool, Option("--no-score", help="Skip the second fit that the score takes.")
    ] = False,
    as_json: Json = False,
    read_options: ReadOptions,
    flags: ParameterFlags,
) -> None:
    """Train a model on DATA, and report how well it does on rows that it has not seen."""
    check_model_output(output, data, held_out, eval_set)
    base = open_model(init_model, data) if init_model else None
    if base and not offset and (trained := base._spec.schema.offset) and trained.column:
        offset = str(trained.column)
    job = _read_data(
        data, Roles(target, weight, offset, group), time, ignore, numeric, base, read_options, flags
    )
    test = job.read_more(held_out, read_options) if held_out else None
    if eval_set:
        job.params["eval_set"] = job.read_more(eval_set, read_options).arguments(job.roles.offset)
    model = job.fit(job.labelled)
    model.save(output)
    warn_of_misleading_name(output, OWN_FORMAT)
    _warn_of_missing_numbers(read_options.missing or [])
    scores = None if no_score else _held_out_scores(job, model, test)
    _report(model, job.labelled, job.ignored, scores, output, as_json)


def _warn_of_missing_numbers(spellings: list[str]) -> None:
    """Warns of codes such as -999. Scoring would notice a word among numbers, but not these."""
    words = pl.Series(spellings, dtype=pl.String)
    if codes := words.filter(NUMBERS.parse_either(words).is_not_null()).to_list():
        flags = " ".join(f"--missing {code}" for code in codes)
        warn_user(
            f"the model does not record which numbers mean missing: give {flags} to each command "
            "that uses it, and replace them with missing values in other programs"
        )


class _Job(NamedTuple):
    """The data and the parameters of a fit."""

    labelled: LabelledData
    roles: Roles
    ignored: list[str]
    params: dict[str, Any]
    base: Model | None

    def fit(self, rows: LabelledData, **changes: Any) -> Model:
        arguments = rows.arguments(self.roles.offset) | self.params | changes
        with rows.naming_lines():
            return hb.train(**arguments, init_model=self.base)

    def _outline(self) -> Model:
        """Makes a model that reads columns as the real one will. A callback's has every label."""
        found: list[Model] = []
        stump: dict[str, Any] = {
            "preset": "plain",
            "n_estimators": 1,
            "max_depth": 1,
            "derived_features": [],
        }
        stump |= {"early_stopping_rounds": 0, "validation_fraction": None, "verbose": False}
        if self.params.get("preset") == "best":
            stump["text"] = self.params.get("text", "auto")
        self.fit(self.labelled, callbacks=lambda state: found.append(state.model()), **stump)
        return found[0]

    def read_more(self, path: str, read_options: ReadOptions) -> LabelledData:
        """Reads another file by a model of one stump, so as to refuse it before the long fit."""
        outline = self.base or self._outline()
        table = InputTable(path, expected_names(outline), read_options)
        has_weights = self.roles.weight and table.matches(self.roles.weight)
        roles = self.roles if has_weights else self.roles._replace(weight=None)
        return read_labelled_data(table, roles, outline)


def _read_data(
    path: str,
    roles: Roles,
    time: str | None,
    ignore: Words,
    numeric: Words,
    base: Model | None,
    read_options: ReadOptions,
    flags: ParameterFlags,
) -> _Job:
    """Reads DATA, and the parameters that name its columns."""
    table = InputTable(path, [*roles.names, *split_commas(roles.targets)], read_options)
    table.load()
    roles, params = roles.in_table(table), read_parameters(flags, table)
    unused = {*table.find_listed(ignore), *filter(is_unnamed, table.names)}
    if base:
        labelled = read_labelled_data(table, roles, base, unused)
    else:
        skip_unusable(table, roles)
        others = unused.union(roles.names)
        features = [name for name in table.names if name not in others]
        if not features:
            raise ValueError(f"{table.name} has no column left to predict from")
        categorical = params.get("categorical", [])
        texts = [] if params.get("text") == "auto" else params.get("text", [])
        labelled = infer_labelled_data(
            table, roles, features, [*categorical, *texts], table.find_listed(numeric)
        )
        if set(categorical) & set(roles.targets):
            params.setdefault("loss", "log_loss")
            params["categorical"] = [name for name in categorical if name not in roles.targets]
    if time:
        params["time"] = table.find(time)
    if "class_weight" in params:
        params["class_weight"] = with_class_labels(params["class_weight"], labelled.y)
    ignored = (name for name in table.names if name in unused and name not in roles.names)
    return _Job(labelled, roles, list(filter(table.has_values, ignored)), params, base)


def _held_out_scores(job: _Job, model: Model, test: LabelledData | None) -> report.Facts | None:
    """Scores the model on `test`, or else a second model on rows that it was not fitted to."""
    known, params, source = job.labelled, job.params, None if test is None else test.source
    try:
        if test is None:
            known, test = map(known.take, _hold_out(known, bool(model.classes), params))
            with warnings.catch_warnings(action="ignore"):  # the first fit has given them
                model = job.fit(known)
        predictions = test.predictions(model, params.get("n_jobs"))
        scores = score(model, predictions, test, known, params.get("metric", ()))
    except ValueError as error:
        warn_user(f"the model is saved, but has no held-out score: {error}")
        return None
    return {
        "rows": len(test),
        "file": source,
        "latest": "time" in params and not source,
        "scores": scores,
    }


def _hold_out(labelled: LabelledData, has_classes: bool, params: dict[str, Any]) -> Fold:
    """Chooses the rows to hold out: the latest, or at random. No group is parted."""
    if "time" in params:
        column = open_for_training(labelled.features.table({}), [params["time"]])
        targets = Targets(labelled.y, group=labelled.group, time=read_time(column, params["time"]))
        return later_folds(targets, [1 - _HELD_OUT_SHARE])[0]
    seed = params.get("random_state", 0)
    y = read_vector(labelled.y).as_dictionary().codes if has_classes else labelled.y
    splitter = RandomSplitter(Targets(y, group=labelled.group), seed, by_class=has_classes)
    if splitter.count < _LEAST_UNITS_TO_HOLD_OUT:
        raise ValueError(f"it takes {_LEAST_UNITS_TO_HOLD_OUT} rows or groups, or --held-out")
    return Fold.of_mask(splitter.held_out(_HELD_OUT_SHARE))


def _describe_columns(model: Model, labelled: LabelledData) -> list[report.Facts]:
    """Describes the model's columns, with what only the rows can tell."""
    columns, missing = report.describe_columns(model), labelled.features.count_missing()
    for column in columns:
        values = labelled.features.values[column["name"]]
        column["missing"] = missing[column["name"]]
        if isinstance(values, pl.Series) and values.dtype == pl.Boolean:
            column["kind"] = "boolean"
        if column.get("labels", 0) == len(labelled) >= _LEAST_UNITS_TO_HOLD_OUT:
            warn_user(f"{column['name']!r} has a new label in every row; --ignore leaves it out")
    return columns


def _report(
    model: Model,
    labelled: LabelledData,
    ignored: list[str],
    held_out: report.Facts | None,
    output: str,
    as_json: bool,
) -> None:
    columns = _describe_columns(model, labelled)
    lines = [f"Read {len(labelled):,} rows", *report.column_lines(columns)]
    if ignored:
        lines.append(f"  Left out: {report.listed(ignored, 20)}")
    if held_out:
        source = f"of {held_out['file']}" if held_out["file"] else "held out from a trial fit"
        which = "" if held_out["file"] else "latest " if held_out["latest"] else "random "
        title = f"Scores on {held_out['rows']:,} {which}rows {source}"
        lines += ["", *report.score_lines(title, held_out["scores"])]
    lines += [*report.importance_lines(columns), "", report.model_line(model), f"Saved to {output}"]
    facts = {"output": output, "rows": len(labelled), "trees": model.n_trees}
    more = {"loss": model.params.loss, "classes": model.classes, "columns": columns}
    report.show(facts | more | {"ignored": ignored, "held_out": held_out}, lines, as_json)
