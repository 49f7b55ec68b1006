"""The table in a workbook."""

from collections.abc import Collection
from functools import partial

import fastexcel
import polars as pl

from hornbeam.cli.header import FIRST_ROWS, LINE, Header, Row, check_header, find_header
from hornbeam.cli.options import ReadOptions
from hornbeam.cli.spellings import as_text


def read_workbook(content: bytes, expected: Collection[str], options: ReadOptions) -> pl.DataFrame:
    try:
        book = fastexcel.read_excel(content)
        sheet, header = _choose_sheet(book, expected, options)
        load = partial(
            book.load_sheet, sheet, header_row=None, skip_rows=header.line, schema_sample_rows=None
        )
        forms = load(dtypes="string"), load(dtypes="float"), load()
        columns = zip(header.names, *(form.to_polars() for form in forms), strict=True)
    except fastexcel.FastExcelError as error:
        cause = str(error).splitlines()[0]
        raise ValueError(f"the file is damaged, or is not a workbook: {cause}") from None
    cells = pl.DataFrame([_exact(*forms).alias(name) for name, *forms in columns])
    return cells.with_columns((pl.int_range(pl.len()) + header.line + 1).alias(LINE))


def _choose_sheet(
    book: fastexcel.ExcelReader, expected: Collection[str], options: ReadOptions
) -> tuple[str, Header]:
    if options.sheet not in (None, *book.sheet_names):
        raise ValueError(f"there is no sheet {options.sheet!r}, only {book.sheet_names}")
    headers = {}
    for sheet in [options.sheet] if options.sheet else book.sheet_names:
        count = FIRST_ROWS + (options.header_line or 0)
        first = book.load_sheet(sheet, header_row=None, skip_rows=0, n_rows=count, dtypes="string")
        rows = [Row(line, cells) for line, cells in enumerate(first.to_polars().rows(), 1)]
        if header := find_header(rows, expected, options.header_line):
            headers[sheet] = header
    # A header's score ends with its width, which is no reason to prefer a sheet.
    best = max((header.score[:-1] for header in headers.values()), default=())
    sheets = [sheet for sheet, header in headers.items() if header.score[:-1] == best] or [""]
    if len(sheets) > 1:
        raise ValueError(f"the table could be in any of the sheets {sheets}; give --sheet")
    return sheets[0], check_header(headers.get(sheets[0]), options.header_line)


def _exact(text: pl.Series, numbers: pl.Series, guessed: pl.Series) -> pl.Series:
    """Fractions stay numbers, so that no decimal mark can misread them. All else becomes text."""
    is_numeric = guessed.dtype.is_float() and guessed.null_count() == text.null_count()
    if is_numeric and (numbers != numbers.floor()).any():
        return numbers
    # fastexcel rounds a number to nine decimals as it makes it text.
    is_rounded = text.cast(pl.Float64, strict=False) != numbers
    return as_text(numbers).zip_with(is_rounded.fill_null(False), text)
