"""A folder of Parquet files gives what one file of the same rows would."""

import datetime
import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import hornbeam as hb
from cli import houses
from cli.houses import QUICK


def write(path, frame):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    frame.write_parquet(path, row_group_size=7)


@pytest.fixture
def table(hornbeam):
    """As the file `whole` and the folder `parts`."""
    frame = houses.table().with_columns(
        weight=pl.col("income") % 3 + 0.5,
        shift=pl.col("change") / 2,
        street=pl.col("income") % 15,
        written=pl.format("€{}", "income"),
        dear=pl.when(pl.col("price") > 5000).then(pl.lit("yes")).otherwise(pl.lit("no")),
        gaps=pl.when(pl.col("garden")).then(float("nan")).otherwise("area"),
    )
    write("whole", frame)
    parts = {"a": frame[:1], "b/c/d": frame[1:1], "b/e": frame[1:50], "f[0].parquet": frame[50:]}
    for name, part in (parts | {"_temporary/a": frame, ".a.crc": frame}).items():
        write(f"parts/{name}", part)
    Path("parts/_SUCCESS").touch()
    return frame


def train(hornbeam, data, *flags):
    report = hornbeam("train", data, "-o", "m", "--json", *flags)
    return json.loads(report), Path("m").read_bytes()


@pytest.mark.parametrize(
    "flags",
    [
        "-t price --ignore id,income --weight weight --offset shift --group street",
        "-t dear --ignore id --class-weight yes=2 --categorical rooms --monotone area=1",
        "-t price,area --numeric id --missing 3 --missing Oslo --skip-line 2 --skip-line 60",
        "-t price --ignore id --held-out DATA --eval-set DATA",
    ],
)
def test_the_model_and_the_report_are_those_of_one_file(hornbeam, table, flags):
    results = []
    for data in ("whole", "parts"):
        report, model = train(hornbeam, data, *QUICK, *flags.replace("DATA", data).split())
        del report["held_out"]["file"]
        results.append((report, model))
    assert results[0] == results[1]


def test_the_default_preset(hornbeam, table):
    flags = "-t", "price", "--ignore", "id", "--no-score"
    assert train(hornbeam, "parts", *flags) == train(hornbeam, "whole", *flags)


def test_a_model_is_continued(hornbeam, table):
    columns = {name: table[name] for name in ("area", "city", "rooms", "sold")}
    columns["street"] = [x if x else "none" for x in table["street"]]
    hb.train(columns, table["price"], categorical=["rooms"], preset="plain").save("base")
    flags = "-t", "price", "--init-model", "base", *QUICK
    assert train(hornbeam, "parts", *flags) == train(hornbeam, "whole", *flags)


@pytest.mark.parametrize("command", ["predict --keep id", "explain", "evaluate -t price"])
def test_the_commands_that_score(hornbeam, table, command):
    houses.model().save("m")
    assert hornbeam(*command.split(), "m", "parts") == hornbeam(*command.split(), "m", "whole")


def test_numbers_and_ignored_columns_are_never_collected(hornbeam, table, monkeypatch):
    monkeypatch.setattr("hornbeam.cli.tables.HEAD_CELLS", 100)
    whole, collect = set(), pl.LazyFrame.collect

    def watch(*arguments, **options):
        frame = collect(*arguments, **options)
        whole.update(frame.columns if len(frame) == len(table) else ())
        return frame

    monkeypatch.setattr(pl.LazyFrame, "collect", watch)
    assert train(hornbeam, "parts", "-t", "price", "--ignore", "id", *QUICK)[0]["held_out"]
    assert "price" in whole
    assert whole.isdisjoint({"id", "area", "income", "rooms"})


def test_partitions_are_columns(hornbeam):
    folders = ["year=2023/city=S%C3%A3o%20Paulo", "year=2024/city=__HIVE_DEFAULT_PARTITION__"]
    frame = pl.DataFrame({"x": range(20), "y": np.arange(20) ** 0.5})
    for name, part in zip(folders, frame.iter_slices(10), strict=True):
        write(f"run=1/{name}/0.parquet", part)
    year, city = pl.Series([2023] * 10 + [2024] * 10), pl.Series(["São Paulo"] * 10 + [None] * 10)
    write("whole", frame.with_columns(year=year, city=city))
    assert train(hornbeam, "run=1", "-t", "y", *QUICK) == train(
        hornbeam, "whole", "-t", "y", *QUICK
    )


