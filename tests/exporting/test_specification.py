"""A reader written from docs/model-file.md alone, with nothing but the standard library."""

import itertools
import math
import struct
import zlib

import pytest

import hornbeam as hb
from helpers import mixed


def read_arrays(content):
    magic, version, count, size = struct.unpack_from("<8sIIQ", content)
    assert (magic, version, size) == (bytes.fromhex("8948424D0D0A1A0A"), 1, len(content))
    assert zlib.crc32(content[:-4]) == int.from_bytes(content[-4:], "little")
    arrays, position = {}, 24
    for _ in range(count):
        name, kind, _, items = struct.unpack_from("<30sBBQ", content, position)
        layout = f"<{items}{'BiIQdf'[kind]}"
        arrays[name.rstrip(b"\0").decode()] = struct.unpack_from(layout, content, position + 40)
        position += 40 + math.ceil(struct.calcsize(layout) / 8) * 8
    return arrays


def texts(arrays, prefix):
    ends = itertools.pairwise([0, *arrays[f"{prefix}_ends"]])
    return [bytes(arrays[f"{prefix}_text"][start:end]).decode() for start, end in ends]


def taker(items):
    remaining = iter(items)
    return lambda count: list(itertools.islice(remaining, count))


def features_of(arrays, row):
    features, take_labels = [], taker(texts(arrays, "category"))
    for name, count in zip(texts(arrays, "column_name"), arrays["column_categories"], strict=True):
        codes = {label: code for code, label in enumerate(take_labels(count))}
        features.append(codes.get(row[name], math.nan) if count else float(row[name]))
    columns, keys, values = (taker(arrays.get(f"lookup_{x}", ())) for x in LOOKUP_PARTS)
    shapes = arrays.get("lookup_shape", ())
    for sources, count, width in zip(shapes[::3], shapes[1::3], shapes[2::3], strict=True):
        key = 0
        for code in (features[column] for column in columns(sources)):
            key = key * 2**32 + (0 if math.isnan(code) else code + 1)
        default = values(width)
        features += {each: values(width) for each in keys(count)}.get(key, default)
    return features


LOOKUP_PARTS = ("columns", "keys", "values")
SPLIT_PARTS = ("feature", "threshold", "left", "right", "flags", "set_words")


def margins_of(arrays, features):
    margins, width = list(arrays["initial_margins"]), arrays["forest_shape"][1]
    splits = taker(zip(*(arrays[f"split_{part}"] for part in SPLIT_PARTS), strict=True))
    words, leaves = taker(arrays["set_words"]), taker(arrays["leaf_value"])
    for count, output in zip(arrays["tree_splits"], arrays["tree_output"], strict=True):
        tree = [(*split[:-1], words(split[-1])) for split in splits(count)]
        node = 0 if count else ~0
        while node >= 0:
            feature, threshold, left, right, flags, members = tree[node]
            value = features[feature]
            if math.isnan(value):
                goes_left = flags & 1
            elif flags & 2:
                goes_left = value // 32 < len(members) and members[value // 32] >> value % 32 & 1
            else:
                goes_left = value <= threshold
            node = left if goes_left else right
        for k, value in enumerate(leaves((count + 1) * width)[~node * width :][:width]):
            margins[output + k] += value
    return margins


@pytest.mark.parametrize("preset", ["auto", "plain"])
def test_the_page_is_enough_to_score_a_model(preset):
    frame = mixed().astype({"count": str})
    y = (frame.pop("y").rank() // 201).astype(int).astype(str)
    model = hb.train(frame, y, preset=preset, n_estimators=10)
    arrays, rows = read_arrays(model.to_bytes()), mixed(40, seed=1).astype({"count": str})
    assert ("lookup_shape" in arrays) == (preset == "auto")
    margins = [margins_of(arrays, features_of(arrays, row)) for row in rows.to_dict("records")]
    assert margins == model.predict_margin(rows).tolist()
