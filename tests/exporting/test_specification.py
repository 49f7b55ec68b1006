"""A reader written from docs/model-file.md alone, with nothing but the standard library."""

import bisect
import datetime
import itertools
import math
import operator
import struct
import zlib

import pytest

import hornbeam as hb
from helpers import fit, mixed
from transforms.posts import EVERY_KIND, posts


def read_arrays(content):
    magic, version, count, size = struct.unpack_from("<8sIIQ", content)
    assert (magic, version, size) == (bytes.fromhex("8948424D0D0A1A0A"), 2, len(content))
    assert zlib.crc32(content[:-4]) == int.from_bytes(content[-4:], "little")
    arrays, position = {}, 24
    for _ in range(count):
        name, kind, _, items = struct.unpack_from("<30sBBQ", content, position)
        layout = f"<{items}{'BiIQdf'[kind]}"
        arrays[name.rstrip(b"\0").decode()] = struct.unpack_from(layout, content, position + 40)
        position += 40 + math.ceil(struct.calcsize(layout) / 8) * 8
    return arrays


def unpacked(arrays, name, kind="q"):
    size, base, shift, width, *words = arrays.get(f"packed_{name}", (0, 0, 0, 1))
    fields = sum(word << 64 * index for index, word in enumerate(words))
    items = [(base + ((fields >> at * width) % 2**width << shift)) % 2**64 for at in range(size)]
    return struct.unpack(f"<{size}{kind}", struct.pack(f"<{size}Q", *items))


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


def read_tests(arrays):
    """Each test's feature, flags, and threshold or set."""
    inputs = zip(
        *(unpacked(arrays, f"input_{x}") for x in ("feature", "flags", "tests")), strict=True
    )
    sets = map(taker(arrays["test_set_words"]), unpacked(arrays, "set_lengths"))
    operands = itertools.chain(arrays["test_thresholds"], sets)
    return [(at, flags, next(operands)) for at, flags, count in inputs for _ in range(count)]


def read_trees(arrays):
    """Each tree's output, splits and leaves."""
    tests, exponents = read_tests(arrays), unpacked(arrays, "tree_exponent")
    splits = taker(
        zip(unpacked(arrays, "split_test"), unpacked(arrays, "split_shape"), strict=True)
    )
    leaves = taker(unpacked(arrays, "leaf_value", "q" if exponents else "d"))
    for number, count in enumerate(unpacked(arrays, "tree_splits")):
        next_split, next_leaf, tree = itertools.count(1), itertools.count(-1, -1), []
        for test, shape in splits(count):
            feature, flags, operand = tests[test]
            left, right = (next(next_leaf if shape & bit else next_split) for bit in (2, 4))
            tree.append((feature, flags | shape & 1, operand, left, right))
        step = 2.0 ** exponents[number] if exponents else 1
        yield unpacked(arrays, "tree_output")[number], tree, [x * step for x in leaves(count + 1)]


def margins_of(initial_margins, trees, features):
    margins = list(initial_margins)
    for output, splits, leaves in trees:
        node = 0 if splits else ~0
        while node >= 0:
            feature, flags, operand, left, right = splits[node]
            value = features[feature]
            if math.isnan(value):
                goes_left = flags & 1
            elif flags & 2:
                goes_left = value // 32 < len(operand) and operand[value // 32] >> value % 32 & 1
            else:
                goes_left = value <= operand
            node = left if goes_left else right
        margins[output] += leaves[~node]
    return margins


@pytest.mark.parametrize("preset", ["auto", "plain"])
def test_the_page_is_enough_to_score_a_model(preset):
    frame = mixed().astype({"count": str})
    y = (frame.pop("y").rank() // 201).astype(int).astype(str)
    model = hb.train(frame, y, preset=preset, n_estimators=10)
    arrays, rows = read_arrays(model.to_bytes()), mixed(40, seed=1).astype({"count": str})
    assert ("lookup_shape" in arrays) == (preset == "auto")
    trees, features = (
        list(read_trees(arrays)),
        (features_of(arrays, x) for x in rows.to_dict("records")),
    )
    margins = [margins_of(arrays["initial_margins"], trees, each) for each in features]
    assert margins == model.predict_margin(rows).tolist()


def tokens_of(text, k=0x9E3779B97F4A7C15):
    """For ASCII and Chinese, whose classes need no table."""
    run, word, last, found = " ", 0, 0, []

    def extend(h, x):
        return (h + x) * k % 2**64 | 1

    for character in text.lower() + " ":
        run, is_sign = run + character, not character.isascii()
        if len(run) >= 4:
            found.append(int.from_bytes(run[-4:].encode("utf-16-be")))
        if character.isalnum() and not is_sign:
            word = extend(word, ord(character))
            continue
        for ended in filter(None, [word, is_sign and extend(0, ord(character))]):
            found += [ended, extend(last * k, ended)][: 1 + bool(last)]
            last = ended
        word, run = 0, " " if character == " " else run
        if character != " " and not is_sign:
            found.append(extend(0, ord(character)))
    return [(h ^ h >> 29) * k % 2**64 >> 32 for h in found]


def text_score(arrays, text):
    rows = {token: row for row, token in enumerate(arrays["text_hashes"])}
    length = score = 0
    for token in dict.fromkeys(tokens_of(text)):
        if token in rows:
            length += arrays["text_table"][2 * rows[token]]
            score += arrays["text_table"][2 * rows[token] + 1]
    return score / math.sqrt(length)


def calendar_parts(arrays, seconds):
    offset = arrays["calendar_offsets"][bisect.bisect(arrays["calendar_changes"], seconds)]
    time = datetime.datetime(1970, 1, 1) + datetime.timedelta(seconds=seconds + offset)
    parts = (seconds + offset) % 86_400 / 3600, time.weekday(), time.day, time.timetuple().tm_yday
    return [parts[part] for part in arrays["calendar_parts"]]


def from_numbers(arrays, columns):
    operations = operator.sub, operator.add, operator.truediv, operator.mul
    pair = taker(columns[at] for at in arrays["arithmetic_columns"])
    features = [operations[number](*pair(2)) for number in arrays["arithmetic_shape"]]
    sums = [0] * arrays["linear_shape"][1]
    scaling, weights = taker(arrays["linear_scaling"]), taker(arrays["linear_weights"])
    for at in arrays["linear_columns"]:
        lowest, highest, factor, centre = scaling(4)
        value = min(max(columns[at], lowest), highest) * factor - centre
        sums = [total + x * value for total, x in zip(sums, weights(len(sums)), strict=True)]
    return features + sums


def test_the_page_is_enough_to_derive_features():
    frame = posts().dropna()
    frame["review"] = frame["review"].str.replace("a", "A's, ").str.replace("e", "好")
    frame["review"] *= 1 + 30 * (frame.index % 9 == 0)
    model = fit(frame, "y", **EVERY_KIND)
    arrays, expected = read_arrays(model.to_bytes()), model.features(frame).tolist()
    for text, features in zip(frame["review"], expected, strict=True):
        derived = [text_score(arrays, text), *calendar_parts(arrays, features[1])]
        assert derived + from_numbers(arrays, features) == features[7:]
