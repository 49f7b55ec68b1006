"""A folder of Parquet files, as Spark, Dask and Arrow write them."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from hornbeam.cli.header import LINE
from hornbeam.warn import warn_user

PARQUET_MAGIC = b"PAR1"
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def scan_folder(folder: Path) -> list[pl.LazyFrame]:
    """A query for each file. All have the same columns, and the lines count on through them."""
    parts, line = [], 1
    for path in _parquet_files(folder):
        try:
            part = pl.scan_parquet(
                path,
                glob=False,
                hive_partitioning=False,
                row_index_name=LINE,
                row_index_offset=line,
            )
            line += part.select(pl.len()).collect().item()
            parts.append(_with_partition(part, path.relative_to(folder)))
        except pl.exceptions.PolarsError as error:
            cause = str(error).splitlines()[0]
            raise ValueError(
                f"{path.relative_to(folder)} is cut short or damaged: {cause}"
            ) from None
    return _alike(parts)


def _parquet_files(folder: Path) -> list[Path]:
    if (folder / "_delta_log").is_dir():
        raise ValueError(
            "a Delta table keeps the files of deleted rows; export it as Parquet first"
        )
    is_parquet = {path: _is_parquet(path) for path in sorted(_visible_files(folder), key=str)}
    if not any(is_parquet.values()):
        raise ValueError("the folder has no Parquet files; other forms are read one file at a time")
    if others := [str(path) for path in is_parquet if not is_parquet[path]]:
        warn_user(f"files that are not Parquet are left out: {others[0]} (files: {len(others):,})")
    return [path for path in is_parquet if is_parquet[path]]


def _visible_files(folder: Path) -> Iterator[Path]:
    """Not a writer's markers, checksums and unfinished work, such as `_SUCCESS`."""
    for path in folder.iterdir():
        if path.name.startswith(".") or (path.name.startswith("_") and "=" not in path.name):
            continue
        yield from _visible_files(path) if path.is_dir() else [path]


def _is_parquet(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(PARQUET_MAGIC)) == PARQUET_MAGIC


def _with_partition(part: pl.LazyFrame, path: Path) -> pl.LazyFrame:
    """A folder named `city=Oslo` is a column of text, unless the file has that column itself."""
    names = part.collect_schema().names()
    pairs = (map(unquote, name.split("=", 1)) for name in path.parent.parts if "=" in name)
    return part.with_columns(
        pl.lit(None if value == _NO_PARTITION else value, pl.String).alias(name)
        for name, value in pairs
        if name not in names
    )


def _alike(parts: list[pl.LazyFrame]) -> list[pl.LazyFrame]:
    """A column has the type that holds it in every file, and is missing from any that lacks it."""
    schemas = [part.collect_schema() for part in parts]
    found: dict[str, set[pl.DataType]] = {}
    for schema in schemas:
        for name, dtype in schema.items():
            found.setdefault(name, set()).add(dtype)
    types = {name: _common_type(name, each - {pl.Null()} or each) for name, each in found.items()}
    return [
        part.select(_column(name, dtype, name in schema) for name, dtype in types.items())
        for part, schema in zip(parts, schemas, strict=True)
    ]


def _column(name: str, dtype: pl.DataType, is_present: bool) -> pl.Expr:
    values = pl.col(name) if is_present else pl.lit(None).alias(name)
    return values.cast(dtype, strict=not dtype.is_nested())  # a struct may gain fields


def _common_type(name: str, types: set[pl.DataType]) -> pl.DataType:
    """Text, unless they are of one kind; polars would join a date and a number by its days."""
    kinds = {
        (each.is_numeric(), each in (pl.Date, pl.Datetime), each.is_nested()) for each in types
    }
    if len(types) == 1 or (len(kinds) == 1 and any(*kinds)):
        empty = [pl.DataFrame(schema={name: each}) for each in sorted(types, key=str)]
        with suppress(pl.exceptions.PolarsError):  # two time zones
            return pl.concat(empty, how="vertical_relaxed").dtypes[0]
    return pl.String()
