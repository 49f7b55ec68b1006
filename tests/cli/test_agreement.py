"""The same rows get the same bits from the command line, from Python and from C."""

import csv
import datetime
import io
import json
import zoneinfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import hornbeam as hb
from c_interface import Row, opened, predict_arrow
from helpers import fit

ROWS, ZONE = 60, zoneinfo.ZoneInfo("America/New_York")
# From the last days of winter time.
START = datetime.datetime(2024, 3, 8, tzinfo=datetime.UTC)


def after(microseconds):
    return datetime.timedelta(microseconds=int(microseconds))


# Each makes a few distinct values, some of them as close as their type allows.
KINDS = {
    "number": lambda rng: [x := rng.normal(), float(np.nextafter(x, 9)), rng.normal() * 1e200],
    "count": lambda rng: rng.integers(-(10**15), 10**15, 4).tolist(),
    "flag": lambda rng: [False, True],
    "word": lambda rng: ["ash", "東京", 'a, "b"', "007", "7", "a label of over twelve bytes"],
    "code": lambda rng: [7, -3, 2**60, 2**60 + 1],
    "day": lambda rng: [
        START.date() + datetime.timedelta(int(n)) for n in rng.integers(-9e4, 9e4, 4)
    ],
    "moment": lambda rng: [
        (START + after(n)).astimezone(ZONE) for n in (0, 1, *rng.integers(4e11, size=3))
    ],
    "clock": lambda rng: [
        START.replace(tzinfo=None) + after(n) for n in (0, 1, rng.integers(1e15))
    ],
    "wait": lambda rng: [after(n) for n in (0, 1, *rng.integers(-1e12, 1e12, 3))],
}
UNSEEN = {"word": ["yew"], "code": [2**60 + 2]}


def random_case(seed):
    """A model in which every value matters, and new rows with gaps and unseen labels."""
    rng = np.random.default_rng(seed)
    pools = {name: [*KINDS[name](rng), None] for name in rng.permutation(list(KINDS)).tolist()}

    def draw(rows, extra):
        full = {name: [*pool, *extra.get(name, [])] for name, pool in pools.items()}
        return [{k: pool[rng.integers(len(pool))] for k, pool in full.items()} for _ in range(rows)]

    training = draw(400, {})
    y = [sum(pools[name].index(value) for name, value in row.items()) + 0.5 for row in training]
    model = fit(training, y, n_estimators=30, categorical=["code"], category_splits="both")
    return hb.load(model.to_bytes()), draw(ROWS, UNSEEN)


def as_json(row):
    def plain(value):
        value = pd.Timedelta(value) if isinstance(value, datetime.timedelta) else value
        return value.isoformat() if hasattr(value, "isoformat") else value

    return {name: plain(value) for name, value in row.items()}


def python_forms(rows, table, names):
    frame = table.to_pandas(integer_object_nulls=True)
    return {
        "dicts": rows,
        "JSON": json.loads(json.dumps(list(map(as_json, rows)))),
        "tuples": [tuple(row[name] for name in names) for row in rows],
        "array": np.array([[row[name] for name in names] for row in rows], object),
        "columns": table.to_pydict(),
        "Arrow": pa.concat_tables([table[:7], table[7:]]),
        "stream": table.to_reader(9),
        "polars": pl.from_arrow(table).cast({"word": pl.Categorical}),
        "lazy": pl.from_arrow(table).lazy(),
        "pandas": frame,
        "pandas categories": frame.astype({"word": "category"}),
        "pandas on Arrow": table.to_pandas(types_mapper=pd.ArrowDtype),
    }


def predicted(hornbeam, *arguments):
    lines = hornbeam("predict", "model.hbm", *arguments).splitlines()[1:]
    return list(map(float, lines))


@pytest.mark.parametrize("seed", range(8))
def test_random_rows_get_the_same_bits_in_every_form(seed, hornbeam, tmp_path):
    model, rows = random_case(seed)
    table, expected = pa.Table.from_pylist(rows), list(map(model.predict_one, rows))
    assert len(set(expected)) > ROWS * 0.9
    for name, form in python_forms(rows, table, model.columns).items():
        assert model.predict(form).tolist() == expected, name

    with opened(model.to_bytes()) as handle:
        assert predict_arrow(handle, table.to_batches()[0]).tolist() == expected
        for form in (rows, map(as_json, rows)):
            assert list(map(Row(handle).predict, form)) == expected

    model.save("model.hbm")
    pq.write_table(table, "rows.parquet")
    (tmp_path / "rows.jsonl").write_text("".join(f"{json.dumps(as_json(x))}\n" for x in rows))
    with open("rows.csv", "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([rows[0], *(as_json(row).values() for row in rows)])
    for name in ("rows.parquet", "rows.jsonl", "rows.csv"):
        assert predicted(hornbeam, name) == expected, name


@pytest.mark.parametrize("separator", [",", ", "])
@pytest.mark.parametrize("words", [("no", "yes"), ("N", "Y"), ("False", "True")])
def test_pandas_reading_of_the_training_file_gets_the_commands_predictions(
    words, separator, hornbeam, tmp_path
):
    lines = [["size", "job", "member", "zip", "joined", "y"]]
    for n in range(200):
        job, code, joined = ["clerk", "chef", "?"][n % 3], ["01234", "99501"][n // 100], n % 5
        y = n % 3 + 4 * (n % 2) + 8 * (n // 100) + 16 * joined + 0.5
        lines.append([n / 4, job, words[n % 2], code, f"2024-03-0{joined + 1} 08:30", y])
    text = "".join(separator.join(map(str, line)) + "\n" for line in lines)
    (tmp_path / "rows.csv").write_text(text)
    hornbeam("train", "rows.csv", "--target", "y", "--output", "model.hbm", "--preset", "plain")
    model, expected = hb.load("model.hbm"), predicted(hornbeam, "rows.csv")
    assert len(set(np.round(expected))) >= 60
    assert model.predict(pd.read_csv(io.StringIO(text))).tolist() == expected


def test_a_model_from_a_file_with_zones_knows_of_them(hornbeam, tmp_path):
    days = [f"2024-03-{day:02}T08:30" for day in range(1, 29)]
    for name, zone in (("local.csv", "+09:00"), ("bare.csv", "")):
        lines = (f"{day}{zone},{number}.5\n" for number, day in enumerate(days))
        (tmp_path / name).write_text("start,y\n" + "".join(lines))
    for trained, other in (("local.csv", "bare.csv"), ("bare.csv", "local.csv")):
        hornbeam("train", trained, "--target", "y", "--output", "model.hbm", "--preset", "plain")
        assert hornbeam.attempt("predict", "model.hbm", trained).err == ""
        assert hornbeam.attempt("predict", "model.hbm", other).err.count("'start' has times") == 1
