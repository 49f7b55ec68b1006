"""Recognising files, their options, and what becomes of damaged ones."""

import json
import pickle
import subprocess
import sys

import catboost as cb
import lightgbm as lgb
import numpy as np
import pytest
import xgboost as xgb

import hornbeam as hb
from hornbeam.formats.importers.parsing import threshold_for_float32
from hornbeam.formats.importers.recognise import require_model_head
from importing.parity import FRAME, FRAME_TARGET

PEER_FILES = ["xgboost-json", "xgboost-ubjson", "lightgbm", "catboost", "catboost-nested"]
PEER_FILES += ["catboost-statistics", "cbm", "cbm-nested"]
ODD_VALUES = [None, "", "-1", "99999999999", [], {}, [[]], -1, 0, 1.5, 2**31, 10**30, float("nan")]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    matrix = xgb.DMatrix(FRAME, FRAME_TARGET, enable_categorical=True)
    booster = xgb.train({"max_depth": 2, "nthread": 1}, matrix, 3)
    light = lgb.LGBMRegressor(n_estimators=3, num_leaves=4, n_jobs=1, verbose=-1)
    contents = {
        "hornbeam": hb.train(FRAME, FRAME_TARGET, preset="plain", n_estimators=3).to_bytes(),
        "xgboost-json": bytes(booster.save_raw("json")),
        "xgboost-ubjson": bytes(booster.save_raw("ubj")),
        "lightgbm": light.fit(FRAME, FRAME_TARGET).booster_.model_to_string().encode(),
    }
    pool = cb.Pool(FRAME, FRAME_TARGET, cat_features=["tree", "plot"])
    path = tmp_path_factory.mktemp("catboost") / "model"
    params = {"iterations": 3, "depth": 2, "one_hot_max_size": 9, "border_count": 4}
    params |= {"thread_count": 1, "verbose": 0, "allow_writing_files": False}
    for name, policy in [("catboost", "SymmetricTree"), ("catboost-nested", "Depthwise")]:
        peer = cb.CatBoostRegressor(grow_policy=policy, **params).fit(pool)
        peer.save_model(str(path), format="json", pool=pool)
        contents[name] = path.read_bytes()
    for name, policy in [("cbm-nested", "Lossguide"), ("cbm", "SymmetricTree")]:
        peer = cb.CatBoostRegressor(grow_policy=policy, **params | {"one_hot_max_size": 3})
        peer.fit(pool).save_model(str(path))
        contents[name] = path.read_bytes()
    peer.save_model(str(path), format="json")
    return contents | {"catboost-statistics": path.read_bytes()}


def is_refused(content):
    """A change may leave a sound model, which must then score; only a ValueError may stop it."""
    try:
        model = hb.load(content)
    except ValueError:
        return True
    assert len(model.predict([[None] * len(model.columns)])) == 1
    return False


def test_loading_imports_no_peer(files, tmp_path):
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    script = """
import json, sys
sys.modules.update(dict.fromkeys(["xgboost", "lightgbm", "catboost", "sklearn", "pandas"]))
import hornbeam as hb
assert "hornbeam.formats.importers.builder" not in sys.modules
print(json.dumps([hb.load(path).predict_one([0.5, "ash", 0.0, 20]) for path in sys.argv[1:]]))
"""
    output = subprocess.check_output([sys.executable, "-c", script, *files], cwd=tmp_path)
    expected = [hb.load(content).predict_one([0.5, "ash", 0.0, 20]) for content in files.values()]
    assert json.loads(output) == expected


@pytest.mark.parametrize("name", ["hornbeam", *PEER_FILES])
def test_rounds(files, name):
    whole = hb.load(files[name])
    for rounds in range(4):
        model = hb.load(files[name], rounds=rounds)
        assert model.n_rounds == rounds
        np.testing.assert_array_equal(model.predict(FRAME), whole[:rounds].predict(FRAME))
    with pytest.raises(ValueError, match="rounds is 4, but the model has only 3"):
        hb.load(files[name], rounds=4)


@pytest.mark.parametrize(
    ("name", "options", "error", "message"),
    [
        ("hornbeam", {"missing": 0}, ValueError, "missing= does not apply"),
        ("hornbeam", {"categories": {"tree": ["a"]}}, ValueError, "categories= does not apply"),
        ("lightgbm", {"missing": 0}, ValueError, "missing= does not apply"),
        ("catboost", {"missing": 0}, ValueError, "missing= does not apply"),
        ("xgboost-json", {"missing": "?"}, TypeError, "missing must be a number"),
        ("xgboost-json", {"rounds": 1.0}, TypeError, "rounds must be an integer"),
        ("xgboost-json", {"rounds": -1}, ValueError, "rounds must be 0 or more"),
        ("xgboost-json", {"categories": ["tree"]}, TypeError, "must map columns"),
        ("xgboost-json", {"categories": {"tree": {"a", "b"}}}, TypeError, "order of codes"),
        ("xgboost-json", {"categories": {"tree": [1, 1.0]}}, ValueError, "a label twice"),
        ("xgboost-json", {"categories": {"tree": [None]}}, ValueError, "a missing value"),
        ("xgboost-json", {"categories": {"bush": ["a"]}}, ValueError, "'bush', which the model"),
        ("xgboost-json", {"categories": {"tree": ["a"], 1: ["b"]}}, ValueError, "'tree' twice"),
    ],
)
def test_bad_options(files, name, options, error, message):
    with pytest.raises(error, match=message):
        hb.load(files[name], **options)


