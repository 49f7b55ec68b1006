"""How the command's time grows with the rows and the columns of a table, for each form of file."""

import argparse
import contextlib
import functools
import io
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import fmean

import numpy as np
import polars as pl
import xlsxwriter

from hornbeam.cli import main as hornbeam
from timing import describe_machine

# Rows and columns. Each is also timed with ten times the rows, and with ten times the columns.
SHAPES = {"tall": (10_000, 10), "wide": (50, 150)}
# Ten, and room for noise and for the cache. Quadratic time would give a hundred.
MOST_GROWTH = 15
ROWS_PER_PART = 1000


def make_table(rows: int, columns: int) -> pl.DataFrame:
    """A target, and columns of fractions and whole numbers, with a label in every tenth."""
    rng = np.random.default_rng(0)

    def column(number: int) -> np.ndarray:
        if number % 10 == 9:
            return rng.choice(["ash", "elm", "oak"], rows)
        return rng.integers(0, 1000, rows) if number % 2 else rng.random(rows).round(4)

    return pl.DataFrame({f"x{n}" if n else "y": column(n) for n in range(columns)})


def write_folder(table: pl.DataFrame, path: Path) -> None:
    for number, part in enumerate(table.iter_slices(ROWS_PER_PART)):
        part.write_parquet(path / f"part={number}" / "0.parquet", mkdir=True)


def write_workbook(table: pl.DataFrame, path: Path) -> None:
    with xlsxwriter.Workbook(path, {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([table.columns, *table.rows()]):
            sheet.write_row(number, 0, row)


WRITERS: dict[str, Callable[[pl.DataFrame, Path], object]] = {
    "csv": pl.DataFrame.write_csv,
    "tsv.gz": functools.partial(
        pl.DataFrame.write_csv, separator="\t", compression="gzip", check_extension=False
    ),
    "jsonl": pl.DataFrame.write_ndjson,
    "parquet": pl.DataFrame.write_parquet,
    "folder": write_folder,
    "xlsx": write_workbook,
}


def command(*arguments: object) -> None:
    with contextlib.redirect_stdout(io.StringIO()):
        if hornbeam(list(map(str, arguments))):
            raise SystemExit(f"hornbeam failed on {arguments}")


def cpu_seconds(run: Callable[[], None]) -> float:
    """Unlike the clock, this is the same whether or not a small table is worth several threads."""
    start = time.process_time()
    run()
    return time.process_time() - start


def measure(form: str, rows: int, columns: int, turns: int) -> dict[str, float]:
    """The CPU seconds of `train` and `predict`. With no trees, nearly all of that is reading."""
    with tempfile.TemporaryDirectory() as folder:
        data, model, results = (Path(folder, name) for name in ("data", "model", "results"))
        WRITERS[form](make_table(rows, columns), data)
        flags = "--target", "y", "--preset", "plain", "--n-estimators", 0, "--no-score"
        commands = {
            "train": functools.partial(command, "train", data, *flags, "--output", model),
            "predict": functools.partial(command, "predict", model, data, "--output", results),
        }
        return {
            name: fmean(cpu_seconds(run) for _ in range(turns)) for name, run in commands.items()
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--forms", nargs="+", choices=WRITERS, default=list(WRITERS))
    parser.add_argument("--shape", nargs=2, type=int, metavar=("ROWS", "COLUMNS"))
    parser.add_argument("--turns", type=int, default=1)
    options = parser.parse_args()
    print(describe_machine())
    measure("csv", 100, 10, 1)  # imports, and starts the threads
    worst = 0.0
    for rows, columns in [options.shape] if options.shape else SHAPES.values():
        print(f"\n{f'{rows:,} x {columns:,}':18}{'CPU s':>8}{'10x rows':>12}{'10x columns':>13}")
        for form in options.forms:
            base = measure(form, rows, columns, 3 * options.turns)
            taller = measure(form, 10 * rows, columns, options.turns)
            wider = measure(form, rows, 10 * columns, options.turns)
            for name, seconds in base.items():
                growths = taller[name] / seconds, wider[name] / seconds
                worst = max(worst, *growths)
                print(f"{form:9}{name:9}{seconds:8.3f}{growths[0]:11.1f}x{growths[1]:12.1f}x")
    if worst > MOST_GROWTH:
        raise SystemExit(f"ten times the cells took {worst:.1f} times as long")


if __name__ == "__main__":
    main()
