"""Turns the ways in which parsers fail into one kind of error."""

import gzip
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl
from fastexcel import FastExcelError

from hornbeam.cli.errors import InputError

_DAMAGE = (
    *(EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile),
    *(pl.exceptions.PolarsError, FastExcelError),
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
        cause = f"it is cut short or damaged: {str(error).splitlines()[0]}"
        raise InputError(cause, source=source) from None
    except ValueError as error:
        raise InputError(str(error), source=source) from None
