"""A flag for each training parameter, made from its definition."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import Field, fields, make_dataclass
from typing import TYPE_CHECKING, Annotated, Any, get_args

import polars as pl
from typer import Option

from hornbeam._types import Array
from hornbeam.cli.labels import LabelMatcher
from hornbeam.cli.options import Words, flag_of
from hornbeam.cli.tables import InputTable
from hornbeam.params import Params

# The parameters that are lists or dicts, whose flags may be repeated.
_SHAPES = {
    "initial_margin": "NUMBERS",
    "categorical": "COLUMNS",
    "text": "COLUMNS|auto",
    "derived_features": "KINDS|none",
    "monotone": "COLUMN=1|-1",
    "interactions": "COLUMNS",
    "class_weight": "CLASS=FACTOR",
    "metric": "NAMES",
}
# Links, and what only Python can pass.
_NOT_FOR_HELP = re.compile(
    r"`\{.*?\}`: |, or a `Loss`|, a function .*? scorer|, or a number above 1[^;]*"
    r"|\]\(.*?\)|[\[`]"
)
_PAIR_END = re.compile(r"=\s*+([-+.\de]++)\s*+(?:,|$)")


def _flag(parameter: "Field[Any]") -> Any:
    meaning = _NOT_FOR_HELP.sub("", parameter.metadata["meaning"])
    if parameter.name in _SHAPES:
        return Annotated[Words, Option(metavar=_SHAPES[parameter.name], help=meaning)]
    types = get_args(parameter.type)
    if types[:1] == (bool,):
        return Annotated[bool | None, Option(help=meaning)]
    if len(types) == 2 and types[0] in (int, float):
        return Annotated[parameter.type, Option(help=meaning)]
    return Annotated[str | None, Option(metavar="VALUE", help=meaning)]


if TYPE_CHECKING:
    ParameterFlags = Any
else:
    ParameterFlags = make_dataclass(
        "ParameterFlags", [(each.name, _flag(each), None) for each in fields(Params)]
    )


def read_parameters(flags: ParameterFlags, table: InputTable) -> dict[str, Any]:
    """Returns the given parameters, with the columns spelled as the table spells them."""
    readers: dict[str, Callable[[Any], Any]] = {
        "initial_margin": _margins,
        "categorical": table.find_listed,
        "text": lambda words: "auto" if words == ["auto"] else table.find_listed(words),
        "derived_features": lambda words: [] if words == ["none"] else split_commas(words),
        "monotone": lambda words: {table.find(name): x for name, x in pairs(words, "monotone")},
        "interactions": lambda words: [table.find_listed([word]) for word in words],
        "class_weight": _class_weights,
        "metric": split_commas,
    }
    given = {name: value for name, value in vars(flags).items() if value is not None}
    return {name: readers.get(name, _number_or_text)(value) for name, value in given.items()}


def with_class_labels(weights: Any, target: Array) -> Any:
    """Keys class weights by the target's own labels, which a flag can only spell as text."""
    if not isinstance(weights, dict):
        return weights
    classes = LabelMatcher(list(dict.fromkeys(target.ravel().tolist())))
    positions = classes.positions(pl.Series(list(weights)))
    return {
        name if position is None else classes.labels[position]: factor
        for (name, factor), position in zip(weights.items(), positions, strict=True)
    }


def split_commas(words: Sequence[str]) -> list[str]:
    return [part.strip() for word in words for part in word.split(",")]


def pairs(words: Sequence[str], parameter: str) -> Iterator[tuple[str, Any]]:
    for word in words:
        start = 0
        # A name may hold a comma, so only one that follows a pair's number parts two pairs.
        for found in _PAIR_END.finditer(word):
            if found.start() > start:
                yield word[start : found.start()].strip(), _number_or_text(found[1])
                start = found.end()
        if not start or word[start:].strip():
            raise ValueError(f"{flag_of(parameter)} takes {_SHAPES[parameter]}, not {word!r}")


def _margins(words: Sequence[str]) -> Any:
    numbers = [_number_or_text(part) for part in split_commas(words)]
    return numbers[0] if len(numbers) == 1 else numbers


def _class_weights(words: Sequence[str]) -> Any:
    return "balanced" if words == ["balanced"] else dict(pairs(words, "class_weight"))


def _number_or_text(value: Any) -> Any:
    for number in (int, float) if isinstance(value, str) else ():
        with suppress(ValueError):
            return number(value)
    return value
