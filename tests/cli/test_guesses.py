"""The command does not guess in silence about headers, unusable rows, units and forms."""

import bz2
import datetime
import io
import json
import lzma
import os
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from sklearn.datasets import dump_svmlight_file

import hornbeam as hb
from cli import houses
from cli.houses import QUICK, delimited

TRAIN = ("train", "-", "-o", "m", "--no-score", "--json", *QUICK)
REGRESS = (*TRAIN, "--loss", "squared_error")
FORMS = {"csv": delimited, "xlsx": lambda rows: houses.workbook(a=rows)}


def small_integers(seed=0):
    return np.random.default_rng(seed).integers(0, 10, (60, 4)).tolist()


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("seed", range(8))
def test_a_row_of_small_integers_is_no_header(form, seed, hornbeam):
    rows = small_integers(seed)
    content = FORMS[form](rows)
    message = hornbeam.refusal(*REGRESS, "-t", 3, stdin=content)
    assert "looks like data" in message
    assert "--header-line 0" in message
    hornbeam(*REGRESS, "-t", 3, "--header-line", 0, stdin=content)
    frame = pl.DataFrame(rows, list("0123"), orient="row")
    assert hb.load("m").to_bytes() == hb.train(frame, "3", **hb.load("m").given_params).to_bytes()
    assert "--header-line 0" in hornbeam.refusal("predict", "m", "-", stdin=content)


