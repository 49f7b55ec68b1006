"""Models that an earlier release saved still open, and give the same answers."""

import datetime
import hashlib
import json
import re
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse

import hornbeam as hb
from c_interface import Row, library, opened
from hornbeam import _core
from hornbeam.data.values import Coding, Kind

ROOT = Path(__file__).parents[2]
FILES = sorted(Path(__file__).parent.glob("version_*/*.hbm"))
FORMS = {"dicts": list, "array": np.array, "sparse": scipy.sparse.csr_matrix}
each_file = pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)


def as_time(fields):
    if fields.keys() == {"datetime"}:
        return datetime.datetime.fromisoformat(fields["datetime"])
    return datetime.timedelta(**fields) if fields.keys() == {"seconds"} else fields


def record_of(path):
    return json.loads(path.with_suffix(".json").read_text("utf-8"), object_hook=as_time)


def exactly(values):
    """Text that tells apart all floats, and 1 from 1.0 and True."""
    return json.dumps(values.tolist() if isinstance(values, np.ndarray) else values)


@each_file
def test_the_file_is_untouched_and_describes_itself(path):
    record, model = record_of(path), hb.load(path)
    assert hashlib.sha256(path.read_bytes()).hexdigest() == record["sha256"]
    for fact in ("columns", "classes", "history"):
        assert exactly(getattr(model, fact)) == exactly(record[fact])
    # A later release may have more parameters.
    params = {name: model.params[name] for name in record["params"]}
    assert exactly(params) == exactly(record["params"])


@each_file
def test_the_answers_have_the_same_bits(path, each_isa):
    for _ in each_isa():
        saved_again = hb.load(path).to_bytes()
        for model in (hb.load(path), hb.load(saved_again)):
            for case in record_of(path)["cases"]:
                rows = FORMS[case["form"]](case["rows"])
                for method, expected in case["answers"].items():
                    answer = getattr(model, method)(rows, **case["options"])
                    assert exactly(answer) == exactly(expected), method


@each_file
def test_so_do_one_row_and_a_large_batch(path):
    model, case = hb.load(path), record_of(path)["cases"][0]
    form, expected = FORMS[case["form"]], case["answers"]["predict"]
    alone = [model.predict_one(row, **case["options"]) for row in form(case["rows"])]
    assert exactly(alone) == exactly(expected)
    together = model.predict(form(case["rows"] * 100), **case["options"])
    assert exactly(together) == exactly(expected * 100)


@each_file
def test_so_does_the_c_library(path):
    case = record_of(path)["cases"][0]
    expected = np.array(case["answers"]["predict"])
    if any(column.kind == "text" for column in hb.load(path).schema):
        with opened(path.read_bytes()) as model:
            assert exactly([Row(model).predict(row) for row in case["rows"]]) == exactly(expected)
        return
    ours, given = hb.load(path), FORMS[case["form"]](case["rows"])
    rows, out = ours.features(given)[:, : len(ours.columns)].copy(), np.empty_like(expected)
    with opened(path.read_bytes()) as model:
        offsets = np.full(
            ours.predict_margin(given, **case["options"]).shape, case["options"].get("offset", 0.0)
        )
        if column := library.hornbeam_offset_column(model):
            offsets[:] = [row[column.decode()] for row in case["rows"]]
        arguments = rows.ctypes.data, offsets.ctypes.data, len(rows), 0, out.ctypes.data
        assert library.hornbeam_score(model, *arguments) == 0
    assert exactly(out) == exactly(expected)


@pytest.fixture(scope="module")
def stored():
    return [_core.unpack(path.read_bytes())[0] for path in FILES]


def items_of(name, stored):
    return {item for arrays in stored for item in np.array(arrays.get(name, [])).tolist()}


def test_every_link_has_a_model(stored):
    source = (ROOT / "csrc" / "score" / "link.cpp").read_text("utf-8")
    links = re.findall(r'"(\w+)"', re.search(r"kNames\[\] = \{(.*?)\}", source, re.DOTALL)[1])
    assert {arrays["link_name"].tobytes().decode() for arrays in stored} == set(links)


def test_every_kind_of_transform_has_a_model_of_version_2():
    schemas = [hb.load(path)._spec.schema for path in FILES if path.parent.name == "version_2"]
    kinds = {transform.kind for schema in schemas for transform in schema.transforms}
    assert kinds == set(_core.transform_kinds())


def test_every_column_kind_and_type_of_label_has_a_model(stored):
    assert items_of("column_kind", stored) == set(Kind)
    assert items_of("category_types", stored) == {0, 1, 2, 3}
    assert items_of("column_coding", stored) == {0, *Coding}


@pytest.mark.parametrize("name", ["split_flags", "schema_flags"])
def test_every_flag_on_the_page_has_a_model(name, stored):
    page = (ROOT / "docs" / "model-file.md").read_text("utf-8")
    (row,) = re.findall(rf"^\| `{name}` .*", page, re.MULTILINE)
    flags = sum(map(int, re.findall(r" (\d+): ", row)))
    assert np.bitwise_or.reduce(list(items_of(name, stored))) == flags


def test_the_models_have_the_arrays_on_the_page(stored):
    page = (ROOT / "docs" / "model-file.md").read_text("utf-8")
    tables = page.partition("\n## Arrays\n")[2].partition("\n## ")[0]
    first_cells = "".join(re.findall(r"^\|[^|]*", tables, re.MULTILINE))
    names = {re.sub("_(text|ends|types)$", "", name) for arrays in stored for name in arrays}
    assert names == set(re.findall(r"`(\w+)`", first_cells))
