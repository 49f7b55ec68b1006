import copy
import json
import pickle
import struct
import tracemalloc
import zlib

import numpy as np
import pytest

import hornbeam as hb
from c_interface import opened
from helpers import features_of, fit, mixed, with_plain_trees
from hornbeam import _core
from hornbeam.data.label_arrays import label_arrays
from hornbeam.formats import container

FRAME = mixed()
MODEL = fit(FRAME, "y", eval_set=mixed(seed=1))
CONTENT = MODEL.to_bytes()
GRID_CONTENT = fit(FRAME, "y", preset="auto").to_bytes()
# Python gives all of these the same hash.
COLLIDING = [number * (2**61 - 1) for number in range(101)]


def rewritten(content=CONTENT, /, **changes):
    """The file with some arrays changed, and a valid checksum."""
    arrays, optional = _core.unpack(content)
    for name, change in changes.items():
        arrays[name] = change(arrays.get(name))
    return container.pack({k: v for k, v in arrays.items() if v is not None}, optional | {"note"})


PLAIN_CONTENT = container.pack(*with_plain_trees(MODEL))


def unpacked(words):
    size, base, shift, width = words[:4].tolist()
    fields = int.from_bytes(words[4:].tobytes(), "little")
    items = (base + ((fields >> at * width) % 2**width << shift) for at in range(size))
    return np.array([item % 2**64 for item in items], np.uint64)


def packed(items):
    return np.array([len(items), 0, 0, 64, *items.view(np.uint64).tolist(), 0], np.uint64)


def first_item_becomes(value):
    return lambda words: packed(first_becomes(value)(unpacked(words).view(np.array(value).dtype)))


def header_becomes(index, value):
    return lambda words: np.where(np.arange(len(words)) == index, np.uint64(value), words)


def assert_refused(content, message):
    """By Python's reader and by C's, which words some things its own way."""
    with pytest.raises(ValueError, match=message):
        hb.load(content)
    with pytest.raises(ValueError, match=rf"^3: .*({message}|invalid model)"), opened(content):
        pass


def first_becomes(value):
    return lambda array: np.r_[value, array[1:]].astype(array.dtype)


def test_every_copy_is_the_same_model(tmp_path):
    path = tmp_path / "größe 木" / "é"
    path.parent.mkdir()
    MODEL.save(path)
    assert [child.name for child in path.parent.iterdir()] == ["é"]
    copies = [hb.load(path), hb.load(str(path)), hb.load(CONTENT), copy.deepcopy(MODEL)]
    for model in [*copies, pickle.loads(pickle.dumps(MODEL))]:
        assert model.to_bytes() == CONTENT
        assert (model.params, model.history) == (MODEL.params, MODEL.history)
        np.testing.assert_array_equal(model.predict(FRAME), MODEL.predict(FRAME))


def test_layout_starts_with_magic_and_version_and_ends_with_a_checksum():
    magic, version, _, size = struct.unpack_from("<8sIIQ", CONTENT)
    assert (magic, version, size) == (b"\x89HBM\r\n\x1a\n", 2, len(CONTENT))
    assert CONTENT[-4:] == struct.pack("<I", zlib.crc32(CONTENT[:-4]))


@pytest.mark.parametrize("share", [0, 0.0005, 0.1, 0.5, 0.9])
def test_a_truncated_file_is_refused(share):
    assert_refused(CONTENT[: int(share * len(CONTENT))], "truncated")


def test_any_changed_byte_is_noticed():
    for position in [*range(40), *range(40, len(CONTENT), 97), len(CONTENT) - 1]:
        damaged = bytearray(CONTENT)
        damaged[position] ^= 4
        assert_refused(bytes(damaged), "damaged")


def test_changed_line_ends_are_noticed():
    assert_refused(CONTENT.replace(b"\n", b"\r\n"), "altered")


def test_a_newer_file_asks_for_an_upgrade():
    body = CONTENT[:8] + struct.pack("<I", 3) + CONTENT[12:-4]
    assert_refused(body + struct.pack("<I", zlib.crc32(body)), r"format version 3.*upgrade")
    assert_refused(rewritten(novelty=lambda _: np.zeros(3)), r"needs 'novelty'.*upgrade")


def test_an_unknown_optional_array_is_skipped():
    assert hb.load(rewritten(note=lambda _: np.zeros(3))).to_bytes() == CONTENT


