"""Writes batches of results, in the form that the file's name asks for."""

import gzip
import os
import sys
import tempfile
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import polars as pl

from hornbeam.cli.options import WriteOptions
from hornbeam.cli.output_names import CSV, JSON_LINES, PARQUET, TSV, warn_of_misleading_name
from hornbeam.cli.terminal import ESCAPES, JSON_ESCAPES
from hornbeam.formats.files import replacing

# A spreadsheet runs a cell that starts so, even in quotes or after spaces.
_FORMULA = "^(?:[\t\r\n]|\\s*[-=+@\uff0d\uff1d\uff0b\uff20])"
_NUMBER = r"^\s*[-+]?[.,]?[0-9][0-9.,]*(?:[eE][-+]?[0-9]+)?%?\s*$"
_FORMATS = {".tsv": TSV, ".parquet": PARQUET} | dict.fromkeys(
    (".jsonl", ".ndjson", ".json"), JSON_LINES
)


def check_output(path: str, *inputs: str | None, flag: str = "--output") -> None:
    """Refuses an output that cannot or must not be written, before the work is done."""
    if path == "-":
        return
    if os.path.isdir(path) or not os.path.isdir(os.path.dirname(path) or "."):
        raise ValueError(f"{flag} {path} must name a file in a folder that exists")
    if not os.path.exists(path) and not os.access(os.path.dirname(path) or ".", os.W_OK):
        raise ValueError(f"{flag} {path} is in a folder that cannot be written to")
    for each in inputs:
        if each and os.path.isfile(each) and os.path.exists(path) and os.path.samefile(each, path):
            raise ValueError(f"{flag} {path} would replace an input")
        is_inside = each and Path(each).resolve() in Path(path).resolve().parents
        if is_inside and path.lower().endswith(".parquet"):
            raise ValueError(f"{flag} {path} would become a part of the table in {each}")


def write_rows(batches: Iterable[pl.DataFrame], options: WriteOptions) -> None:
    name = options.output.lower()
    suffix = Path(name.removesuffix(".gz")).suffix
    if suffix in (".xlsx", ".xls", ".ods"):
        raise ValueError("workbooks are read but not written; give --output a name in .csv")
    written = JSON_LINES if options.as_json else _FORMATS.get(suffix, CSV)
    with ExitStack() as stack:
        file: Any = (
            sys.stdout.buffer if name == "-" else stack.enter_context(replacing(options.output))
        )
        is_terminal = file.isatty()
        if name.endswith(".gz"):
            file = stack.enter_context(gzip.GzipFile("", "wb", 6, file, mtime=0))
        if written == JSON_LINES:
            for text in map(pl.DataFrame.write_ndjson, batches):
                file.write((text.translate(JSON_ESCAPES) if is_terminal else text).encode())
        elif written == PARQUET:
            _write_parquet(batches, file)
        else:
            shown = _shown_text(options.raw_text, is_terminal)
            _write_delimited(batches, file, "\t" if written == TSV else ",", shown)
        file.flush()
    warn_of_misleading_name(options.output, written, name.endswith(".gz"))


def _write_delimited(
    batches: Iterable[pl.DataFrame], file: Any, separator: str, text: pl.Expr
) -> None:
    for number, batch in enumerate(batches):
        header = pl.DataFrame([batch.columns], orient="row").head(0 if number else 1)
        cells = batch.with_columns(text, pl.selectors.duration().dt.to_string())
        for rows in (header.with_columns(text), cells):
            file.write(rows.write_csv(include_header=False, separator=separator).encode())


def _shown_text(is_raw: bool, is_terminal: bool) -> pl.Expr:
    """Returns the columns of text, such that no spreadsheet or terminal takes them for orders."""
    text = (pl.selectors.string(include_categorical=True) | pl.selectors.enum()).cast(pl.String)
    text = text if is_raw else _disarmed(text)
    return text.str.replace_many(ESCAPES) if is_terminal else text


def _disarmed(text: pl.Expr) -> pl.Expr:
    is_formula = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
    return pl.when(is_formula).then("'" + text).otherwise(text).name.keep()


def _write_parquet(batches: Iterable[pl.DataFrame], file: Any) -> None:
    """Writes a file for each batch and joins them, since polars cannot add to a Parquet file."""
    with tempfile.TemporaryDirectory() as folder:
        parts = []
        for number, batch in enumerate(batches):
            parts.append(Path(folder, f"{number}.parquet"))
            batch.write_parquet(parts[-1], compression="lz4")
        pl.scan_parquet(parts, glob=False).sink_parquet(file)
