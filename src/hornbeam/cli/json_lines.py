"""Reads JSON Lines as batches of text cells."""

import json
from collections.abc import Collection, Iterator
from typing import Any, TextIO

import polars as pl

from hornbeam.cli.errors import InputError
from hornbeam.cli.header import LINE

# Numbers keep their spelling, as in a CSV file. Unlike polars, this also takes the NaN that
# Python writes, and a key whose type changes from line to line.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)


def read_json_lines(text: TextIO, size: int, skipped: Collection[int]) -> Iterator[pl.DataFrame]:
    """Yields batches, each with every key that has appeared so far."""
    keys: dict[str, Any] = {}
    start = 1
    while lines := text.readlines(size):
        records = {
            number: _record(line, number)
            for number, line in enumerate(lines, start)
            if line.strip() and number not in skipped
        }
        start += len(lines)
        # The fullest record tells the order of the columns, as others may lack keys.
        for record in sorted(records.values(), key=len, reverse=True):
            keys.update(record)
        columns = [_column(key, [each.get(key) for each in records.values()]) for key in keys]
        yield pl.DataFrame([*columns, pl.Series(LINE, list(records), pl.Int64)])


def _record(line: str, number: int) -> dict[str, Any]:
    cause = f"it starts with {line.lstrip()[0]!r}"
    try:
        if line.lstrip().startswith("{"):
            return dict(_DECODER.decode(line))
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", "it is nested too deeply")
    raise InputError(f"is not one JSON object, as JSON Lines requires: {cause}", number)


def _column(key: str, values: list[Any]) -> pl.Series:
    cells = [x if x is None or isinstance(x, str) else json.dumps(x) for x in values]
    return pl.Series(key, cells, pl.String)
