"""Reads JSON Lines as batches of text cells."""

import json
from collections.abc import Collection, Iterator
from typing import Any

import polars as pl

from hornbeam.cli import limits
from hornbeam.cli.errors import InputError
from hornbeam.cli.header import LINE
from hornbeam.cli.lines import LineReader

# Numbers keep their spelling, as in a CSV file. Unlike polars, this also takes the NaN that
# Python writes, and a key whose type changes from line to line.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)


def read_json_lines(
    text: LineReader, size: int, skipped: Collection[int]
) -> Iterator[pl.DataFrame]:
    """Yields batches, each with every key that has appeared so far."""
    keys: dict[str, Any] = {}
    fullest = 0
    while lines := text.read(size):
        records = {
            number: _record(line, number)
            for number, line in enumerate(lines, text.count - len(lines) + 1)
            if line.strip() and number not in skipped
        }
        # The fullest record tells the order of the columns, as others may lack keys.
        for record in sorted(records.values(), key=len, reverse=True):
            keys.update(record)
            fullest = max(fullest, len(record))
        _check_keys(len(keys), fullest)
        # An absent key takes no room in the file, but a cell in the batch.
        numbers, step = list(records), size // (len(keys) + 1) + 1
        for start in range(0, len(numbers) or 1, step):
            yield _batch(keys, {x: records[x] for x in numbers[start : start + step]})


def _check_keys(count: int, fullest: int) -> None:
    if count > limits.COLUMNS:
        raise InputError(f"it has {limits.MANY_COLUMNS}")
    if count - fullest > limits.EXTRA_KEYS:
        raise InputError(
            f"it has more than the limit of {limits.EXTRA_KEYS:,} keys beyond those of its fullest "
            "line; each key is a column, so put ids in values, not in keys"
        )


def _record(line: str, number: int) -> dict[str, Any]:
    if not line.lstrip().startswith("{"):
        raise _not_an_object(f"it starts with {line.lstrip()[0]!r}", number)
    try:
        pairs = _DECODER.decode(line).items()
        record = {k: x if x is None or isinstance(x, str) else json.dumps(x) for k, x in pairs}
    except (ValueError, RecursionError) as error:
        raise _not_an_object(getattr(error, "msg", "it is nested too deeply"), number) from None
    most = limits.CELL_CHARACTERS
    if len(line) > most and any(len(x or "") > most for x in record.values()):
        raise InputError(f"has {limits.LONG_CELL}", number)
    return record


def _not_an_object(cause: str, line: int) -> InputError:
    return InputError(f"is not one JSON object, as JSON Lines requires: {cause}", line)


def _batch(keys: Collection[str], records: dict[int, dict[str, Any]]) -> pl.DataFrame:
    rows = records.values()
    columns = [pl.Series(key, [each.get(key) for each in rows], pl.String) for key in keys]
    return pl.DataFrame([*columns, pl.Series(LINE, list(records), pl.Int64)])
