"""A small table with every kind of column, and ways to write it."""

import csv
import datetime
import functools
import io
import json

import numpy as np
import polars as pl
import xlsxwriter

import hornbeam as hb

ROWS = 80
QUICK = ("--preset", "plain", "--n-estimators", 8, "--learning-rate", 0.5)


@functools.cache
def table():
    rng, start = np.random.default_rng(0), datetime.datetime(2024, 1, 1)
    days, minutes = rng.integers(0, 365, ROWS).tolist(), rng.integers(0, 500_000, ROWS).tolist()
    return pl.DataFrame(
        {
            "id": [f"{number:05}" for number in range(ROWS)],
            "city": rng.choice(["Zürich", "Oslo", "São Paulo", "Bonn, Rhein", None], ROWS).tolist(),
            "zip code": rng.choice(["00123", "123", "04567"], ROWS),
            "area": rng.uniform(20, 3000, ROWS).round(2),
            "rooms": rng.choice([1, 2, 3, 4, None], ROWS).tolist(),
            "income": rng.integers(1000, 900_000, ROWS),
            "change": rng.standard_normal(ROWS).round(1) + 0.0,
            "garden": rng.random(ROWS) < 0.5,
            "sold": [(start + datetime.timedelta(day)).date() for day in days],
            "seen": [start + datetime.timedelta(minutes=minute) for minute in minutes],
            "price": rng.uniform(1000, 9000, ROWS).round(2),
        }
    )


@functools.cache
def model():
    """Trained in Python. The target is noise, so that the trees test every column."""
    return hb.train(table().drop("id"), "price", preset="plain", n_estimators=8, learning_rate=0.5)


def rows(**spellings):
    """The header and the cells. A spelling is a function for the values of a type, by its name."""

    def spell(value):
        return spellings.get(type(value).__name__, lambda same: same)(value)

    return [table().columns, *([spell(value) for value in row] for row in table().rows())]


def delimited(cells=None, encoding="utf-8", **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(cells or rows())
    return text.getvalue().encode(encoding)


def json_lines(cells=None):
    names, *values = cells or rows()
    records = (dict(zip(names, row, strict=True)) for row in values)
    return "".join(json.dumps(record, default=str) + "\n" for record in records).encode()


def parquet(frame=None):
    content = io.BytesIO()
    (table() if frame is None else frame).write_parquet(content, row_group_size=30)
    return content.getvalue()


def workbook(**sheets):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"default_date_format": "yyyy-mm-dd hh:mm"}) as book:
        for name, cells in (sheets or {"houses": rows()}).items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(cells):
                sheet.write_row(number, 0, row)
    return content.getvalue()


def results(text):
    """A command's CSV output, by column."""
    names, *values = csv.reader(io.StringIO(text))
    return {name: [row[position] for row in values] for position, name in enumerate(names)}


def numbers(text, column="prediction"):
    return [float(cell) for cell in results(text)[column]]