def test_changed_line_ends_in_our_own_file(files):
    with pytest.raises(ValueError, match="altered"):
        hb.load(files["hornbeam"].replace(b"\n", b"\r\n"))


@pytest.mark.parametrize("name", ["hornbeam", *PEER_FILES])
def test_cut_files(files, name):
    content = files[name].rstrip(b"\n")
    for size in [*range(12), *np.linspace(12, len(content) - 1, 60).astype(int)]:
        if not content[:size].rstrip().endswith(b"end of parameters"):
            with pytest.raises(ValueError, match=r"truncated|damaged"):
                hb.load(content[:size])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a,b\n1,2\n", "damaged"),
        (b'{"weights": []}', "damaged"),
        (b'{"learner": 3}', "damaged"),
        (b'{"a":' * 100_000, "damaged"),
        (b"{i\x01a" * 100_000, "damaged"),
        (b"{i\x01a[$d#L" + (2**60).to_bytes(8), "damaged"),
        (b"CBM1" + bytes(50), "CatBoost model is truncated or damaged"),
        (pickle.dumps([1]), "pickle"),
    ],
    ids=lambda value: repr(value[:12]),
)
def test_other_content(content, message):
    with pytest.raises(ValueError, match=message):
        hb.load(content)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b'"left_children":[1,3', b'"left_children":[1,0', "loop"),
        (b'"left_children":[1,3', b'"left_children":[1,4', "two parents"),
        (b'"left_children":[1,3', b'"left_children":[1,7', "child is out of range"),
        (b'"split_indices":[', b'"split_indices":[0,', "do not agree"),
        (b'"tree_info":[0', b'"tree_info":[4294967296', "output is out of range"),
        (b'"num_feature":"4"', b'"num_feature":"4000000000"', "4,000,000,000 columns"),
        (b'"num_class":"0"', b'"num_class":"4000000000"', "4,000,000,000 outputs"),
    ],
)
def test_malformed_trees(files, old, new, message):
    with pytest.raises(ValueError, match=f"damaged.*{message}"):
        hb.load(files["xgboost-json"].replace(old, new))


@pytest.mark.filterwarnings("ignore:.*(non-ASCII|hornbeam knows|does not know)")
@pytest.mark.parametrize("name", PEER_FILES)
def test_changed_bytes(files, name):
    random, refused = np.random.default_rng(0), 0
    for _ in range(300):
        content = bytearray(files[name])
        replacements = list(b"019-e. \n") if random.random() < 0.7 else range(256)
        content[random.integers(len(content))] = random.choice(replacements)
        refused += is_refused(content)
    assert refused > 20


def places(node):
    """Every container and key, but for the long and unread record of CatBoost's training."""
    keys = node if isinstance(node, dict) else range(len(node))[:2] if type(node) is list else ()
    for key in keys:
        yield node, key
        if key not in ("params", "training"):
            yield from places(node[key])


@pytest.mark.filterwarnings("ignore:.*(non-ASCII|hornbeam knows|does not know)")
@pytest.mark.parametrize(
    "name", ["xgboost-json", "catboost", "catboost-nested", "catboost-statistics"]
)
def test_changed_values(files, name):
    document, random, refused = json.loads(files[name]), np.random.default_rng(0), 0
    for node, key in list(places(document)):
        original = node[key]
        for choice in random.choice(len(ODD_VALUES), 4, replace=False):
            node[key] = ODD_VALUES[choice]
            refused += is_refused(json.dumps(document).encode())
        node[key] = original
    assert refused > 100


def test_thresholds_stand_for_the_float32_cast():
    singles = np.random.default_rng(0).integers(2**32, size=5000, dtype=np.uint32).view(np.float32)
    largest = float(np.finfo(np.float32).max)
    extremes = [0.0, -0.0, 1e-50, -1e-50, 0.1, largest, -largest, 1e300, -1e300, -np.inf]
    limits = np.concatenate([singles[np.isfinite(singles)], extremes])
    with np.errstate(over="ignore"):
        thresholds = threshold_for_float32(limits)
        assert np.all(thresholds.astype(np.float32) <= limits)
        assert np.all(np.nextafter(thresholds, np.inf).astype(np.float32) > limits)


@pytest.mark.parametrize("name", PEER_FILES)
def test_a_real_file_is_known_by_its_first_bytes(name, files):
    require_model_head(files[name][:4096])
    with pytest.raises(ValueError, match="not a model file"):
        require_model_head(files[name][1:4096])
