"""Tells a file's form from its start."""

import re

from hornbeam.cli.errors import InputError
from hornbeam.cli.header import FIRST_ROWS

GZIP_MAGIC, PARQUET_MAGIC = b"\x1f\x8b", b"PAR1"
ZIP_MAGIC, XLS_MAGIC = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_UNREAD_FORMS = {
    b"ARROW1\0": "an Arrow or Feather file",
    b"Obj\x01": "an Avro file",
    b"\x89HDF": "an HDF5 file",
    b"\x93NUMPY": "a NumPy array",
    b"SQLite format 3\0": "an SQLite database",
    b"7z\xbc\xaf": "a 7-Zip archive",
    b"BZh91AY&SY": "a bzip2 file",
    b"\xfd7zXZ": "an xz file",
    b"\x28\xb5\x2f\xfd": "a Zstandard file",
}
_ADVICE = "which is not read; give CSV, JSON Lines, Parquet or xlsx, with or without gzip"
# The quantifiers are possessive, as backtracking through a run of spaces takes cubic time.
# An object, or an array of them, perhaps after a comment.
_JSON_START = re.compile(r'\s*+(?:(?://|#|```)[^\r\n]*+\s*+)?\[?\s*+\{\s*+["}]')
_NUMBER = r"[-+]?(?:\d[\d,]*+(?:\.\d*+)?|\.\d++)(?:[eE][-+]?\d++)?"
_LIBSVM_TARGET, _LIBSVM_PAIR = re.compile(_NUMBER), re.compile(rf"(?:qid|\d++):{_NUMBER}")


def refuse_unread_form(sample: bytes) -> None:
    for magic, form in _UNREAD_FORMS.items():
        if sample.startswith(magic):
            raise InputError(f"it is {form}, {_ADVICE}")


def is_json(sample: str) -> bool:
    return bool(_JSON_START.match(sample))


def refuse_libsvm(sample: str, has_header: bool) -> None:
    """Refuses the sparse format of libsvm and SVMlight: a target, and `index:value` pairs."""
    lines = (line.partition("#")[0].strip() for line in sample.splitlines()[:FIRST_ROWS])
    for line in filter(None, lines):
        target, *pairs = line.split()
        if not _LIBSVM_TARGET.fullmatch(target) or not all(map(_LIBSVM_PAIR.fullmatch, pairs)):
            return
        # Without a header, cells that a tab or a comma parts could be numbers and times of day.
        if pairs and (has_header or {"\t", ","}.isdisjoint(line)):
            raise InputError(f"it is in the libsvm format, {_ADVICE}")
