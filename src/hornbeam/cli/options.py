"""The flags that several commands share."""

import functools
import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from typing import Annotated, Any, Literal

from typer import Argument, Option

from hornbeam.warn import warn_user

Words = list[str] | None

Data = Annotated[
    str,
    Argument(
        metavar="DATA", help="CSV, TSV, JSON Lines, xlsx, Parquet or its folder; - for stdin."
    ),
]
ModelFile = Annotated[
    str, Argument(metavar="MODEL", help="hornbeam's, XGBoost's, LightGBM's or CatBoost's file.")
]
Target = Annotated[
    list[str], Option("--target", "-t", metavar="COLUMN", help="What to predict; may be repeated.")
]
Weight = Annotated[str | None, Option(metavar="COLUMN", help="The rows' weights.")]
Offset = Annotated[str | None, Option(metavar="COLUMN", help="A known part of each row's margin.")]
Group = Annotated[
    str | None, Option(metavar="COLUMN", help="A query, or any id whose rows belong together.")
]
Json = Annotated[bool, Option("--json", help="Give the result as JSON.")]
Threads = Annotated[int | None, Option(help="Threads; by default, all usable.")]


@dataclass(frozen=True)
class ReadOptions:
    """The flags that say how to read a file, where the file itself leaves it unclear."""

    separator: Annotated[
        str | None, Option(metavar="CHARACTER", help="What parts the cells, or 'tab'.")
    ] = None
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="The file's encoding, such as cp1251.")
    ] = None
    sheet: Annotated[str | None, Option(metavar="NAME", help="The workbook's sheet.")] = None
    header_line: Annotated[
        int | None, Option(min=0, metavar="N", help="The line of the column names; 0 for none.")
    ] = None
    skip_line: Annotated[
        list[int] | None, Option(metavar="N", help="A line that is not data; may be repeated.")
    ] = None
    skip_unusable: Annotated[
        bool,
        Option("--skip-unusable", help="Leave out rows that lack the target, or are only filler."),
    ] = False
    decimal: Annotated[Literal["point", "comma"] | None, Option(help="The decimal mark.")] = None
    date_order: Annotated[
        Literal["day", "month"] | None, Option(help="Which comes first in 01/02/2024.")
    ] = None
    missing: Annotated[
        Words, Option(metavar="TEXT", help="One more spelling of no value; may be repeated.")
    ] = None
    not_missing: Annotated[
        Words, Option(metavar="TEXT", help="A label that only looks like no value, such as None.")
    ] = None

    def __post_init__(self) -> None:
        for text in self.missing or []:
            # A number with a decimal comma is no list.
            if "," in text and not re.fullmatch(r"-?[\d.]+,[\d.]+", text):
                warn_user(f"--missing takes {text!r} as one spelling; repeat the flag for several")


@dataclass(frozen=True)
class WriteOptions:
    """The flags that say where rows of results go, and what goes with them."""

    output: Annotated[
        str,
        Option("--output", "-o", metavar="FILE", help="A .csv, .tsv, .jsonl or .parquet file."),
    ] = "-"
    keep: Annotated[
        Words, Option(metavar="COLUMNS", help="Columns to copy to the result, such as ids.")
    ] = None
    as_json: Json = False
    raw_text: Annotated[
        bool, Option("--raw-text", help="Put no ' before text that looks like a formula.")
    ] = False


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def with_flag_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Shows Typer each argument that is a dataclass as a flag for each of its fields."""
    own = inspect.signature(command).parameters
    groups = {
        name: inspect.signature(own[name].annotation).parameters
        for name, each in own.items()
        if is_dataclass(each.annotation)
    }

    @functools.wraps(command)
    def gather(**values: Any) -> None:
        for name, flags in groups.items():
            values[name] = own[name].annotation(**{flag: values.pop(flag) for flag in flags})
        command(**values)

    flags = [each for name, each in own.items() if name not in groups]
    flags += [each for group in groups.values() for each in group.values()]
    signature = inspect.Signature([each.replace(kind=each.KEYWORD_ONLY) for each in flags])
    gather.__signature__ = signature  # type: ignore[attr-defined]
    gather.__annotations__ = {each.name: each.annotation for each in flags}
    return gather
