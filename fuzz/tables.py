"""Fuzzes the command line's readers. Takes libFuzzer's arguments, after the corpus's folder.

Any outcome but a result or a refusal in one line is a finding. The seeds are written at each start.
An abort in a parser prints nothing, since standard error is captured, but it leaves its input.
"""

import contextlib
import datetime
import gzip
import io
import os
import random
import sys
import tempfile
import zipfile
import zlib
from pathlib import Path

import atheris
import polars as pl
import xlsxwriter

import hornbeam as hb

with atheris.instrument_imports(include=["hornbeam.cli"]):
    from hornbeam.cli import app, tables
    from hornbeam.cli.terminal import printable

from text_mutations import mutate_text

TABLE = pl.DataFrame(
    {
        "x": [1.5, None, -2000.25, 4.0],
        "city": ["Oslo", "São Paulo", 'a "b",\nc', None],
        "day": [datetime.datetime(2024, 1, 10 * n + 1, n) for n in range(4)],
        "y": [0.5, 1.5, 2.5, 3.5],
    }
)
TRAIN = "train DATA -t y -o OUT --no-score --preset plain --n-estimators 1 --n-jobs 1"
PREDICT = "predict MODEL DATA -o OUT --n-jobs 1"
# The first byte of an input chooses one of these, and the rest is the file.
COMMANDS = [
    TRAIN,
    f"{TRAIN} --skip-unusable --missing 4 --skip-line 3",
    TRAIN.replace("-t y", "-t 1"),
    TRAIN.replace("-t y", "-t 1 --header-line 0"),
    TRAIN.replace("DATA", "FOLDER"),
    f"{PREDICT} --keep city,day",
    f"{PREDICT} --keep x --json --header-line 2 --decimal comma --date-order day",
    "evaluate MODEL DATA -t y --skip-unusable --n-jobs 1",
]
FOLDER = tempfile.TemporaryDirectory()
PATHS = {name: Path(FOLDER.name, name) for name in ("MODEL", "FOLDER")} | {"OUT": Path(os.devnull)}
PATHS["DATA"] = PATHS["FOLDER"] / "part=1" / "data"


def workbook() -> bytes:
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"default_date_format": "yyyy-mm-dd"}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([["Title"], TABLE.columns, *TABLE.rows()]):
            sheet.write_row(number, 0, row)
        for column, form in enumerate(("hh:mm", "[h]:mm"), TABLE.width):
            sheet.write_column(1, column, [form, 0.25, 0.5], book.add_format({"num_format": form}))
        book.add_worksheet("notes").write("B2", "=1+1")
    return content.getvalue()


def parquet(frame: pl.DataFrame, compression: str) -> bytes:
    frame.write_parquet(content := io.BytesIO(), compression=compression, row_group_size=3)
    return content.getvalue()


def seeds() -> list[bytes]:
    text = TABLE.write_csv()
    typed = TABLE.cast({"city": pl.Categorical, "x": pl.Decimal(8, 2), "day": pl.Date})
    return [
        text.encode(),
        gzip.compress(text.encode()),
        TABLE.write_csv(separator="\t", line_terminator="\r\n").encode("utf-16"),
        "Sales\nx;city;day;y\n1.234,5 €;é;31.01.24 1:05 PM;(5)\n-;NA;;1%\n;;;\n".encode("cp1252"),
        b"x,city,day,y\n1,yes,31 Jan 2024,a\n2,no,2024-02-01T10:00:00.5+01:00,b\nTotal,,,3\n",
        b"0,1,2\n3,1,4\n1,5,9\n2,6,5\n",
        b"1 qid:1 1:0.5 3:2\n0 qid:1 2:1\n",
        TABLE.with_columns(tags=[1, 2]).write_ndjson().encode(),
        parquet(TABLE, "uncompressed"),
        parquet(typed.with_columns(wait=pl.duration(days=1)), "zstd"),
        workbook(),
    ]


def run_command(words: list[str]) -> tuple[int, list[str]]:
    """Returns the status and the lines of standard error, with any that a library wrote itself."""
    saved = os.dup(2)
    with tempfile.TemporaryFile() as errors, contextlib.redirect_stdout(io.StringIO()):
        os.dup2(errors.fileno(), 2)
        try:
            status = app.run(words)
        finally:
            sys.stderr.flush()
            os.dup2(saved, 2)
            os.close(saved)
        errors.seek(0)
        return status, errors.read().decode().split("\n")[:-1]


def check_table(content: bytes) -> None:
    choice = content[0] if content else 0
    PATHS["DATA"].write_bytes(content[1:])
    tables.BATCH_BYTES, tables.HEAD_CELLS = (2**22, 2**20) if choice < 128 else (64, 16)
    words = COMMANDS[choice % len(COMMANDS)].split()
    status, lines = run_command([str(PATHS.get(word, word)) for word in words])
    refusals = [line for line in lines if not line.startswith("hornbeam: warning: ")]
    assert (status, len(refusals)) in ((0, 0), (1, 1)), (words, status, lines)
    assert all(x.startswith("hornbeam: ") and x == printable(x) for x in lines), (words, lines)
    assert refusals != ["hornbeam: out of memory"], words


def mutate(content: bytes, max_size: int, seed: int) -> bytes:
    chance = random.Random(seed)
    choice = chance.randbytes(1) if chance.random() < 0.2 or not content else content[:1]
    return (choice + mutate_file(content[1:], max_size, chance))[:max_size]


def mutate_file(content: bytes, max_size: int, chance: random.Random) -> bytes:
    """Mostly changes what an archive holds, since its checksum would stop any other change."""
    if chance.random() < 0.9:
        with contextlib.suppress(Exception):  # the archive is broken already
            if content.startswith(b"\x1f\x8b"):
                inner = zlib.decompressobj(31).decompress(content, max_size)
                return gzip.compress(mutate_file(inner, max_size, chance), mtime=0)
            if content.startswith(b"PK"):
                return mutate_zip(content, max_size, chance)
    if b"\0" not in content and chance.random() < 0.5:
        return mutate_text(content, chance)
    # Keeping the size keeps Parquet's offsets true.
    return atheris.Mutate(content, chance.choice([len(content) or 1, max_size]))


def mutate_zip(content: bytes, max_size: int, chance: random.Random) -> bytes:
    archive, result = zipfile.ZipFile(io.BytesIO(content)), io.BytesIO()
    names = archive.namelist()
    chosen = chance.choices(names, [10 if "sheet1" in name else 1 for name in names])[0]
    with zipfile.ZipFile(result, "w", zipfile.ZIP_DEFLATED) as changed:
        for name in dict.fromkeys(names):
            part = archive.read(name)
            changed.writestr(name, mutate_file(part, max_size, chance) if name == chosen else part)
    return result.getvalue()


if __name__ == "__main__":
    hb.train(TABLE, "y", preset="plain", n_estimators=2).save(PATHS["MODEL"])
    TABLE.write_parquet(PATHS["DATA"].with_name("sound"), mkdir=True)
    if not (corpus := Path(sys.argv[1])).is_file():  # a file is a finding, to run again
        corpus.mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(seeds()):
            for choice in range(len(COMMANDS)):
                (corpus / f"seed-{number}-{choice}").write_bytes(bytes([choice]) + seed)
    atheris.Setup(sys.argv, atheris.instrument_func(check_table), custom_mutator=mutate)
    atheris.Fuzz()
