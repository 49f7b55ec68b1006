"""Tells a file's form from its start."""

import re

from hornbeam.cli.errors import InputError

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
# Comments and rows of only a target; then a target and its `index:value` pairs.
_LIBSVM_START = re.compile(
    r"(?:#[^\r\n]*+|[-+.\de]++(?: qid:\d++)? *+(?=[\r\n])|\s++)*+"
    r"[-+.,\de]++(?:[ \t]++qid:\d++)?(?:[ \t]++\d++:[-+.\de]++)++ *+(?:[#\r\n]|$)",
    re.IGNORECASE,
)


def refuse_unread_form(sample: bytes) -> None:
    for magic, form in _UNREAD_FORMS.items():
        if sample.startswith(magic):
            raise InputError(f"it is {form}, {_ADVICE}")


def is_json(sample: str) -> bool:
    return bool(_JSON_START.match(sample))


def refuse_libsvm(sample: str, has_header: bool) -> None:
    """Refuses the sparse format of libsvm and SVMlight."""
    found = _LIBSVM_START.match(sample)
    # Without a header, it could be a TSV file of a number and some times of day.
    if found and (has_header or "\t" not in found[0]):
        raise InputError(f"it is in the libsvm format, {_ADVICE}")