def test_scoring_needs_no_optional_array():
    bare = rewritten(**dict.fromkeys(_core.unpack(CONTENT)[1], lambda _: None))
    np.testing.assert_array_equal(hb.load(bare).predict(FRAME), MODEL.predict(FRAME))
    np.testing.assert_array_equal(hb.load(bare).predict_leaves(FRAME), MODEL.predict_leaves(FRAME))
    with opened(bare) as model:
        assert model.value


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"split_left": first_becomes(0)}, "before its parent"),
        ({"split_left": first_becomes(2)}, "two parents"),
        ({"split_left": first_becomes(10**6)}, "child is out of range"),
        ({"split_right": first_becomes(-(2**31))}, "child is out of range"),
        ({"split_feature": first_becomes(4)}, "feature is out of range"),
        ({"split_threshold": first_becomes(np.nan)}, "threshold is NaN"),
        ({"split_flags": first_becomes(16)}, "unknown flags"),
        ({"split_set_words": first_becomes(2**32 - 1)}, "lengths"),
        ({"tree_splits": first_becomes(2**32 - 1)}, "lengths"),
        ({"tree_output": first_becomes(2**32 - 1)}, "output is out of range"),
        ({"tree_round": first_becomes(5)}, "rounds are out of order"),
        ({"leaf_value": first_becomes(np.inf)}, "not finite"),
        ({"leaf_value": lambda _: None}, "'leaf_value' is absent"),
        ({"forest_shape": first_becomes(9)}, "columns do not match"),
        ({"forest_shape": lambda shape: np.uint32([4, 1, 2**24 + 1])}, "16,777,216 rounds"),
        ({"forest_shape": lambda shape: np.uint32([4, 2**32 - 1, shape[2]])}, "lengths"),
        ({"initial_margins": lambda _: np.zeros(2**16 + 1)}, "65,536 outputs"),
        ({"column_categories": first_becomes(2**32 - 1)}, "columns are malformed"),
        ({"category_ends": first_becomes(2**63)}, "labels are malformed"),
        ({"column_kind": first_becomes(9)}, "columns are malformed"),
        ({"category_types": first_becomes(1)}, "labels are malformed"),
        ({"link_name": lambda text: text[:2]}, "unknown link"),
    ],
)
def test_bad_contents_behind_a_valid_checksum_are_refused(changes, message):
    assert_refused(rewritten(PLAIN_CONTENT, **changes), message)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"packed_split_test": first_item_becomes(10**6)}, "test is out of range"),
        ({"packed_split_test": first_item_becomes(-1)}, "test is out of range"),
        ({"packed_split_shape": first_item_becomes(8)}, "unknown flags"),
        ({"packed_split_shape": first_item_becomes(6)}, "before its parent"),
        ({"packed_split_shape": lambda words: packed(0 * unpacked(words))}, "out of range"),
        ({"packed_split_shape": lambda _: None}, "lengths"),
        ({"packed_split_left": lambda _: packed(np.arange(3))}, "lengths"),
        ({"packed_leaf_value": first_item_becomes(2**15)}, "beyond its grid"),
        ({"packed_leaf_value": lambda words: words[:-1]}, "packed array"),
        ({"packed_leaf_value": header_becomes(0, 2**63)}, "packed array"),
        ({"packed_leaf_value": header_becomes(2, 64)}, "packed array"),
        ({"packed_leaf_value": header_becomes(3, 0)}, "packed array"),
        ({"packed_leaf_value": header_becomes(3, 65)}, "packed array"),
        ({"packed_leaf_cover": lambda _: packed(np.ones(1))}, "lengths"),
        ({"packed_tree_exponent": first_item_becomes(1010)}, "grid is out of range"),
        ({"packed_tree_exponent": first_item_becomes(2**32)}, "malformed"),
        ({"packed_tree_exponent": lambda _: packed(np.arange(1))}, "lengths"),
        ({"packed_tree_splits": first_item_becomes(2**32 - 1)}, "lengths"),
        ({"packed_input_feature": first_item_becomes(99)}, "feature is out of range"),
        ({"packed_input_feature": lambda words: packed(0 * unpacked(words))}, "listed twice"),
        ({"packed_input_flags": first_item_becomes(16)}, "unknown flags"),
        ({"packed_input_tests": first_item_becomes(2**32 - 1)}, "lengths"),
        ({"test_thresholds": first_becomes(np.nan)}, "threshold"),
        ({"test_thresholds": first_becomes(1e300)}, "threshold"),
        ({"column_dropped_labels": lambda _: np.uint8([0, 0, 3, 0])}, "columns are malformed"),
    ],
)
def test_so_are_bad_packed_trees(changes, message):
    assert_refused(rewritten(GRID_CONTENT, **changes), message)


