"""Every way to save the table gives the model and the predictions that Python gives."""

import csv
import datetime
import decimal
import gzip
import unicodedata
from pathlib import Path

import polars as pl
import pytest

import hornbeam as hb
from cli import houses
from cli.houses import delimited, json_lines, parquet, rows, workbook
from hornbeam.cli import tables

HEADER, *BODY = rows()


def spelled(delimiter=",", **spellings):
    return delimited(rows(**spellings), delimiter=delimiter)


def grouped(group, mark):
    def spell(number):
        return f"{number:,}".translate({ord(","): group, ord("."): mark})

    return {"float": spell, "int": spell}


def dated(day, time=" %H:%M"):
    return spelled(date=lambda x: x.strftime(day), datetime=lambda x: x.strftime(day + time))


def negative(form):
    return spelled(float=lambda x: form.format(-x) if x < 0 else x)


FORMS = {
    "csv": delimited,
    "tsv": lambda: delimited(delimiter="\t"),
    "semicolons": lambda: delimited(delimiter=";"),
    "pipes": lambda: delimited(delimiter="|"),
    "csv gzip": lambda: gzip.compress(delimited()),
    "tsv gzip": lambda: gzip.compress(delimited(delimiter="\t")),
    "parquet": parquet,
    "parquet of text": lambda: parquet(houses.table().cast(pl.String)),
    "parquet of categories": lambda: parquet(houses.table().cast({"city": pl.Categorical})),
    "json lines": json_lines,
    "json lines gzip": lambda: gzip.compress(json_lines()),
    "json lines with NaN": lambda: json_lines(rows(NoneType=lambda _: float("nan"))),
    "json lines with absent keys": lambda: json_lines().replace(b'"rooms": null, ', b""),
    "json lines with a mark": lambda: json_lines().decode().encode("utf-8-sig"),
    "xlsx": workbook,
    "xlsx with a title": lambda: workbook(a=[[], ["", "Sales"], [], *(["", *x] for x in rows())]),
    "xlsx with notes": lambda: workbook(notes=[["Prices are in euros"]], data=rows()),
    "xlsx of text": lambda: workbook(a=rows(date=str, bool=str, **grouped(".", ","))),
    "xlsx with n/a": lambda: workbook(a=rows(NoneType=lambda _: "n/a")),
    "all quoted": lambda: delimited(quoting=csv.QUOTE_ALL),
    "byte-order mark": lambda: delimited(encoding="utf-8-sig"),
    "utf-16": lambda: delimited(encoding="utf-16", delimiter="\t", lineterminator="\r\n"),
    "utf-16 big-endian": lambda: ("\ufeff" + delimited().decode()).encode("utf-16-be"),
    "windows-1252": lambda: delimited(encoding="cp1252"),
    "separate accents": lambda: spelled(str=lambda x: unicodedata.normalize("NFD", x)),
    "crlf": lambda: delimited(lineterminator="\r\n"),
    "cr": lambda: delimited(lineterminator="\r"),
    "no last line end": lambda: delimited().rstrip(),
    "blank rows": lambda: delimited([[], HEADER, [" "], *BODY[:60], [""] * 11, [], *BODY[60:], []]),
    "title": lambda: delimited([["Price"], ["Exported", "today"], [], *rows()]),
    "padded title": lambda: delimited([["Sales, by house"] + [""] * 10, [""] * 11, *rows()]),
    "excel's sep line": lambda: b"sep=;\n" + delimited(delimiter=";"),
    "trailing separators": lambda: delimited([[*row, ""] for row in rows()]),
    "row numbers": lambda: delimited([[n or "", *row] for n, row in enumerate(rows())]),
    "spaces in the header": lambda: delimited([[f" {name} " for name in HEADER], *BODY]),
    "capitals in the header": lambda: delimited([[name.upper() for name in HEADER], *BODY]),
    "spaces round values": lambda: spelled(float=" {} ".format, NoneType=lambda _: " "),
    "spaces after commas": lambda: delimited(delimiter=";", quoting=1).replace(b";", b", "),
    "decimal commas": lambda: spelled(";", **grouped("", ",")),
    "quoted decimal commas": lambda: spelled(**grouped("", ",")),
    "thousands commas": lambda: spelled(**grouped(",", ".")),
    "thousands points": lambda: spelled(";", **grouped(".", ",")),
    "thousands spaces": lambda: spelled(";", **grouped("\u202f", ",")),
    "thousands apostrophes": lambda: spelled(";", **grouped("'", ".")),
    "exponents": lambda: spelled(float="{:.8E}".format),
    "whole numbers as floats": lambda: spelled(int=float),
    "currency": lambda: spelled(float="${:,}".format, int="{} €".format),
    "typographic minus": lambda: negative("\u2212{}"),
    "accountant's minus": lambda: negative("({})"),
    "trailing minus": lambda: negative("{}-"),
    **{
        f"missing as {word}": lambda word=word: spelled(NoneType=lambda _: word)
        for word in ("NA", "N/A", "NaN", "null", "NULL", "None", "#N/A", "?", "-", "\\N")
    },
    **{
        f"true as {words[1]}": lambda words=words: spelled(bool=words.__getitem__)
        for words in (("FALSE", "TRUE"), ("no", "Yes"), "NY", "ft", "01")
    },
    "day first": lambda: dated("%d/%m/%Y"),
    "month first": lambda: dated("%m/%d/%y", " %I:%M:%S %p"),
    "dotted dates": lambda: dated("%d.%m.%Y"),
    "year first": lambda: dated("%Y/%m/%d"),
    "month names": lambda: dated("%d-%b-%Y"),
    "long dates": lambda: dated("%B %d, %Y"),
    "utc": lambda: dated("%Y-%m-%d", "T%H:%M:%S.000Z"),
}


