"""Warns when the name of an output suggests another format than the one that it has."""

from pathlib import Path

from hornbeam.warn import warn_user

OWN_FORMAT, ONNX, LIGHTGBM = "hornbeam's own format", "ONNX", "LightGBM's format"
CSV, TSV, JSON_LINES, PARQUET = "CSV", "TSV", "JSON Lines", "Parquet"
HTML = "HTML"
# Names such as .model, .bin and .out suggest nothing.
_SUFFIXES = {
    OWN_FORMAT: "hbm",
    ONNX: "onnx",
    LIGHTGBM: "lgb",
    CSV: "csv",
    TSV: "tsv tab",
    JSON_LINES: "jsonl ndjson",
    PARQUET: "parquet pq",
    HTML: "html htm",
    "a document": "pdf doc docx md",
    "JSON": "json",
    "text": "txt",
    "SQL": "sql",
    "source code": "c cpp h java js py r",
    "markup": "xml pmml yaml yml",
    "a pickle": "pkl pickle joblib",
    "another library's model": "ubj xgb bst cbm skops mlmodel pt h5",
    "another kind of table": "xlsx xls ods arrow feather avro orc npy npz db sqlite",
    "compression": "gz bz2 xz zst zip 7z tar",
}
_SUGGESTED = {f".{x}": form for form, suffixes in _SUFFIXES.items() for x in suffixes.split()}
# What else a format may fairly be called.
_ALSO = {CSV: ("text",), TSV: ("text",), JSON_LINES: ("text", "JSON"), LIGHTGBM: ("text",)}


def warn_of_misleading_name(path: str, written: str, is_gzip: bool = False) -> None:
    name = path.lower().removesuffix(".gz" if is_gzip else "")
    suggested = _SUGGESTED.get(Path(name).suffix, written)
    if suggested not in (written, *_ALSO.get(written, ())):
        warn_user(f"{path} is written in {written}, though its name suggests {suggested}")