def test_a_partition_keeps_its_spelling_and_yields_to_the_files_column(hornbeam):
    hb.train({"x": [1, 2]}, [0.5, 1.5]).save("m")
    write("x=3/zip=007/key=YQ==/x=9/0", pl.DataFrame({"x": [1]}))
    result = houses.results(hornbeam("predict", "m", "x=3", "--keep", "x,zip,key"))
    assert [result[name] for name in ("x", "zip", "key")] == [["1"], ["007"], ["YQ=="]]


def test_a_date_is_never_merged_with_a_number_as_its_days(hornbeam):
    hb.train({"x": [1, 2]}, [0.5, 1.5]).save("m")
    for number, value in enumerate([5, datetime.date(2024, 1, 1)]):
        write(f"parts/{number}", pl.DataFrame({"x": [1], "a": [value]}))
    result = houses.results(hornbeam("predict", "m", "parts", "--keep", "a"))
    assert result["a"] == ["5", "2024-01-01"]


def test_files_may_differ_in_their_columns_and_types(hornbeam):
    day, noon = datetime.date(2024, 1, 1), datetime.datetime(2024, 1, 2, 12)
    first = {"y": [1, 2], "a": np.float32([1, 2]), "b": [None] * 2, "c": [7, 8], "d": [day] * 2}
    second = {"d": [noon], "c": ["009"], "b": ["p"], "a": [0.1], "y": [0.5], "e": [4]}
    whole = {"y": [1.0, 2, 0.5], "a": [1.0, 2, 0.1], "b": [None, None, "p"], "c": ["7", "8", "009"]}
    whole |= {"d": [datetime.datetime(2024, 1, 1)] * 2 + [noon], "e": [None, None, 4]}
    for path, columns in (("parts/0", first), ("parts/1", second), ("whole", whole)):
        write(path, pl.DataFrame(columns))
    assert train(hornbeam, "parts", "-t", "y", *QUICK) == train(
        hornbeam, "whole", "-t", "y", *QUICK
    )


@pytest.mark.parametrize("parts", [([[]], [["new"]]), ([{"a": 1}], [{"a": 1, "b": 2}])])
def test_an_ignored_column_may_be_nested_in_different_ways(hornbeam, parts):
    for number, tags in enumerate(parts):
        write(f"parts/{number}", pl.DataFrame({"x": [number], "y": [0.5], "tags": tags}))
    report, _ = train(hornbeam, "parts", "-t", "y", "--ignore", "tags", *QUICK)
    assert report["ignored"] == ["tags"]


@pytest.mark.parametrize("data", ["parts", "parts/0"])
def test_the_index_that_pandas_saves_is_left_out(hornbeam, data):
    Path("parts").mkdir()
    frame = houses.table().select("area", "price").to_pandas()
    frame.sample(frac=1, random_state=0).to_parquet("parts/0")
    assert train(hornbeam, data, "-t", "price", *QUICK)[0]["ignored"] == ["__index_level_0__"]
    assert hb.load("m").columns == ["area"]


def test_mistakes_are_named(hornbeam):
    command = "train", "parts", "-t", "y", "-o", "m", *QUICK
    Path("parts").mkdir()
    Path("parts/more.csv").write_text("x,y\n1,2\n")
    assert "parts: the folder has no Parquet files" in hornbeam.refusal(*command)
    frame = pl.DataFrame({"x": [1, 2], "y": [0.5, None]})
    write("parts/0", frame[:1])
    assert "more.csv (files: 1)" in hornbeam.attempt(*command).err
    Path("parts/more.csv").unlink()
    assert "a part of the table" in hornbeam.refusal(
        "predict", "m", "parts", "-o", "parts/p.parquet"
    )
    assert "no column left to predict from" in hornbeam.refusal(*command, "--ignore", "x")
    write("parts/1", frame)
    assert "parts, line 3: 'y' has nothing" in hornbeam.refusal(*command)
    Path("parts/1").write_bytes(Path("parts/0").read_bytes()[:-20])
    assert "parts: 1 is cut short" in hornbeam.refusal(*command)
    Path("parts/_delta_log").mkdir()
    assert "Delta table" in hornbeam.refusal(*command)
