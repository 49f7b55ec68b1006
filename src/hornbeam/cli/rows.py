"""Tells a spreadsheet's data from its blank rows and its totals."""

from collections.abc import Iterator

import polars as pl

from hornbeam.cli.header import LINE
from hornbeam.cli.options import ReadOptions
from hornbeam.warn import warn_user

_TOTAL = r"(?i)^\s*(grand )?(totals?|sum)\s*:?\s*$"
_TEXTS = pl.exclude(LINE).cast(pl.String)
_IS_FILLED = pl.any_horizontal(_TEXTS.str.strip_chars() != "").fill_null(False)
_IS_TOTAL = pl.coalesce(_TEXTS).str.contains(_TOTAL)


def data_rows(batches: Iterator[pl.DataFrame], options: ReadOptions) -> Iterator[pl.DataFrame]:
    """Without blank and skipped rows, and with null for each empty cell."""
    totals, last, blank_lines = 0, None, pl.Series(dtype=pl.Int64)
    for batch in batches:
        batch = batch.filter(~pl.col(LINE).is_in(options.skip_line or []))
        is_filled = batch.select(_IS_FILLED).to_series()
        blank_lines = blank_lines.append(batch[LINE].filter(~is_filled)).head(1)
        batch = batch.filter(is_filled).with_columns(pl.col(pl.String).replace("", None))
        totals += batch.select(_IS_TOTAL.sum()).item()
        last = batch.tail(1) if batch.height else last
        yield batch
    if last is None:
        return
    # It may be a record whose values are all missing, and then later results are a row too high.
    for line in blank_lines.filter(blank_lines < last[LINE].item()):
        warn_user(f"rows with no values are left out, the first at line {line}")
    if totals == 1 and last.select(_IS_TOTAL).item():
        _report_totals(last)


def _report_totals(row: pl.DataFrame) -> None:
    """Without gaps, it could also be the record of something named Total."""
    line = row[LINE].item()
    message = f"line {line} looks like a row of totals; --skip-line {line} leaves it out"
    if None in row.row(0):
        raise ValueError(message)
    warn_user(message)
