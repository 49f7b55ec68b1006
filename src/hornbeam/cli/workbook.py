"""Reads the table in a workbook."""

from collections.abc import Collection
from functools import partial

import fastexcel
import polars as pl

from hornbeam.cli.errors import InputError
from hornbeam.cli.header import FIRST_ROWS, LINE, Rows, best_headers, check_header
from hornbeam.cli.options import ReadOptions
from hornbeam.cli.spellings import as_text


def read_workbook(content: bytes, expected: Collection[str], options: ReadOptions) -> pl.DataFrame:
    """Reads the rows below the header, on the one sheet whose header fits best."""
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
    check_header(header)
    load = partial(
        book.load_sheet, sheet, header_row=None, skip_rows=header.line, schema_sample_rows=None
    )
    forms = load(dtypes="string"), load(dtypes="float"), load()
    columns = zip(header.names, *(form.to_polars() for form in forms), strict=True)
    cells = pl.DataFrame([_exact(*forms).alias(name) for name, *forms in columns])
    return cells.with_columns((pl.int_range(pl.len()) + header.line + 1).alias(LINE))


def _first_rows(book: fastexcel.ExcelReader, sheet: str, count: int) -> Rows:
    first = book.load_sheet(sheet, header_row=None, skip_rows=0, n_rows=count, dtypes="string")
    return {n: [x or "" for x in row] for n, row in enumerate(first.to_polars().rows(), 1)}


def _exact(text: pl.Series, numbers: pl.Series, guessed: pl.Series) -> pl.Series:
    """Returns a column as text, or as numbers if it has fractions that a mark could misread."""
    is_numeric = guessed.dtype.is_float() and guessed.null_count() == text.null_count()
    if is_numeric and (numbers != numbers.floor()).any():
        return numbers
    # fastexcel rounds a number to nine decimals as it makes it text.
    is_rounded = text.cast(pl.Float64, strict=False) != numbers
    return as_text(numbers).zip_with(is_rounded.fill_null(False), text)
