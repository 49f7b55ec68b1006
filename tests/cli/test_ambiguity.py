"""What could be misread is refused, with its line and the flag that settles it."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest

import hornbeam as hb
from cli import houses
from hornbeam.cli import tables
from hornbeam.cli.errors import InputError
from hornbeam.cli.options import ReadOptions
from hornbeam.cli.values import NUMBERS, ValueReader

TRAIN = ("train", "-", "-t", "y", "-o", "m", "--no-score", "--json", *houses.QUICK)


def column_of(*values, separator=";"):
    cells = [["x", "y"], *([value, 10 * number] for number, value in enumerate(values, 1))]
    return houses.delimited(cells, delimiter=separator)


def read_as(hornbeam, content, *flags):
    return json.loads(hornbeam(*TRAIN, *flags, stdin=content))["columns"][0]


@pytest.mark.parametrize(
    ("values", "flag", "ranges"),
    [
        (["5", "1.234"], "--decimal", {"point": [1.234, 5], "comma": [5, 1234]}),
        (["5", "1,234"], "--decimal", {"point": [5, 1234], "comma": [1.234, 5]}),
        (
            ["01/01/2024", "01/02/2024"],
            "--date-order",
            {"day": ["2024-01-01", "2024-02-01"], "month": ["2024-01-01", "2024-01-02"]},
        ),
    ],
)
def test_an_ambiguous_value_takes_a_flag(values, flag, ranges, hornbeam):
    message = hornbeam.refusal(*TRAIN, stdin=column_of(*values))
    assert f"line 3: 'x' has '{values[1]}', which is ambiguous" in message
    for way, expected in ranges.items():
        assert f"{flag} {way}" in message
        assert read_as(hornbeam, column_of(*values), flag, way)["range"] == expected


def test_three_decimals_are_ordinary_between_commas(hornbeam):
    assert read_as(hornbeam, column_of("1.234", "5", separator=","))["range"] == [1.234, 5]
    assert "ambiguous" in hornbeam.refusal(*TRAIN, stdin=column_of("1,234", "5", separator=","))


def test_a_workbooks_own_numbers_ignore_the_decimal_mark(hornbeam):
    content = houses.workbook(a=[["x", "y"], [1.234, "1,5"], [2.345, "2,5"]])
    assert read_as(hornbeam, content)["range"] == [1.234, 2.345]
    assert read_as(hornbeam, content, "--decimal", "comma")["range"] == [1.234, 2.345]


@pytest.mark.parametrize(
    "values", [("1.5", "2.5", "3,5"), ("31/01/2024", "30/01/2024", "01/29/2024")]
)
def test_a_column_has_one_notation(values, hornbeam):
    assert f"line 4: 'x' has '{values[2]}'" in hornbeam.refusal(*TRAIN, stdin=column_of(*values))


def test_a_late_value_cannot_change_how_a_stream_is_read(hornbeam, monkeypatch):
    hb.train({"x": [1.0, 2000.0]}, [0.5, 1.5]).save("m")
    monkeypatch.setattr(tables, "HEAD_CELLS", 30)
    for size in (10, 10**6):
        monkeypatch.setattr(tables, "BATCH_BYTES", size)
        content = column_of(*["7"] * 100, "1.234", "2,5")
        assert "line 102" in hornbeam.refusal("predict", "m", "-", stdin=content)


@pytest.mark.parametrize("words", [1, 30])
def test_a_stray_word_among_numbers(words, hornbeam):
    content = column_of(*range(1, 10), *["unknown"] * words)
    message = hornbeam.refusal(*TRAIN, stdin=content)
    assert "line 11: 'x' has 'unknown', which is not a number" in message
    assert "--missing 'unknown'" in message
    assert "--categorical" in message
    assert read_as(hornbeam, content, "--categorical", "x")["labels"] == 10
    column = read_as(hornbeam, content, "--missing", "unknown")
    assert (column["range"], column["missing"]) == ([1, 9], words)
    assert "line 11" in hornbeam.refusal("predict", "m", "-", stdin=content)


@pytest.mark.parametrize(
    ("values", "flags", "labels"),
    [
        (["007", "7", "07"], [], ["007", "07", "7"]),
        (
            ["12345678901234567", "12345678901234568"],
            [],
            ["12345678901234567", "12345678901234568"],
        ),
        (["3", "3.0", "4"], ["--categorical", "x"], [3, 4]),
        (["NA", "DE", ""], [], ["DE", "NA"]),
        (["None", "Some", "NA"], ["--not-missing", "None"], ["None", "Some"]),
        (["F", "F"], [], ["F"]),
        (["1.2.10", "1.3.11"], [], ["1.2.10", "1.3.11"]),
    ],
)
def test_labels_stay_what_they_were(values, flags, labels, hornbeam):
    assert read_as(hornbeam, column_of(*values), *flags)["examples"] == labels


def test_codes_can_be_declared_numbers(hornbeam):
    assert read_as(hornbeam, column_of("007", "12"), "--numeric", "x")["range"] == [7, 12]


@pytest.mark.parametrize("labels", [["00123", "123", "NA", " x", "1e3"], [1, 2.5, 2**60 + 1, "a"]])
def test_the_models_own_labels_decide_at_prediction(labels, hornbeam):
    X = {"x": np.array(labels, dtype=object)}
    model = hb.train(X, np.arange(len(labels)) + 0.5, preset="plain")
    model.save("m")
    expected = model.predict(X).tolist()
    assert len(set(expected)) == len(labels)
    for label, prediction in zip(labels, expected, strict=True):
        assert houses.numbers(hornbeam("predict", "m", "-", stdin=column_of(label))) == [prediction]
    for unseen in ("0123", 2**60):
        warning = hornbeam.attempt("predict", "m", "-", stdin=column_of(unseen)).err
        assert f"has not seen, such as '{unseen}'" in warning


def test_labels_that_nearly_match_draw_a_warning(hornbeam):
    outcome = hornbeam.attempt(*TRAIN, stdin=column_of("basic", "pro", "Basic."))
    assert "'x' has both 'Basic.' and 'basic'" in outcome.err


def test_a_gap_in_the_only_column_draws_a_warning(hornbeam):
    hb.train({"x": [1, 2]}, [0.5, 1.5]).save("m")
    assert "the first at line 3" in hornbeam.attempt("predict", "m", "-", stdin=b"x\n1\n\n2\n").err


def test_numbers_with_units_draw_a_warning(hornbeam):
    outcome = hornbeam.attempt(*TRAIN, stdin=column_of(*(f"{n % 30} kg" for n in range(60))))
    assert "'x' is read as labels, such as '0 kg'" in outcome.err


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"x,z,y\n1,2,3\n2,3,4\n\n1,3\n", "line 5 has 2 cells"),
        (b"x,z,y\n1,2,3\n2,3,4\n\n1,5,2,3\n", "line 5 has 4 cells"),
        (b'x,z,y\n1,"a\nb",3\n2,c,4\nTotal,,7\n', "line 5 looks like a row of totals"),
        (b"x,z,y\n1,2,3\n2,3,4\n\n1,2,\n", "line 5: 'y' has nothing"),
        (b"Title\n\nx,z,y\n1,2,3\nkg,m,$\n2,3,4\n", "line 5: 'x' has 'kg'"),
        (b'{"x":1,"y":3}\n{"x":2,"y":4}\n\n\n{"x":\n', "line 5 is not one JSON object"),
    ],
)
def test_a_line_that_is_not_data(content, cause, hornbeam):
    assert cause in hornbeam.refusal(*TRAIN, stdin=content)
    assert read_as(hornbeam, content, "--skip-line", 5)["range"] == [1, 2]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "the file is empty"),
        (b'[\n {"x": 1, "y": 2}\n]', "as JSON Lines requires: it starts with '['"),
        (b"^x$,y\n1,2\n", "cannot be in ^ and $"),
        (b"x,y\n", "has no rows"),
        (b"x,x,y\n1,2,3\n", "the column name 'x' twice"),
        (b'x,y\n1,2\n"3,4\n5,6\n', "line 3 has a quote"),
        (b"x,Y,_y\n1,2,3\n", "could be any of"),
        ("x,y\n1,2\n".encode("utf-16-le"), "--encoding"),
        (bytes(range(256)), "not a table"),
        (gzip.compress(houses.delimited())[:-20], "cut short or damaged"),
        (houses.parquet()[:-20], "cut short or damaged"),
        (houses.workbook()[:-200], "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read(content, cause, hornbeam):
    assert cause in hornbeam.refusal(*TRAIN, stdin=content)
    assert not Path("m").exists()


def test_flags_choose_the_sheet_the_header_and_the_encoding(hornbeam):
    book = houses.workbook(old=[["x", "y"], [1, 1.5]], new=[["x", "y"], [2, 1.5]])
    assert "--sheet" in hornbeam.refusal(*TRAIN, stdin=book)
    assert read_as(hornbeam, book, "--sheet", "new")["range"] == [2, 2]
    assert (
        read_as(hornbeam, b"a:y\nx:y\n1:2\n", "--header-line", 2, "--separator", ":")["name"] == "x"
    )
    russian = houses.delimited([["x", "y"], ["Москва", 1.5]], "cp1251")
    assert "--encoding" in hornbeam.attempt(*TRAIN, stdin=russian).err
    assert read_as(hornbeam, russian, "--encoding", "cp1251")["examples"] == ["Москва"]


def test_an_encoding_that_shows_late_is_not_guessed(hornbeam, monkeypatch):
    monkeypatch.setattr(tables, "_SAMPLE_BYTES", 100)
    content = column_of(*["Oslo"] * 50, "Zürich").decode().encode("cp1252")
    assert "give --encoding" in hornbeam.refusal(*TRAIN, stdin=content)
    assert read_as(hornbeam, content, "--encoding", "cp1252")["examples"] == ["Oslo", "Zürich"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252"])
@pytest.mark.parametrize("label", ["€", "£ a", "°C", "É", "«a»", "Größe"])
def test_a_single_sign_tells_the_encoding(label, encoding, hornbeam):
    # A bitmap starts with BM, too.
    content = houses.delimited([["BMI", "y"], [label, 1.5]], encoding)
    outcome = hornbeam.attempt(*TRAIN, stdin=content)
    assert (json.loads(outcome.out)["columns"][0]["examples"], outcome.err) == ([label], "")


@pytest.mark.parametrize("size", range(100, 104))
def test_the_sample_may_end_inside_a_letter(size, hornbeam, monkeypatch):
    monkeypatch.setattr(tables, "_SAMPLE_BYTES", size)
    assert read_as(hornbeam, column_of("東京" * 30))["examples"] == ["東京" * 30]


def test_control_characters_are_text(hornbeam):
    assert read_as(hornbeam, column_of("\x1b[1mé"))["examples"] == ["\x1b[1mé"]


@pytest.mark.parametrize(
    ("last", "column"), [("1", None), ('"1,2', None), ("many,2", "x")], ids=str
)
def test_an_error_carries_its_place(last, column, tmp_path):
    path = tmp_path / "data"
    path.write_text(f'Title\nx,y\n1,"a\nb"\n\n{last}\n')

    def read():
        table = tables.InputTable(str(path), ["x"], ReadOptions())
        ValueReader(table, {"x": NUMBERS}).read(table.head, "x")

    with pytest.raises(InputError) as caught:
        read()
    assert (caught.value.source, caught.value.line, caught.value.column) == (str(path), 6, column)
