"""Turns the ways in which parsers fail into one kind of error."""

import gzip
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl
from fastexcel import FastExcelError

from hornbeam.cli.errors import InputError

_DAMAGE = (
    *(EOFError, zlib.error, gzip.BadGzipFile),
    *(pl.exceptions.PolarsError, pl.exceptions.PanicException, FastExcelError),
)


@contextmanager
def errors_from(source: str) -> Iterator[None]:
    """Turns the errors of readers and their libraries into an `InputError` with this source."""
    try:
        yield
    except InputError as error:
        error.source = source
        raise
    except UnicodeDecodeError as error:
        shown = error.object[max(error.start - 10, 0) : error.end + 10]
        cause = f"it is not a table in {error.encoding}, as it has {shown!r}; give --encoding"
        raise InputError(cause, source=source) from None
    except _DAMAGE as error:
        cause = f"it is cut short or damaged: {first_line(error)}"
        raise InputError(cause, source=source) from None
    except ValueError as error:
        raise InputError(str(error), source=source) from None


def first_line(error: BaseException) -> str:
    return str(error).partition("\n")[0][:200]


@contextmanager
def catching_panics() -> Iterator[None]:
    """Turns a panic of a parser in Rust into an error, without the lines that Rust prints."""
    sys.stderr.flush()
    with open(os.dup(2), "wb") as saved, open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        except BaseException as error:
            if type(error).__name__ != "PanicException":  # each extension has a class of its own
                raise
            raise pl.exceptions.ComputeError("its parser failed") from None
        finally:
            os.dup2(saved.fileno(), 2)


def collect(rows: pl.LazyFrame) -> pl.DataFrame:
    with catching_panics():
        return rows.collect()