@pytest.mark.parametrize(
    ("rows", "target"),
    [
        ([[7, 7, 8, 9], [0, 1, 2, 3], *small_integers()], 3),
        ([[30 + n, "ab"[n % 2], (n + 5) % 4, n / 7] for n in range(40)], 3),
        ([[5.1 + n / 9, 3.5 - n / 9, ["setosa", "other"][n % 2]] for n in range(40)], "setosa"),
        ([["pe"[n % 2], "xyz"[n % 3], "st"[n // 2 % 2]] for n in range(40)], 0),
        ([[f"a{n}", f"b{n}"] for n in range(40)], 1),
    ],
)
def test_other_tables_without_a_header(rows, target, hornbeam):
    assert "--header-line 0" in hornbeam.refusal(*TRAIN, "-t", target, stdin=delimited(rows))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "header",
    [
        [0, 1, 2, 3],
        [2019, 2020, 2021, 2022],
        [2024, 2010, 2000, 1990],
        [400, 410, 450, 700],
        [5, 2, 7, "y"],
    ],
    ids=str,
)
def test_a_real_header_of_numbers_is_read(form, header, hornbeam):
    content = FORMS[form]([["A title"], header, *small_integers()])
    outcome = hornbeam.attempt(*REGRESS, "-t", header[-1], stdin=content)
    assert (json.loads(outcome.out)["rows"], outcome.err) == (60, "")
    assert hb.load("m").columns == list(map(str, header[:-1]))


def test_pandas_own_files_are_read(hornbeam):
    integers = pd.DataFrame(small_integers())
    for frame in (integers, (integers + 0.5)[[2, 0, 3]], integers * 400):
        outcome = hornbeam.attempt(*REGRESS, "-t", 3, stdin=frame.to_csv().encode())
        assert (json.loads(outcome.out)["rows"], outcome.err) == (60, "")


def test_a_column_of_ticks_may_repeat_its_name(hornbeam):
    rows = [["cat", "dog"], *([["cat", "no"][n % 2], ["no", "dog"][n % 3 > 0]] for n in range(30))]
    assert json.loads(hornbeam(*TRAIN, "-t", "dog", stdin=delimited(rows)))["rows"] == 30


@pytest.mark.parametrize("header", [[1, 2, 3, 4], [0, 1, 3, 4]], ids=str)
def test_a_header_that_could_be_either_draws_a_warning(header, hornbeam):
    content = delimited([header, *small_integers()])
    outcome = hornbeam.attempt(*REGRESS, "-t", 3, stdin=content)
    assert json.loads(outcome.out)["rows"] == 60
    assert "line 1 is read as the header, but could be data; give --header-line 0" in outcome.err
    assert hornbeam.attempt(*REGRESS, "-t", 3, "--header-line", 1, stdin=content).err == ""


def test_numbers_that_are_asked_for_by_name_are_a_header(hornbeam):
    content = delimited([[5, 6, 8, 9], *small_integers()])
    assert "could be data" in hornbeam.attempt(*REGRESS, "-t", 9, stdin=content).err
    outcome = hornbeam.attempt("predict", "m", "-", stdin=content)
    assert (len(houses.numbers(outcome.out)), outcome.err) == (60, "")


def with_gaps(clean, name, gap):
    """A table's rows, and after each third of them a copy that has `gap` in one column."""
    rows = [clean.columns]
    for number, row in enumerate(clean.rows(named=True)):
        rows += [list(row.values()), *[list((row | {name: gap}).values())] * (number % 3 == 0)]
    return rows


@pytest.mark.parametrize(
    ("form", "flags", "name", "gap"),
    [
        ("csv", "-t price", "price", None),
        ("csv", "-t price", "price", "--"),
        ("csv", "-t price --missing -999", "price", -999),
        ("csv", "-t garden", "garden", "N/A"),
        ("csv", "-t price --weight income", "income", None),
        ("csv", "-t price --group id", "id", " "),
        ("xlsx", "-t price", "price", None),
        ("json lines", "-t price", "price", None),
        ("folder", "-t price", "price", None),
    ],
)
def test_one_flag_leaves_out_the_rows_without_a_target(form, flags, name, gap, hornbeam):
    clean = houses.table()
    rows = with_gaps(clean, name, gap)
    if form == "folder":
        Path("data").mkdir()
        pl.DataFrame(rows[1:], clean.schema, orient="row").write_parquet("data/0")
    else:
        Path("data").write_bytes((FORMS | {"json lines": houses.json_lines})[form](rows))
    Path("clean").write_bytes(delimited())
    command = "train", *flags.split(), *QUICK, "--ignore", "id", "-o"
    assert "--skip-unusable" in hornbeam.refusal(*command, "m", "data")
    outcome = hornbeam.attempt(*command, "m", "data", "--skip-unusable")
    warning, *reminders = outcome.err.splitlines()
    assert len(reminders) == ("--missing" in flags)
    assert f"rows without '{name}' are left out" in warning
    assert warning.endswith("(rows: 27)")
    assert outcome.out == hornbeam(*command, "m", "clean")
    evaluate = "evaluate", "m", *flags.split()
    assert "--skip-unusable" in hornbeam.refusal(*evaluate, "data")
    assert hornbeam(*evaluate, "data", "--skip-unusable") == hornbeam(*evaluate, "clean")


def test_a_class_that_looks_missing_is_not_left_out(hornbeam):
    content = delimited([["x", "y"], *([n, ["NA", "EU", ""][n % 3]] for n in range(30))])
    hornbeam(*TRAIN, "-t", "y", "--skip-unusable", stdin=content)
    assert hb.load("m").classes == ["EU", "NA"]
    hb.train({"x": [0, 1]}, ["None", "Some"], preset="plain").save("m")
    evaluate = "evaluate", "m", "-", "-t", "y", "--skip-unusable", "--json"
    content = b"x,y\n0,None\n1,Some\n1,\n"
    assert "or give --not-missing" in hornbeam.attempt(*evaluate, stdin=content).err
    assert json.loads(hornbeam(*evaluate, "--not-missing", "None", stdin=content))["rows"] == 2
    assert "no row with a value for 'y'" in hornbeam.refusal(*evaluate, stdin=b"x,y\n1,\n")


@pytest.mark.parametrize("filler", [b";;;;;;", b"-,-", b"----," * 10 + b"====", b"," * 10 + b";;;"])
def test_the_same_flag_leaves_out_filler(filler, hornbeam):
    content, train = delimited() + (filler + b"\n") * 114, (*TRAIN, "-t", "price", "--ignore", "id")
    assert "--skip-unusable" in hornbeam.refusal(*train, stdin=content)
    warning = "rows with only filler are left out, the first at line 82 (rows: 114)"
    for command in (train, ("predict", "m", "-")):
        outcome = hornbeam.attempt(*command, "--skip-unusable", stdin=content)
        assert outcome == (
            0,
            hornbeam(*command, stdin=delimited()),
            f"hornbeam: warning: {warning}\n",
        )


def warnings_of(hornbeam, spell, *flags):
    rows = [["x", "y"], *([spell(number % 45), number / 2] for number in range(90))]
    return hornbeam.attempt(*TRAIN, "-t", "y", *flags, stdin=delimited(rows)).err


@pytest.mark.parametrize(
    "spell",
    [
        lambda n: f"{100 + n} bhp" if n % 20 else "null bhp",
        lambda n: [f"{n}h {n + 5}m", f"{n}h"][n % 7 == 0],
        lambda n: f"{n}.5 {['kmpl', 'km/kg'][n % 2]}",
        lambda n: f"1,{n:03} square feet",
        lambda n: f"{n // 12 + 3}'{n % 12}\"",
        lambda n: f"{n} m2",
        lambda n: f"Rs. {n}",
        lambda n: f"{n}Nm@ 2000rpm",
        lambda n: f"{n} kg" if n % 3 else n,
    ],
    ids=lambda spell: spell(1),
)
def test_numbers_with_units_are_named(spell, hornbeam):
    assert "take the unit off" in warnings_of(hornbeam, spell)
    assert warnings_of(hornbeam, spell, "--categorical", "x") == ""


@pytest.mark.parametrize(
    "spell",
    [
        lambda n: f"{n} {'abcdefghi'[n % 9].upper()}ark Street",
        lambda n: f"{2000 + n // 4}-Q{n % 4 + 1}",
        lambda n: f"N{n}UA",
        lambda n: f"{n % 24}:{n + 10}",
        lambda n: f"{n % 5} stars",
    ],
    ids=lambda spell: spell(1),
)
def test_other_labels_with_digits_are_not(spell, hornbeam):
    assert warnings_of(hornbeam, spell) == ""


def libsvm(**options):
    content = io.BytesIO()
    dump_svmlight_file([[0, 0], [0.5, 0], [1e-7, 3]], [1, -1, 1], content, **options)
    return content.getvalue()


def zipped_csv():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("houses.csv", delimited())
    return content.getvalue()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (libsvm, "libsvm format, which is not read"),
        (lambda: libsvm(comment="a note", query_id=[1, 1, 2]), "libsvm format"),
        (lambda: libsvm().replace(b"\n", b" # a note\r\n")[12:], "libsvm format"),
        (lambda: houses.table().write_ipc(None).getvalue(), "Arrow or Feather file, which is not"),
        (lambda: bz2.compress(delimited()), "bzip2"),
        (lambda: lzma.compress(delimited()), "xz"),
        (zipped_csv, "zip archive, but not a workbook"),
    ],
)
@pytest.mark.parametrize("flags", [[], ["--header-line", 0]], ids=str)
def test_a_form_that_is_not_read_is_named(make, cause, flags, hornbeam):
    assert cause in hornbeam.refusal(*TRAIN, "-t", 0, *flags, stdin=make())


@pytest.mark.parametrize(
    ("content", "flags"),
    [
        (b"1\t10:30\n2\t11:45\n", "-t 0 --header-line 0"),
        (b"1,2024-01-31 10:30\n2,2024-01-31 11:45\n", "-t 0 --header-line 0"),
        (b"2024-01-31 10:30\nx,y\n1,2\n3,4\n", "-t y"),
        (b"31.01.2024 10:30\nx,y\n1,2\n3,4\n", "-t y"),
    ],
)
def test_times_of_day_are_not_libsvm(content, flags, hornbeam):
    assert json.loads(hornbeam(*TRAIN, *flags.split(), stdin=content))["rows"] == 2


def timed(values, number_format, **options):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"default_date_format": number_format, **options}) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["x", *values])
        sheet.write_column(0, 1, ["y", *np.arange(len(values)) + 0.5])
    return content.getvalue()


