"""Tells a table's data from skipped lines, blank rows and totals."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

import polars as pl

from hornbeam.cli.errors import InputError
from hornbeam.cli.header import LINE
from hornbeam.cli.options import ReadOptions
from hornbeam.cli.spellings import FILLER, filler_words
from hornbeam.warn import warn_user

_Frame = TypeVar("_Frame", pl.DataFrame, pl.LazyFrame)
_TEXTS = pl.exclude(LINE).to_physical().cast(pl.String)
_IS_FILLED = pl.any_horizontal(_TEXTS.str.strip_chars() != "").fill_null(False)
_IS_TOTAL = pl.coalesce(_TEXTS).str.contains(r"(?i)^\s*(grand )?(totals?|sum)\s*:?\s*$")


def without_skipped(rows: _Frame, options: ReadOptions) -> _Frame:
    return rows.filter(~pl.col(LINE).is_in(options.skip_line)) if options.skip_line else rows


def _without_filler(
    batches: Iterable[pl.DataFrame], options: ReadOptions
) -> Iterator[pl.DataFrame]:
    """Yields the batches without the rows whose every cell is missing or filler."""
    text = _TEXTS.str.strip_chars().str.to_lowercase()
    is_filler = text.is_in(list(filler_words(options))) | text.str.contains(FILLER)
    lines = pl.Series(dtype=pl.Int64)
    for batch in batches:
        is_kept = batch.select(pl.any_horizontal(~is_filler.fill_null(True))).to_series()
        lines.append(batch[LINE].filter(~is_kept))
        yield batch.filter(is_kept)
    warn_of_left_out(lines, "with only filler")


def warn_of_left_out(lines: pl.Series, which: str) -> None:
    if len(lines):
        warn_user(f"rows {which} are left out, the first at line {lines[0]} (rows: {len(lines):,})")


def data_rows(batches: Iterable[pl.DataFrame], options: ReadOptions) -> Iterator[pl.DataFrame]:
    """Yields the batches without blank and skipped rows, and with null for each empty cell."""
    totals, last, blank_lines = 0, None, pl.Series(dtype=pl.Int64)
    batches = (without_skipped(each, options) for each in batches)
    for batch in _without_filler(batches, options) if options.skip_unusable else batches:
        is_filled = batch.select(_IS_FILLED).to_series()
        blank_lines = blank_lines.append(batch[LINE].filter(~is_filled)).head(1)
        batch = batch.filter(is_filled).with_columns(pl.col(pl.String).replace("", None))
        totals += batch.select(_IS_TOTAL.sum()).item()
        last = batch.tail(1) if batch.height else last
        yield batch
    if last is None:
        return
    line = last[LINE].item()
    # It may be a record whose values are all missing, and then later results are a row too high.
    if (blank_lines < line).any():
        warn_user(f"rows with no values are left out, the first at line {blank_lines[0]}")
    if totals == 1 and last.select(_IS_TOTAL).item():
        cause = f"looks like a row of totals; --skip-line {line} leaves it out"
        if None in last.row(0):  # without gaps, it could be the record of something named Total
            raise InputError(cause, line)
        warn_user(f"line {line} {cause}")
