"""Decides a graph's inputs: their names, their types and the columns that they hold."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from hornbeam._types import ColumnName
from hornbeam.data.schema import Column, Schema
from hornbeam.data.values import DroppedLabels, Kind, fit_doubles
from hornbeam.formats.exporters.onnx.graph import OUTPUT, ExportError


class InputKind(Enum):
    """What an input holds for a column."""

    FEATURE = auto()  # a double that the trees test as it stands
    NUMERIC_LABEL = auto()
    TEXT_LABEL = auto()


@dataclass(frozen=True, slots=True)
class Input:
    """One input tensor, and the positions of the columns that it holds."""

    name: str
    columns: range
    is_text: bool


@dataclass(frozen=True, slots=True)
class Signature:
    """A graph's inputs, and the name of its offset input if it has one."""

    inputs: tuple[Input, ...]
    input_kinds: tuple[InputKind, ...]  # one for each column
    offset: str | None

    @property
    def names(self) -> list[str]:
        return [each.name for each in self.inputs] + ([self.offset] if self.offset else [])


def signature_of(schema: Schema) -> Signature:
    input_kinds = tuple(_input_kind(schema, *each) for each in enumerate(schema.columns))
    are_text = [input_kind is InputKind.TEXT_LABEL for input_kind in input_kinds]
    wanted: list[ColumnName]
    if schema.by_position and len(set(are_text)) == 1:  # a tensor has only one type
        wanted, spans = ["X"], [range(len(input_kinds))]
    else:
        wanted = [column.name for column in schema.columns]
        spans = [range(position, position + 1) for position in range(len(input_kinds))]
    if schema.offset:
        wanted.append("offset" if schema.offset.column is None else schema.offset.column)
    names = _distinct_names(wanted)
    offset = names.pop() if schema.offset else None
    inputs = (Input(name, span, are_text[span[0]]) for name, span in zip(names, spans, strict=True))
    return Signature(tuple(inputs), input_kinds, offset)


def label_texts(column: Column) -> list[str]:
    """Lists the strings that stand for a column's labels, in the order of their codes."""
    texts = [str(label) for label in column.labels]
    _require_utf8(texts, f"column {column.name!r} has the label")
    return texts


def _input_kind(schema: Schema, position: int, column: Column) -> InputKind:
    if column.kind is not Kind.CATEGORY or (schema.by_position and schema.arrays_hold_codes):
        return InputKind.FEATURE
    has_dropped_text = schema.dropped_labels.get(position) is DroppedLabels.TEXT
    is_text = has_dropped_text or not fit_doubles(column.labels)
    return InputKind.TEXT_LABEL if is_text else InputKind.NUMERIC_LABEL


def _distinct_names(wanted: Sequence[ColumnName]) -> list[str]:
    """Makes names unique by adding underscores. ONNX reserves the empty name for no tensor."""
    _require_utf8(map(str, wanted), "a column has the name")
    exact, taken, names = set(wanted), {"", OUTPUT}, []
    for each in wanted:
        name = str(each)
        while name in taken or (name != each and name in exact):
            name += "_"
        taken.add(name)
        names.append(name)
    return names


def _require_utf8(texts: Iterable[str], owner: str) -> None:
    for text in texts:
        try:
            text.encode()
        except UnicodeEncodeError:
            raise ExportError(f"{owner} {text!r}, which UTF-8 cannot hold") from None
