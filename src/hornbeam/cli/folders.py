"""Reads a folder of Parquet files, as Spark, Dask and Arrow write them."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from hornbeam.cli.damage import catching_panics, first_line
from hornbeam.cli.errors import InputError
from hornbeam.cli.forms import PARQUET_MAGIC
from hornbeam.cli.header import LINE
from hornbeam.cli.parquet_pages import check_pages
from hornbeam.warn import warn_user


def scan_folder(folder: Path) -> list[pl.LazyFrame]:
    """Returns a query for each file, all with the same columns. Lines count on through them."""
    parts, line = [], 1
    for path in _parquet_files(folder):
        name = path.relative_to(folder)
        try:
            with catching_panics(), path.open("rb") as file:
                check_pages(file)
                part = pl.scan_parquet(path, glob=False, hive_partitioning=False)
                parts.append(_with_partitions(part.with_row_index(LINE, line), name))
                line += part.select(pl.len()).collect().item()
        except pl.exceptions.PolarsError as error:
            raise InputError(f"{name} is cut short or damaged: {first_line(error)}") from None
    as_text = pl.selectors.by_name(_mixed_columns(parts), require_all=False).cast(pl.String)
    parts = [part.with_columns(as_text) for part in parts]
    merge = partial(pl.concat, how="diagonal_relaxed")
    empty = merge(part.clear() for part in parts).collect()
    return [x if x.collect_schema() == empty.schema else merge([empty.lazy(), x]) for x in parts]


def _parquet_files(folder: Path) -> list[Path]:
    if (folder / "_delta_log").is_dir():
        raise InputError("a Delta table keeps the files of deleted rows; export it as Parquet")
    is_parquet = {path: _is_parquet(path) for path in sorted(_visible_files(folder), key=str)}
    if not any(is_parquet.values()):
        raise InputError("the folder has no Parquet files; other forms are read one file at a time")
    if others := [str(path) for path in is_parquet if not is_parquet[path]]:
        warn_user(f"files that are not Parquet are left out: {others[0]} (files: {len(others):,})")
    return [path for path in is_parquet if is_parquet[path]]


def _visible_files(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Yields every file but a writer's markers, checksums and unfinished work."""
    if (real := folder.resolve()) in above:
        raise InputError(f"{folder} is a link to a folder that holds it")
    for path in folder.iterdir():
        if not path.name.startswith(".") and (not path.name.startswith("_") or "=" in path.name):
            yield from _visible_files(path, (*above, real)) if path.is_dir() else [path]


def _is_parquet(path: Path) -> bool:
    if path.is_fifo():  # opening it would wait for a writer
        return False
    with path.open("rb") as file:
        return file.read(len(PARQUET_MAGIC)) == PARQUET_MAGIC


def _with_partitions(part: pl.LazyFrame, path: Path) -> pl.LazyFrame:
    """Adds a column of text for each folder such as `zip=007`, unless the file has that column."""
    # polars' Hive reader overwrites the file's column, and reads 7 unless it is told every name.
    names = part.collect_schema()
    pairs = (map(unquote, name.split("=", 1)) for name in path.parent.parts if "=" in name)
    values = (pl.lit(value).alias(name) for name, value in pairs if name not in names)
    return part.with_columns(x.replace("__HIVE_DEFAULT_PARTITION__", None) for x in values)


def _mixed_columns(parts: list[pl.LazyFrame]) -> list[str]:
    """Returns the columns whose kind differs by file. polars would take dates for numbers."""
    kinds, zones = defaultdict(set), defaultdict(set)
    for name, dtype in {pair for part in parts for pair in part.collect_schema().items()}:
        if isinstance(dtype, pl.Datetime):
            zones[name].add(dtype.time_zone)
        kind = dtype.is_numeric(), dtype in (pl.Date, pl.Datetime), dtype.is_nested()
        if dtype != pl.Null:
            kinds[name].add(kind if any(kind) else dtype)
    return [name for name in kinds if len(kinds[name]) > 1 or len(zones[name]) > 1]
