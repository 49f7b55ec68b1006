"""Rows with their targets, for training and for scoring."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from hornbeam._types import Array, Label
from hornbeam.cli.columns import FeatureColumns, stored_numbers
from hornbeam.cli.features import FeatureReader
from hornbeam.cli.header import LINE
from hornbeam.cli.kinds import infer_columns, lacks_value
from hornbeam.cli.labels import LabelMatcher
from hornbeam.cli.rows import warn_of_left_out
from hornbeam.cli.spellings import as_text, tidy
from hornbeam.cli.tables import InputTable
from hornbeam.cli.values import NUMBERS
from hornbeam.data.drift import Finding
from hornbeam.data.values import label_array
from hornbeam.diagnostics import Part, Row, diagnostic_of
from hornbeam.model import Model

_ARGUMENTS_BY_ROW = ("y", "sample_weight", "offset", "group", "prediction")


class Roles(NamedTuple):
    """The columns that are not features, as the user spells them."""

    targets: Sequence[str]
    weight: str | None = None
    offset: str | None = None
    group: str | None = None

    @property
    def names(self) -> list[str]:
        return [*self.targets, *(name for name in self[1:] if isinstance(name, str))]

    def in_table(self, table: InputTable) -> "Roles":
        others = (name and table.find(name) for name in (self.weight, self.offset, self.group))
        roles = Roles(table.find_listed(self.targets), *others)
        if len(set(roles.names)) < len(roles.names):
            raise ValueError("--target, --weight, --offset and --group must be different columns")
        return roles


@dataclass(frozen=True)
class LabelledData:
    """Rows with their features and targets, and their lines in the file."""

    source: str
    lines: Array
    features: FeatureColumns
    y: Array
    weight: Array | None
    offset: Array | None
    group: Array | None
    target_names: Sequence[str]
    # The labels that the model has not seen, which `features` has as missing.
    unseen: Sequence[Finding] = ()

    def __len__(self) -> int:
        return len(self.lines)

    def take(self, rows: Array) -> "LabelledData":
        vectors: dict[str, Any] = {
            k: x[rows] for k, x in vars(self).items() if isinstance(x, np.ndarray)
        }
        return replace(self, features=self.features.take(rows), **vectors)

    def arguments(self, offset_name: str | None) -> dict[str, Any]:
        """Returns the arguments of `hb.train`. The offset goes by name, for the model to keep."""
        X = self.features.table({offset_name: self.offset} if offset_name else {})
        others = {"sample_weight": self.weight, "offset": offset_name, "group": self.group}
        return {"X": X, "y": self.y if self.y.ndim == 1 else self._named_targets()} | others

    def _named_targets(self) -> pl.DataFrame:
        """Returns several targets with their names, which the model's outputs keep."""
        columns = (x.tolist() if x.dtype == object else x for x in self.y.T)
        return pl.DataFrame(dict(zip(self.target_names, columns, strict=True)))

    def predictions(self, model: Model, n_jobs: int | None) -> Array:
        offset = self.offset
        with self.naming_lines():
            parts = [
                model.predict(X, offset=None if offset is None else offset[rows], n_jobs=n_jobs)
                for rows, X in self.features.batches()
            ]
        return np.concatenate(parts)

    @contextmanager
    def naming_lines(self) -> Iterator[None]:
        """Turns the row numbers in the library's errors into lines of the file."""
        try:
            yield
        except ValueError as error:
            raise ValueError(diagnostic_of(error).reworded(self._as_line)) from None

    def _as_line(self, part: Part) -> Part:
        # Any other row, such as one of `eval_set`, is not counted through this file.
        if isinstance(part, Row) and part.column in _ARGUMENTS_BY_ROW:
            return f"line {self.lines[part.index]} of {self.source}"
        return part


