"""Reads the table in a workbook."""

import logging
from collections.abc import Collection
from typing import Any

import fastexcel
import polars as pl

from hornbeam.cli.damage import catching_panics
from hornbeam.cli.errors import InputError
from hornbeam.cli.header import FIRST_ROWS, LINE, Header, Rows, best_headers, check_header
from hornbeam.cli.headerless import refuse_data_as_header
from hornbeam.cli.options import ReadOptions
from hornbeam.cli.spellings import DAY_ZERO, as_text
from hornbeam.cli.workbook_size import read_within_limits

# Workbooks from old Macs count from 1904.
_DAYS_ZERO = (f"{DAY_ZERO} ", "1904-01-01 ")
# It would print a line for each empty column.
logging.getLogger("fastexcel").setLevel(logging.ERROR)


def read_workbook(stream: Any, expected: Collection[str], options: ReadOptions) -> pl.DataFrame:
    """Reads the rows below the header, on the one sheet whose header fits best."""
    content = read_within_limits(stream, options.sheet)
    with catching_panics():
        book = fastexcel.read_excel(content)
        if options.sheet not in (None, *book.sheet_names):
            raise InputError(f"there is no sheet {options.sheet!r}, only {book.sheet_names}")
        count = FIRST_ROWS + (options.header_line or 0)
        names = [options.sheet] if options.sheet else book.sheet_names
        sheets = {name: _first_rows(book, name, count) for name in names}
    headers = best_headers(sheets, expected, options.header_line)
    if len(headers) > 1:
        raise InputError(f"the table could be in any of the sheets {[*headers]}; give --sheet")
    sheet, header = headers.popitem()
    if options.header_line is None:
        refuse_data_as_header(header, sheets[sheet], expected)
    check_header(header)
    with catching_panics():
        return _rows_below(book, sheet, header)


def _rows_below(book: fastexcel.ExcelReader, sheet: str, header: Header) -> pl.DataFrame:
    def load(dtype: fastexcel.DType | None) -> pl.DataFrame:
        return book.load_sheet(
            sheet, header_row=None, skip_rows=header.line, schema_sample_rows=None, dtypes=dtype
        ).to_polars()

    columns = zip(header.names, load("string"), load("float"), load(None), strict=True)
    cells = pl.DataFrame([_exact(*forms).alias(name) for name, *forms in columns])
    return cells.with_columns((pl.int_range(pl.len()) + header.line + 1).alias(LINE))


def _first_rows(book: fastexcel.ExcelReader, sheet: str, count: int) -> Rows:
    first = book.load_sheet(sheet, header_row=None, skip_rows=0, n_rows=count, dtypes="string")
    return {n: [x or "" for x in row] for n, row in enumerate(first.to_polars().rows(), 1)}


def _exact(text: pl.Series, numbers: pl.Series, guessed: pl.Series) -> pl.Series:
    """Returns a column as text, but for durations, and fractions that a mark could misread."""
    if not text.count():
        return text
    is_whole = guessed.null_count() == text.null_count()
    if is_whole and guessed.dtype == pl.Duration:
        return guessed
    if is_whole and guessed.dtype.is_float() and (numbers != numbers.floor()).any():
        return numbers
    # fastexcel rounds a number to nine decimals as it makes it text.
    is_rounded = text.cast(pl.Float64, strict=False) != numbers
    return as_text(numbers).zip_with(is_rounded.fill_null(False), _without_day_zero(text))


def _without_day_zero(text: pl.Series) -> pl.Series:
    """Spells times of day as such. fastexcel gives them as dates, on the first day of its count."""
    dates = text.filter(text.str.contains(r"^\d{4}-\d\d-\d\d \d\d:"))
    for day in _DAYS_ZERO if len(dates) else ():
        if dates.str.starts_with(day).all():
            return text.str.strip_prefix(day)
    return text
