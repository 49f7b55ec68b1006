"""A damaged file is refused in one line, whatever its parser makes of it."""

import io
import zipfile
from pathlib import Path

import polars as pl
import pyarrow.parquet as pq
import pytest

import hornbeam as hb
from cli import houses
from processes import run

FRAME = pl.DataFrame({"note": ["a", None, "b"], "x": [1.5, None, 2.5]})
# The start of a data page's own header, which holds 3 values; and the same with -3.
THREE_VALUES, MINUS_THREE = b"\x2c\x15\x06", b"\x2c\x15\x05"


@pytest.fixture(autouse=True)
def _model(hornbeam):
    hb.train({"x": [1, 2]}, [0.5, 1.5], preset="plain", n_estimators=1).save("m")


def parquet(writer):
    content = io.BytesIO()
    if writer == "polars":
        FRAME.write_parquet(content, compression="uncompressed")
    else:
        pq.write_table(FRAME.to_arrow(), content, compression="none", data_page_version="1.0")
    return content.getvalue()


@pytest.mark.parametrize("writer", ["polars", "pyarrow"])
def test_a_page_with_a_negative_count_does_not_abort(writer):
    Path("parts").mkdir()
    Path("parts/0").write_bytes(MINUS_THREE.join(parquet(writer).rsplit(THREE_VALUES, 1)))
    result = run("""
        from hornbeam.cli import main
        print([main(["predict", "m", data]) for data in ("parts", "parts/0")])
    """)
    assert result.stdout == "[1, 1]\n"
    assert result.stderr.count("damaged: a page has an impossible number of values\n") == 2


def test_no_damaged_byte_of_a_page_makes_rust_speak():
    content = parquet("pyarrow")
    footer = len(content) - 8 - int.from_bytes(content[-8:-4], "little")
    for place in range(4, footer):
        Path(f"{place}.bad").write_bytes(content[:place] + b"\x7e" + content[place + 1 :])
    result = run("""
        import glob
        from hornbeam.cli import main
        print(sum(main(["predict", "m", data, "-o", "out"]) for data in glob.glob("*.bad")))
    """)
    lines = [line for line in result.stderr.splitlines() if "hornbeam: warning" not in line]
    assert all(line.startswith("hornbeam: ") for line in lines)
    assert len(lines) == int(result.stdout)
    assert "its parser failed" in result.stderr


@pytest.mark.parametrize(
    ("offset", "value"), [(8, 1), (10, 99), (6, 99)], ids=["password", "method", "version"]
)
def test_a_workbook_that_cannot_be_unzipped(offset, value, hornbeam):
    content = bytearray(houses.workbook())
    entry = content.index(
        b"xl/worksheets/sheet1.xml", zipfile.ZipFile(io.BytesIO(content)).start_dir
    )
    content[entry - 46 + offset] = value  # the name follows 46 bytes of fields
    assert "damaged" in hornbeam.refusal("predict", "m", "-", stdin=bytes(content))


def test_a_footer_that_only_polars_can_parse_does_not_hide_a_bad_page():
    content = MINUS_THREE.join(parquet("polars").rsplit(THREE_VALUES, 1))
    # One more field before the footer's end: an empty set of bytes, which Parquet never has.
    size = int.from_bytes(content[-8:-4], "little") + 2
    Path("data").write_bytes(content[:-9] + b"\xfa\x03\x00" + size.to_bytes(4, "little") + b"PAR1")
    result = run("""
        from hornbeam.cli import main
        print(main(["predict", "m", "data"]))
    """)
    assert result.stdout == "1\n"
    assert result.stderr.endswith("damaged: its metadata has a field of an impossible type\n")