def test_a_packed_leaf_must_be_finite():
    assert_refused(rewritten(packed_leaf_value=first_item_becomes(np.inf)), "not finite")


def test_plain_arrays_become_the_same_file():
    assert hb.load(PLAIN_CONTENT).to_bytes() == CONTENT


def test_a_bad_description_is_refused():
    with pytest.raises(ValueError, match="description is malformed"):
        hb.load(rewritten(description=lambda text: text[:9]))


def test_sets_too_wide_for_tables_mean_the_same(each_isa):
    arrays, _ = _core.unpack(PLAIN_CONTENT)
    last = np.flatnonzero(arrays["split_set_words"])[-1]
    counts, padding = arrays["split_set_words"].copy(), np.zeros(2**19, np.uint32)
    padding[-1] = 1
    counts[last] += len(padding)
    wide = hb.load(
        rewritten(
            PLAIN_CONTENT,
            split_set_words=lambda _: counts,
            set_words=lambda words: np.r_[words, padding],
        )
    )
    features = features_of(wide, FRAME)
    for _ in each_isa():
        scores = wide._predictor.scorer.predict(features, _core.Link(), 1, _core.Engine.BLOCK)
        np.testing.assert_array_equal(scores[:, 0], MODEL.predict(FRAME))


@pytest.mark.parametrize(
    "changes",
    [
        {"lookup_shape": first_becomes(2**32 - 1)},
        {"lookup_shape": lambda shape: np.r_[shape[:2], 2**31].astype(shape.dtype)},
        {"lookup_columns": first_becomes(4)},
        {"lookup_keys": first_becomes(2**40)},
        {"lookup_values": lambda values: values[1:]},
        {"calibration_scores": first_becomes(np.nan)},
        {"calibration_spread": first_becomes(0)},
    ],
)
def test_bad_look_ups_and_calibrations_are_refused(changes):
    model = fit(FRAME, "y", category_splits="statistics").calibrate(FRAME, "y")
    content = rewritten(model.to_bytes(), **changes)
    if next(iter(changes)).startswith("lookup"):
        assert_refused(content, "invalid model")
    with pytest.raises(ValueError, match="invalid model"):
        hb.load(content)


def with_labels(prefix, labels, **changes):
    arrays = label_arrays(prefix, labels)
    return rewritten(**{name: lambda _, new=new: new for name, new in arrays.items()}, **changes)


def with_categories(labels):
    counts = np.uint32([0, 0, len(labels), 0])
    return with_labels("category", labels, column_categories=lambda _: counts)


def test_a_float_label_may_exceed_float32():
    model = hb.load(with_categories([1e300]))
    assert model.predict_one([0, 0, 1e300, 0]) == MODEL.predict_one([0, 0, "kind 0", 0])


@pytest.mark.parametrize(("labels", "message"), [(COLLIDING, "same hash"), ([np.nan], "malformed")])
def test_labels_that_defeat_a_dict_are_refused(labels, message):
    with pytest.raises(ValueError, match=message):
        hb.load(with_categories(labels))


def test_a_long_class_does_not_widen_every_prediction():
    labels = hb.load(with_labels("class", ["x" * 10_000, "y"])).predict_label(FRAME)
    assert (set(labels), labels.itemsize) == ({"x" * 10_000, "y"}, 8)


@pytest.mark.parametrize(
    "params",
    [
        {"initial_margin": ["x" * 10_000, *[0] * 10_000]},
        {"class_weight": [[label, 1] for label in COLLIDING]},
        json.loads('{"a":' * 200 + "0" + "}" * 200),
    ],
    ids=["text among numbers", "colliding keys", "nested"],
)
def test_a_hostile_description_is_refused_in_little_memory(params):
    text = np.frombuffer(json.dumps({"params": params, "history": {}}).encode(), np.uint8)
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match="description is malformed"):
            hb.load(rewritten(description=lambda _: text))
        assert tracemalloc.get_traced_memory()[1] < 2**24
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("rounds", [-(10**30), -1, 21])
def test_inherited_rounds_are_among_the_rounds(rounds):
    text = json.dumps({"params": {}, "history": {}, "inherited_rounds": rounds}).encode()
    with pytest.raises(ValueError, match="inherited rounds are out of range"):
        hb.load(rewritten(description=lambda _: np.frombuffer(text, np.uint8)))


def test_an_interval_that_overflows_is_unbounded():
    huge = dict.fromkeys(["calibration_scores", "calibration_spread"], lambda _: np.array([1e300]))
    assert hb.load(rewritten(**huge)).predict_interval(FRAME[:1], 0.5).tolist() == [
        [-np.inf, np.inf]
    ]
