"""A small file cannot take the command down: past a limit, it is refused in one line."""

import functools
import gzip
import io
import json
import re
import struct
import sys
import zipfile
from pathlib import Path

import pytest
import xlsxwriter

import hornbeam as hb
from cli import houses
from hornbeam.cli import limits
from processes import run

PAGE = Path(__file__).parents[2] / "docs" / "command-line.md"
SHEET = "xl/worksheets/sheet1.xml"
TABLE = [["x", "y"], [1, 0.5], [2, 1.5]]


@pytest.fixture(autouse=True)
def _model(hornbeam):
    hb.train({"x": [1, 2]}, [0.5, 1.5], preset="plain", n_estimators=1).save("m")


def repeated(start, piece, megabytes):
    """A gzip file of many members, which is quick to make."""
    return gzip.compress(start) + gzip.compress(piece * (2**20 // len(piece))) * megabytes


def nested(layers):
    return functools.reduce(lambda x, _: gzip.compress(x), range(layers), houses.delimited(TABLE))


def new_keys(count):
    return "".join(json.dumps({"x": 1, f"key {n}": 1}) + "\n" for n in range(count)).encode()


def stray_cell(place, value="stray", sheet="data"):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheets = {name: book.add_worksheet(name) for name in dict.fromkeys(["data", sheet])}
        for number, row in enumerate(TABLE):
            sheets["data"].write_row(number, 0, row)
        sheets[sheet].write(place, value, book.add_format({"bold": True}))
    return content.getvalue()


def zipped(parts):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, part in parts.items():
            archive.writestr(name, part)
    return content.getvalue()


def with_more_xml(rows):
    archive = zipfile.ZipFile(io.BytesIO(houses.workbook(data=TABLE)))
    parts = {name: archive.read(name) for name in archive.namelist()}
    return zipped(parts | {SHEET: parts[SHEET].replace(b"</sheetData>", rows + b"</sheetData>")})


def claiming_strings(count):
    archive = zipfile.ZipFile(io.BytesIO(houses.workbook(data=TABLE)))
    claim = b'uniqueCount="2"', b'uniqueCount="%d"' % count
    return zipped({name: archive.read(name).replace(*claim) for name in archive.namelist()})


def ods(gap_rows, gap_columns):
    """A column `x` of 1 and 2, and after a gap a 3."""
    cell = '<table:table-cell office:value-type="{0}" office:{1}value="{2}"/>'.format
    gap = f'<table:table-cell table:number-columns-repeated="{gap_columns}"/>'
    rows = [
        *((1, x) for x in (cell("string", "string-", "x"), *(cell("float", "", n) for n in "12"))),
        (gap_rows, gap),
        (1, gap + cell("float", "", 3)),
    ]
    row = '<table:table-row table:number-rows-repeated="{}">{}</table:table-row>'.format
    sheet = f'<table:table table:name="data">{"".join(row(*x) for x in rows)}</table:table>'
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped({"mimetype": kind, "META-INF/manifest.xml": "<a/>", "content.xml": sheet})


def xlsb(last_row, last_column):
    """The same as a binary workbook, with the 3 at this place, from 0."""

    def record(kind, body=b""):
        return (
            bytes([kind] if kind < 128 else [kind & 127 | 128, kind >> 7])
            + bytes([len(body)])
            + body
        )

    def text(value):
        return struct.pack("<I", len(value)) + value.encode("utf-16-le")

    def row(number, column, kind, value):
        return record(0, struct.pack("<I13x", number)) + record(
            kind, struct.pack("<I4x", column) + value
        )

    places = [(1, 0, 1), (2, 0, 2), (last_row, last_column, 3)]
    cells = row(0, 0, 6, text("x")) + b"".join(row(*x, 5, struct.pack("<d", n)) for *x, n in places)
    link = '<Relationship Id="rId1" Target="worksheets/sheet1.bin"/>'
    book = record(156, bytes(8) + text("rId1") + text("data")) + record(144) + record(132)
    sheet = record(148, bytes(16)) + record(145) + cells + record(146)
    return zipped(
        {
            "xl/workbook.bin": book,
            "xl/_rels/workbook.bin.rels": f"<Relationships>{link}</Relationships>",
            "xl/worksheets/sheet1.bin": sheet,
        }
    )


PAST_A_LIMIT = {
    "a line of 8 GB": (lambda: repeated(b"x,y\n", b"1", 8192), "line 2 is longer than the limit"),
    "a JSON line": (lambda: repeated(b'{"x":"', b"a", 2048), "line 1 is longer than the limit"),
    "a cell of 256 MB": (lambda: repeated(b'x,y\n1,"', b"abcdefg\n", 256), "line 2 has a cell"),
    "a cell in one line": (lambda: b"x,y\n1," + b"a" * 8_000_001, "line 2 has a cell"),
    "a JSON cell": (lambda: b'{"x":"%s"}' % (b"a" * 8_000_001), "line 1 has a cell"),
    "a row of many lines": (
        lambda: repeated(b"x,y\n1,", b'"\n",' + b"abcdefg," * 127 + b"abc,", 2048),
        "row is longer than the limit",
    ),
    "columns": (lambda: b"x" + b",a" * 100_000, "limit of 100,000 columns"),
    "keys": (lambda: json.dumps(dict.fromkeys(range(100_001))).encode(), "100,000 columns"),
    "new keys": (lambda: new_keys(8000), "limit of 5,000 keys"),
    "nested gzip": (lambda: nested(400), "limit of 8 layers"),
    "the last cell": (lambda: stray_cell("XFD1048576"), "1,048,576 rows and 16,384 columns"),
    "the last row": (lambda: stray_cell("AZ1048576"), "'data' spans 1,048,576 rows and 52 columns"),
    "a cell without a place": (
        lambda: with_more_xml(b'<row r="1048576">' + b"<c/>" * 99 + b"<c><v>1</v></c></row>"),
        "1,048,576 rows and 100 columns",
    ),
    "ods": (lambda: ods(1_000_000, 51), "1,000,004 rows and 52 columns"),
    "xlsb": (lambda: xlsb(1048575, 16383), "1,048,576 rows and 16,384 columns"),
    "a workbook's cell": (
        lambda: with_more_xml(b'<row><c t="str"><v>%s</v></c></row>' % (b"a" * 10**7)),
        "has a cell that is longer",
    ),
    "a false count": (lambda: claiming_strings(2**31), "claims 2,147,483,648 strings"),
    "a workbook that swells": (lambda: with_more_xml(b" " * 10**8), "unpacks to more"),
    "a workbook of 8 GB": (lambda: repeated(b"PK\x03\x04", b"\0", 8192), "bytes for a workbook"),
}


def predict_in_a_gigabyte(content):
    """Runs the command in a process that may grow by no more, once its threads have started."""
    Path("small").write_bytes(houses.delimited(TABLE))
    Path("data").write_bytes(content)
    script = """
        import resource
        from hornbeam.cli import main
        main(["predict", "m", "small", "-o", "out"])
        with open("/proc/self/statm") as file:
            most = int(file.read().split()[0]) * os.sysconf("SC_PAGE_SIZE") + 10**9
        resource.setrlimit(resource.RLIMIT_AS, (most, most))
        sys.exit(main(["predict", "m", "data", "--keep", "x"]))
    """
    return run(script, POLARS_MAX_THREADS="2", MALLOC_ARENA_MAX="2")


linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc/self/statm")


@linux_only
@pytest.mark.parametrize("case", PAST_A_LIMIT)
def test_a_file_past_a_limit_is_refused_in_one_line(case):
    make, cause = PAST_A_LIMIT[case]
    result = predict_in_a_gigabyte(make())
    (line,) = result.stderr.splitlines()
    assert (result.returncode, result.stdout) == (1, "")
    assert cause in line


@linux_only
@pytest.mark.parametrize(
    "make",
    [
        # At these sizes, a scan of quadratic time would outlast the process's deadline.
        lambda: b"#1.2" + b"\t" * 500_000 + b"\nx\ty\n1\t2\n2\t3\n",
        lambda: b" " * 900_000 + b"\nx,y\n1,2\n2,3\n",
        lambda: ("x,a" + "\u0315\u0301" * 1_000_000 + "\n1,2\n2,3\n").encode(),
        lambda: stray_cell("AZ1", "note"),
    ],
    ids=["a comment of tabs", "spaces", "accents", "empty columns"],
)
def test_an_odd_file_within_the_limits_is_read_in_silence(make):
    result = predict_in_a_gigabyte(make())
    assert (houses.results(result.stdout)["x"], result.stderr) == (["1", "2"], "")


@pytest.mark.parametrize(
    "make",
    [
        lambda: nested(limits.GZIP_LAYERS),
        lambda: b"x,y\n1," + b"a" * limits.CELL_CHARACTERS + b"\n2,b\n",
        lambda: stray_cell("XFD1048576", None),
        lambda: claiming_strings(9999),
        lambda: ods(1, 1),
        lambda: xlsb(3, 1),
    ],
    ids=["gzip", "a cell", "a far cell with only a format", "a stale count", "ods", "xlsb"],
)
def test_a_file_within_the_limits_is_read(make, hornbeam):
    result = hornbeam("predict", "m", "-", "--keep", "x", stdin=make())
    assert houses.results(result)["x"][:2] == ["1", "2"]


def test_a_full_sheet_or_record_may_be_larger(hornbeam, monkeypatch):
    monkeypatch.setattr(limits, "SHEET_AREA", 4)
    monkeypatch.setattr(limits, "EXTRA_KEYS", 1)
    for content in (houses.workbook(a=TABLE), houses.json_lines(TABLE), new_keys(2)):
        assert len(houses.numbers(hornbeam("predict", "m", "-", stdin=content))) == 2
    assert "past the limit" in hornbeam.refusal("predict", "m", "-", stdin=stray_cell("Z9"))
    assert "limit of 1 keys" in hornbeam.refusal("predict", "m", "-", stdin=new_keys(3))


def test_a_stray_cell_in_another_sheet_does_not_count(hornbeam):
    content = stray_cell("XFD1048576", sheet="notes")
    assert "the sheet 'notes'" in hornbeam.refusal("predict", "m", "-", stdin=content)
    assert len(houses.numbers(hornbeam("predict", "m", "-", "--sheet", "data", stdin=content))) == 2


@pytest.mark.parametrize("encoding", [b"UTF-1", b"Shift_JIS"])
def test_a_sheet_whose_name_cannot_be_found_is_refused_too(encoding, hornbeam):
    archive = zipfile.ZipFile(io.BytesIO(stray_cell("XFD1048576")))
    content = zipped({x: archive.read(x).replace(b"UTF-8", encoding) for x in archive.namelist()})
    assert "a sheet spans" in hornbeam.refusal("predict", "m", "-", stdin=content)


def test_a_flag_of_pairs_may_be_long(hornbeam):
    flags = "-t", "y", "-o", "m", "--monotone", "x" * 500_000
    assert "--monotone takes" in hornbeam.refusal(
        "train", "-", *flags, stdin=houses.delimited(TABLE)
    )


def test_the_manual_states_the_limits_of_the_code():
    table = PAGE.read_text("utf-8").partition("\n## Limits\n")[2]
    stated = re.findall(r"\b\d[\d,]*%?", table)
    numbers = [x for x in vars(limits).values() if type(x) in (int, float)]
    assert sorted(stated) == sorted(f"{x:,}" if x >= 1 else f"{x:.0%}" for x in numbers)