def skip_unusable(table: InputTable, roles: Roles, classes: Sequence[Label] | None = None) -> None:
    """Leaves out the rows that lack a target, weight, offset or group, if the flag says so."""
    if not table.options.skip_unusable:
        return
    for name in roles.names:
        cells = table.cells(name)
        if name == roles.group:
            absent = _group_ids(cells[name]).is_null()
        else:
            absent = lacks_value(cells[name], table.options)
        if classes and name in roles.targets:  # a class may be spelled like a missing value
            absent &= LabelMatcher(classes).positions(as_text(cells[name])).is_null()
        if absent.all():
            raise ValueError(f"{table.name} has no row with a value for {name!r}")
        if absent.any():
            table.leave_out(lines := cells[LINE].filter(absent))
            warn_of_left_out(lines, f"without {name!r}")


def infer_labelled_data(
    table: InputTable,
    roles: Roles,
    features: Sequence[str],
    categorical: Collection[str],
    numeric: Collection[str],
) -> LabelledData:
    """Reads each column as the kind that its values have. `roles` are in the table's spelling."""
    amounts = [name for name in (roles.weight, roles.offset) if name]
    stored, lines = stored_numbers(table, features), table.cells()[LINE].to_numpy()
    names = [name for name in (*features, *roles.targets, *amounts) if name not in stored]
    frame = infer_columns(table, names, categorical, [*numeric, *amounts], roles.targets)
    y = [_required(table, frame[name], "target").to_numpy() for name in roles.targets]
    weight, offset = (
        _required(table, frame[name], role).to_numpy() if name else None
        for name, role in ((roles.weight, "weight"), (roles.offset, "offset"))
    )
    values = frame | stored
    return LabelledData(
        table.name,
        lines,
        FeatureColumns(len(lines), {name: values[name] for name in features}, table.scan),
        y[0] if len(y) == 1 else np.column_stack(y),
        weight,
        offset,
        _groups(table, roles.group) if roles.group else None,
        roles.targets,
    )


def read_labelled_data(
    table: InputTable, roles: Roles, model: Model, ignored: Collection[str] = ()
) -> LabelledData:
    """Reads each column as the kind that the model says."""
    table.load()
    roles = roles.in_table(table)
    skip_unusable(table, roles, model.classes)
    reader = FeatureReader(model, table, roles.offset, [*roles.names, *ignored])
    if shared := [name for name in roles.targets if name in reader.columns]:
        raise ValueError(f"the target {shared[0]!r} is one of the model's own columns")
    features, offsets = reader.read_all()
    reader.warn_of_unusable_values()
    # The features are read again only to show how the file writes its numbers.
    number_columns = [name for name in reader.columns if name in reader.numbers]
    numeric = [] if model.classes else roles.targets
    labelled = infer_labelled_data(
        table,
        roles._replace(offset=None),
        number_columns,
        roles.targets if model.classes else (),
        numeric,
    )
    y = _classes(table, roles.targets[0], model.classes) if model.classes else labelled.y
    columns = FeatureColumns(len(labelled), features, table.scan)
    return replace(labelled, features=columns, y=y, offset=offsets, unseen=reader.unseen_labels())


def _required(table: InputTable, values: pl.Series, role: str) -> pl.Series:
    absent = values.is_null()
    if absent.any():
        skip = "" if table.options.skip_unusable else "--skip-unusable to leave them all out, or "
        cause = (
            f"but every row needs a {role} (rows without: {absent.sum():,}); fill it in, or give "
            f"{skip}--not-missing if it is a label"
        )
        table.refuse(table.cells(values.name), values.name, absent, cause)
    return values


def _group_ids(cells: pl.Series) -> pl.Series:
    return tidy(as_text(cells))


def _groups(table: InputTable, name: str) -> Array:
    return _required(table, _group_ids(table.cells(name)[name]), "group").rank("dense").to_numpy()


def _classes(table: InputTable, name: str, classes: Sequence[Label]) -> Array:
    cells = table.cells(name)
    text = as_text(cells[name])
    positions = LabelMatcher(classes).positions(text, NUMBERS.parse_either(tidy(text)))
    if positions.has_nulls():
        listed = ", ".join([*map(repr, classes[:5]), *["..."] * (len(classes) > 5)])
        cause = f"which is not one of the model's classes: {listed}"
        if lacks_value(cells[name], table.options)[positions.is_null().arg_true()[0]]:
            cause += "; --skip-unusable leaves out every row without a target"
        table.refuse(cells, name, positions.is_null(), cause)
    return label_array(classes).take(positions.to_numpy())