def test_the_model_tests_every_column():
    assert all(houses.model().importance().values())


@pytest.mark.parametrize("form", FORMS)
def test_training_gives_the_model_of_the_clean_table(form, hornbeam):
    Path("data").write_bytes(FORMS[form]())
    hornbeam(
        "train", "data", "-t", "price", "-o", "m", "--ignore", "id", "--no-score", *houses.QUICK
    )
    trained, expected = hb.load("m"), houses.model()
    clean = houses.table().rename(dict(zip(expected.columns, trained.columns, strict=True)))
    assert trained.predict(clean).tolist() == expected.predict(houses.table()).tolist()
    assert trained.check(clean) == []


@pytest.mark.parametrize("form", FORMS)
def test_prediction_gives_the_result_of_the_clean_table(form, hornbeam):
    houses.model().save("m")
    outcome = hornbeam.attempt("predict", "m", "-", "--keep", "id", stdin=FORMS[form]())
    warning = "hornbeam: warning: rows with no values are left out, the first at line 64\n"
    assert (outcome.status, outcome.err) == (0, warning if form == "blank rows" else "")
    ids, predictions = houses.results(outcome.out).values()
    assert ids == houses.table()["id"].to_list()
    assert list(map(float, predictions)) == houses.model().predict(houses.table()).tolist()


STREAMED = ["csv gzip", "utf-16", "parquet", "json lines with absent keys", "blank rows"]


@pytest.mark.parametrize("form", [*STREAMED, "thousands points", "month first"])
def test_the_result_does_not_depend_on_the_batches(form, hornbeam, monkeypatch):
    houses.model().save("m")
    Path("data").write_bytes(FORMS[form]())
    whole = hornbeam("predict", "m", "data", "--keep", "id,city")
    monkeypatch.setattr(tables, "BATCH_BYTES", 1000)
    monkeypatch.setattr(tables, "HEAD_CELLS", 200)
    monkeypatch.setattr("hornbeam.cli.delimited._CELLS_PER_CHUNK", 30)
    assert hornbeam("predict", "m", "data", "--keep", "id,city") == whole


def test_odd_cells_are_carried_unchanged_wherever_a_batch_ends(hornbeam, monkeypatch):
    hb.train({"x": [1, 2]}, [0.5, 1.5]).save("m")
    notes = ["two\nlines", ' a "b" ', "NA", "1.50", "", "a,b", "x" * 200_000] * 12
    content = delimited([["note", "x"], *([note, 1] for note in notes)]) + b'5" pipe,1\n6" pipe,2\n'
    for size in (1, 30, 10**7):
        monkeypatch.setattr(tables, "BATCH_BYTES", size)
        result = hornbeam("predict", "m", "-", "--keep", "note", stdin=content)
        assert houses.results(result)["note"] == [*notes, '5" pipe', '6" pipe']


@pytest.mark.parametrize("form", ["csv", "json lines", "xlsx"])
def test_numbers_keep_every_digit(form, hornbeam):
    values = [1.5e-12, 0.1234567890123456, "n/a"]
    cells = [["x", "y"], *([value, number + 0.5] for number, value in enumerate(values))]
    content = {"csv": delimited, "json lines": json_lines, "xlsx": lambda x: workbook(a=x)}[form]
    hornbeam("train", "-", "-t", "y", "-o", "m", "--no-score", stdin=content(cells))
    (column,) = hb.load("m")._spec.schema.columns
    assert [column.lowest, column.highest] == values[:2]


def test_zones_percentages_and_small_print(hornbeam):
    content = "t;p;y\n2024-03-01T01:30:00.25+02:00;12,5 %;1,5\n2024-03-01 12:05 AM -0130;50%;2,5\n"
    hornbeam("train", "-", "-t", "y", "-o", "m", "--no-score", stdin=content.encode())
    time, share = hb.load("m")._spec.schema.columns
    midnight = 1709251200
    assert (time.lowest, time.highest) == (midnight - 1799.75, midnight + 95 * 60)
    assert (share.lowest, share.highest) == (0.125, 0.5)


def test_parquet_keeps_its_own_types(hornbeam):
    days = [datetime.datetime(2024, 1, 1 + number) for number in range(20)]
    frame = pl.DataFrame(
        {
            "*": pl.Series(days).dt.replace_time_zone("Asia/Tokyo"),
            "wait": [day - days[0] for day in days],
            "hour": [datetime.time(number % 3) for number in range(20)],
            "cost": [decimal.Decimal(number % 7) / 4 for number in range(20)],
            "dose": pl.Series([0.1, 0.2] * 10, dtype=pl.Float32),
            "nothing": [None] * 20,
            "marked": [-999, 1, 2, 3] * 5,
            "y": [number**2 % 11 + 0.5 for number in range(20)],
        }
    )
    Path("data").write_bytes(parquet(frame))
    flags = ("--categorical", "dose", "--missing", "-999", "--no-score", *houses.QUICK)
    hornbeam("train", "data", "-t", "y", "-o", "m", *flags)
    frame = frame.with_columns(pl.col("marked").replace(-999, None))
    model = hb.train(frame, "y", **hb.load("m").given_params)
    assert model.to_bytes() == hb.load("m").to_bytes()
    outcome = hornbeam.attempt("predict", "m", "data", "--missing", "-999")
    assert (houses.numbers(outcome.out), outcome.err) == (model.predict(frame).tolist(), "")
