"""Measures a workbook before it is loaded, as its parser aborts if a sheet does not fit memory."""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

from hornbeam.cli import limits
from hornbeam.cli.damage import first_line
from hornbeam.cli.errors import InputError
from hornbeam.cli.forms import ZIP_MAGIC
from hornbeam.cli.sheet_extents import Extent, ods_extents, xlsb_extent, xlsx_extent

_CHUNK_BYTES = 2**20
_ODS_SHEETS = "content.xml"
# The parser reserves memory for as many strings as a workbook says that it has.
_STRING_COUNT = re.compile(rb"""uniqueCount\s*+=\s*+["']\+?0*+(\d{1,20})""")
# What zipfile raises for a broken index, an unknown method, a password, and broken data.
_BAD_ZIP = (zipfile.BadZipFile, RuntimeError, ValueError, OSError, OverflowError)


def read_within_limits(stream: Any, sheet: str | None) -> bytes:
    """Returns a workbook's bytes, unless it is past a limit. Of an xlsx, only `sheet` counts."""
    content: bytes = stream.read(limits.WORKBOOK_BYTES + 1)
    if len(content) > limits.WORKBOOK_BYTES:
        raise InputError(f"it is past the limit of {limits.WORKBOOK_BYTES:,} bytes for a workbook")
    try:
        if content.startswith(ZIP_MAGIC):
            _check_archive(zipfile.ZipFile(io.BytesIO(content)), len(content), sheet)
    except InputError:
        raise
    except _BAD_ZIP as error:
        raise InputError(f"it is cut short or damaged: {first_line(error)}") from None
    return content


def _check_archive(archive: zipfile.ZipFile, size: int, sheet: str | None) -> None:
    paths = {path.lower().replace("\\", "/") for path in archive.namelist()}
    if _ODS_SHEETS not in paths and not any("workbook." in path for path in paths):
        raise InputError("it is a zip archive, but not a workbook; unpack the table first")
    most = max(limits.UNPACKED_BYTES, limits.UNPACKED_FACTOR * size)
    if sum(part.file_size for part in archive.infolist()) > most:
        raise InputError(f"it unpacks to more than the limit of {most:,} bytes; save it as CSV")
    for part in archive.infolist():
        if part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            continue  # the parser cannot unpack it, and zipfile would do so without a bound
        if part.filename.lower().endswith("sharedstrings.xml"):
            _check_string_count(_chunks(archive, part), part.file_size)
        for extent in filter(_is_too_empty, _extents(archive, part)):
            name = _sheet_name(archive, part.filename) if "xl/workbook.xml" in paths else None
            if name is None or sheet in (name, None):
                raise _too_empty(extent, name)


def _check_string_count(chunks: Iterator[bytes], size: int) -> None:
    for found in filter(None, map(_STRING_COUNT.search, chunks)):
        if int(found[1]) > max(size, limits.SHEET_AREA):
            raise zipfile.BadZipFile(f"it claims {int(found[1]):,} strings in {size:,} bytes")


def _is_too_empty(extent: Extent) -> bool:
    most = max(limits.SHEET_AREA, extent.values / limits.SHEET_FILLED_SHARE)
    return extent.rows * extent.columns > most


def _too_empty(extent: Extent, sheet: str | None) -> InputError:
    return InputError(
        f"{'a sheet' if sheet is None else f'the sheet {sheet!r}'} spans {extent.rows:,} rows and "
        f"{extent.columns:,} columns for {extent.values:,} values, past the limit of "
        f"{limits.SHEET_AREA:,} cells; delete any stray cell far from the table, or save it as CSV"
    )


def _extents(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> Iterator[Extent]:
    path = part.filename.lower()
    if path == _ODS_SHEETS:
        yield from ods_extents(_chunks(archive, part))
    elif path.endswith(".bin") and "sheets/sheet" in path:
        yield xlsb_extent(archive.read(part))
    else:
        yield xlsx_extent(_chunks(archive, part))


def _chunks(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> Iterator[bytes]:
    """Yields a part's XML, cut only where no cell is parted from its value."""
    with archive.open(part) as file:
        rest = b""
        while more := file.read(_CHUNK_BYTES):
            text = rest + more
            end = max(text.rfind(b"</"), text.rfind(b"/>"), 0)
            yield text[:end]
            if len(rest := text[end:]) > limits.CELL_CHARACTERS:
                if not part.filename.endswith(".xml"):  # a picture
                    return
                raise InputError(f"it has {limits.LONG_CELL}")
        yield rest


def _sheet_name(archive: zipfile.ZipFile, path: str) -> str | None:
    """Returns the name of the sheet that an xlsx file stores at a path."""
    try:
        links, book = (
            ElementTree.fromstring(archive.read(f"xl/{name}"))
            for name in ("_rels/workbook.xml.rels", "workbook.xml")
        )
    except (LookupError, ValueError, ElementTree.ParseError):
        return None
    ids = {x.get("Id") for x in links if f"/{path}".endswith(x.get("Target", "?"))}
    sheets = (x for x in book.iterfind(".//{*}sheet") if ids.intersection(x.attrib.values()))
    return next((x.get("name") for x in sheets), None)
