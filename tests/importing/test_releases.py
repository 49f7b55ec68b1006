"""Files from other releases of the peers, each beside that release's own predictions."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import hornbeam as hb
from importing import parity

FOLDER = Path(__file__).with_name("peer_files")
FILES = sorted(x for x in FOLDER.glob("*/*.*") if x.suffix != ".expected")
WITHOUT_LABELS = FOLDER / "xgboost-1.7.6" / "int_categories.json"


def expected_of(path):
    expected = json.loads(path.with_suffix(".expected").read_text("utf-8"))
    if "frame" in expected:
        expected["rows"] = pd.DataFrame(expected["frame"]).astype({"c": "category"})
    return expected


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_file_gives_its_own_releases_answers(path):
    expected = expected_of(path)
    rows, predictions = expected["rows"], np.array(expected["predictions"])
    labels = {"c": list(rows["c"].cat.categories)} if path == WITHOUT_LABELS else None
    model = hb.load(path, categories=labels)
    if model.classes and len(model.classes) == 2 and predictions.ndim == 2:
        predictions = predictions[:, 1]
    tolerance = parity.FLOAT32 if "xgboost" in path.parent.name else parity.FLOAT64
    parity.assert_matches(model, rows, predictions, None, tolerance)
    if "labels" in expected:
        assert model.predict_label(rows).tolist() == np.ravel(expected["labels"]).tolist()


def test_a_file_without_labels_asks_for_them_but_takes_codes():
    model, expected = hb.load(hb.load(WITHOUT_LABELS).to_bytes()), expected_of(WITHOUT_LABELS)
    frame = expected["rows"]
    for labelled in (frame, pa.table(frame), frame.astype({"c": str}), [{"c": "a", "x": 1}]):
        with pytest.raises(ValueError, match=r"'c'.*categories="):
            model.predict(labelled)
    codes = frame.assign(c=frame["c"].cat.codes)
    for coded in (codes, codes.to_numpy(), pa.table(codes), codes.astype({"c": "category"})):
        parity.assert_close(model.predict(coded), expected["predictions"], parity.FLOAT32)


@pytest.mark.parametrize("skipped", [0, len(b"binf")])
def test_the_old_binary_format_is_named(skipped):
    with pytest.raises(ValueError, match=r"XGBoost's old binary format.*3\.0 or older"):
        hb.load((FOLDER / "xgboost-1.2.0" / "old_binary").read_bytes()[skipped:])


def test_an_old_lightgbm_file_may_not_stop_among_its_trees():
    content = (FOLDER / "lightgbm-2.1.2" / "xent.txt").read_bytes()
    with pytest.raises(ValueError, match="truncated"):
        hb.load(content[: content.index(b"Tree=3")])


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("xgboost-2.1.4/vector.json", '"tree_info"', '"bias":1,"tree_info"', "2.1.4.*'model.bias'"),
        ("xgboost-2.1.4/vector.json", '"parents"', '"weight_drop":1,"parents"', "'trees.weight_d"),
        ("xgboost-2.1.4/vector.json", '"version":[2', '"version":[4', "XGBoost 4.1.4 is newer"),
        ("lightgbm-2.2.3/rfpois.txt", "label_index", "bias=1\nlabel_index", "'bias'"),
        ("lightgbm-2.2.3/rfpois.txt", "num_cat", "slope=1\nnum_cat", "'Tree.slope'"),
        ("lightgbm-2.2.3/rfpois.txt", "version=v2", "version=v5", "LightGBM is newer"),
        ("catboost-0.22/sum.json", '"split_type"', '"side":1,"split_type"', "'splits.side'"),
    ],
)
def test_what_is_not_known_draws_a_warning(name, old, new, message):
    with pytest.warns(UserWarning, match=message):
        hb.load((FOLDER / name).read_text("utf-8").replace(old, new).encode())


def test_so_does_a_slot_that_is_new_to_a_cbm_file():
    content = bytearray((FOLDER / "catboost-0.22" / "multi.cbm").read_bytes())
    root = 8 + int.from_bytes(content[8:12], "little")
    layout = root - int.from_bytes(content[root : root + 4], "little", signed=True)
    # A longer copy of the root's layout goes at the end, with a fifth slot.
    longer = (b"\x0e\0" + content[layout + 2 : layout + content[layout]]).ljust(12, b"\0") + b"\4\0"
    content[root : root + 4] = (root - len(content)).to_bytes(4, "little", signed=True)
    content += longer
    content[4:8] = (len(content) - 8).to_bytes(4, "little")
    with pytest.warns(UserWarning, match="slot 4 of the model"):
        hb.load(content)