@pytest.mark.parametrize("options", [{}, {"date_1904": True}], ids=str)
@pytest.mark.parametrize("number_format", ["hh:mm:ss", "h:mm AM/PM"])
def test_a_workbooks_times_of_day_are_those_of_python(number_format, options, hornbeam):
    times = [datetime.time(0), datetime.time(9, 30), datetime.time(23, 59, 7)]
    hornbeam(*TRAIN, "-t", "y", stdin=timed([*times, "n/a"], number_format, **options))
    model = hb.load("m")
    expected = hb.train({"x": [*times, None]}, np.arange(4) + 0.5, **model.given_params)
    assert model.to_bytes() == expected.to_bytes()


def test_a_workbooks_elapsed_times_are_durations(hornbeam):
    waits = [datetime.timedelta(hours=hours) for hours in (1, 12, 30)]
    hornbeam(*TRAIN, "-t", "y", stdin=timed(waits, "[h]:mm"))
    model = hb.load("m")
    expected = hb.train({"x": waits}, np.arange(3) + 0.5, **model.given_params)
    assert model.to_bytes() == expected.to_bytes()
    result = hornbeam("predict", "m", "-", stdin=timed([*waits, "n/a"], "[h]:mm"))
    assert houses.numbers(result) == model.predict({"x": [*waits, None]}).tolist()
    kept = hornbeam("predict", "m", "-", "--keep", "x", stdin=timed(waits, "[h]:mm"))
    assert houses.results(kept)["x"] == ["PT1H", "PT12H", "P1DT6H"]
    assert "not a duration" in hornbeam.refusal("predict", "m", "-", stdin=b"x\n2024-01-01\n")


@pytest.mark.parametrize("number_format", ["hh:mm", "[h]:mm"])
def test_a_saved_model_that_knows_times_as_dates_still_reads_them(number_format, hornbeam):
    X = {"x": [datetime.datetime(1899, 12, 31, hour) for hour in (1, 12, 23)]}
    model = hb.train(X, [0.5, 1.5, 2.5], preset="plain")
    model.save("m")
    result = hornbeam("predict", "m", "-", stdin=timed([x.time() for x in X["x"]], number_format))
    assert houses.numbers(result) == model.predict(X).tolist()


@pytest.mark.skipif(os.name != "posix", reason="needs links and pipes")
def test_a_folder_with_a_pipe_or_a_link_to_itself(hornbeam):
    Path("parts").mkdir()
    houses.table().write_parquet("parts/0")
    houses.model().save("m")
    os.mkfifo("parts/pipe")
    assert "left out: parts/pipe" in hornbeam.attempt("predict", "m", "parts").err
    Path("parts/again").symlink_to(".")
    assert "parts/again is a link to a folder that holds it" in hornbeam.refusal(
        "predict", "m", "parts"
    )
