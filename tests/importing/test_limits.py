"""Small files that ask for much memory or time."""

import json
import subprocess
import sys
import tracemalloc

import pytest

import hornbeam as hb
from hornbeam.formats import bounded_json
from hornbeam.formats.importers import builder
from processes import run

# As an array of texts, this list would take 400 MB.
TEXT_AMONG_NUMBERS = ["x" * 10_000, *[0] * 10_000]
# Python gives all of these the same hash.
COLLIDING = [number * (2**61 - 1) for number in range(9)]
# Unlike getrusage's, this peak does not start at the parent's.
PEAK = 'peak = lambda: int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) * 1024'
STUMP = {
    "left_children": [1, -1, -1],
    "right_children": [2, -1, -1],
    "split_indices": [0, 0, 0],
    "split_conditions": [0.5, 1.0, 2.0],
    "default_left": [0, 0, 0],
    "loss_changes": [1, 0, 0],
    "sum_hessian": [2, 1, 1],
    "tree_param": {},
}
ABOVE_A_HALF = {"split_type": "FloatFeature", "float_feature_index": 0, "border": 0.5}
IS_THE_LABEL = {"split_type": "OneHotFeature", "cat_feature_index": 0, "value": 7}


def xgboost_file(trees=(STUMP,), **settings):
    forest = {"trees": trees, "tree_info": [0] * len(trees), "iteration_indptr": [0, len(trees)]}
    learner = {
        "attributes": {},
        "objective": {"name": "reg:squarederror"},
        "learner_model_param": {"num_class": 0, "num_feature": 1, "base_score": "0"} | settings,
        "gradient_booster": {"name": "gbtree", "model": forest},
    }
    return json.dumps({"learner": learner}).encode()


def set_stump(code, feature=0):
    sets = {"categories_nodes": [0], "categories_segments": [0], "categories_sizes": [1]}
    test = {"split_type": [1, 0, 0], "split_indices": [feature, 0, 0], "categories": [code]}
    return STUMP | sets | test


def catboost_file(splits=(ABOVE_A_HALF,), values=(1, 2), label="oak", hashes=(7,), **changes):
    number = {"feature_index": 0, "flat_feature_index": 0, "nan_value_treatment": "AsIs"}
    document = {
        "features_info": {
            "float_features": [number],
            "categorical_features": [{"feature_index": 0, "flat_feature_index": 1}],
            "cat_features_hash": [{"hash": each, "value": label} for each in hashes],
        },
        "model_info": {"params": {"loss_function": {"type": "RMSE"}}},
        "scale_and_bias": [1, [0]],
    }
    if "trees" not in changes:
        document["oblivious_trees"] = [{"splits": splits, "leaf_values": values}]
    return json.dumps(document | changes).encode()


def catboost_classes(numbers):
    stored = {"class_to_label": numbers, "class_names": ["a", "b"]}
    info = {"params": {"loss_function": {"type": "MultiClass"}}, "class_params": stored}
    return catboost_file(values=[1, 2, 3, 4], scale_and_bias=[1, [0, 0]], model_info=info)


def lightgbm_file(infos=("[0:1]",), lists="null", outputs=1, parameters=""):
    return (
        f"tree\nnum_tree_per_iteration={outputs}\nmax_feature_idx={len(infos) - 1}\n"
        f"feature_names={' '.join(f'Column_{index}' for index in range(len(infos)))}\n"
        f"feature_infos={' '.join(infos)}\nend of trees\n{parameters}\nend of parameters\n"
        f"pandas_categorical:{lists}\n"
    ).encode()


def chain(depth):
    """Split d sends values below d + 0.5 to a leaf that is worth d."""
    nodes = range(2 * depth + 1)
    is_split = [node % 2 == 0 and node < 2 * depth for node in nodes]
    return STUMP | {
        "left_children": [node + 1 if is_split[node] else -1 for node in nodes],
        "right_children": [node + 2 if is_split[node] else -1 for node in nodes],
        "split_conditions": [node // 2 + is_split[node] / 2 for node in nodes],
        **dict.fromkeys(
            ["split_indices", "default_left", "loss_changes", "sum_hessian"], [0] * len(nodes)
        ),
    }


REFUSED = {
    "columns": (xgboost_file(num_feature=2**22 + 1), "4,194,305 columns"),
    "most columns and a bad tree": (
        xgboost_file([STUMP | {"right_children": [3, -1, -1]}], num_feature=2**22),
        "child is out of range",
    ),
    "classes": (xgboost_file(num_class=2**16 + 1), "65,537 outputs"),
    "targets": (xgboost_file(num_target=2**16 + 1), "65,537 outputs"),
    "trees a round": (lightgbm_file(outputs=2**16 + 1), "65,537 outputs"),
    "biases": (catboost_file(scale_and_bias=[1, [0] * (2**16 + 1)]), "65,537 outputs"),
    "category code": (xgboost_file([set_stump(2**31 - 1)]), "not below 16,777,216"),
    "sets": (xgboost_file([set_stump(2**24 - 1)] * 129), "more than 256 MiB"),
    "oblivious depth": (catboost_file([ABOVE_A_HALF] * 64), "do not match its depth"),
    "text in integers": (
        xgboost_file([STUMP | {"left_children": TEXT_AMONG_NUMBERS}]),
        "integers holds something else",
    ),
    "text in leaves": (catboost_file(values=TEXT_AMONG_NUMBERS), "numbers holds something else"),
    "text in biases": (catboost_file(scale_and_bias=[1, TEXT_AMONG_NUMBERS]), "something else"),
    "text in a nested leaf": (
        catboost_file(trees=[{"value": TEXT_AMONG_NUMBERS}]),
        "one value for each output",
    ),
    "format for a hash": (
        catboost_file([IS_THE_LABEL | {"value": "%400000000d"}]),
        "cannot be interpreted as an integer",
    ),
    "long label": (catboost_file([IS_THE_LABEL], label="x" * 4097), "up to 4,096 characters"),
    "repeated class": (catboost_classes([1, 1]), "classes do not match"),
    "class counted backwards": (catboost_classes([1, -1]), "classes do not match"),
    "colliding hashes": (catboost_file(hashes=COLLIDING), "64-bit integers"),
    "colliding positions": (
        lightgbm_file(
            lists="[[1]]", parameters=f"[categorical_feature: {','.join(map(str, COLLIDING))}]"
        ),
        "64-bit integers",
    ),
    "nested JSON": (b'{"a":' * 201 + b"0" + b"}" * 201, "nested more than 200 deep"),
    "nested UBJSON": (b"{i\x01a" + b"[#i\x01" * 200 + b"Z}", "nested more than 200 deep"),
    "nested labels": (lightgbm_file(lists="[" * 201 + "]" * 201), "nested more than 200 deep"),
    "UTF-16": (xgboost_file().decode().encode("utf-16-le"), "damaged"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_refused_before_any_large_allocation(case):
    content, message = REFUSED[case]
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=message):
            hb.load(content)
        assert tracemalloc.get_traced_memory()[1] < 2**24
    finally:
        tracemalloc.stop()


def test_files_at_the_limits_load():
    assert hb.load(xgboost_file(num_class=2**16)).predict_one([1]) == (2, *[0] * (2**16 - 1))
    sets = hb.load(xgboost_file([set_stump(2**24 - 1)]))
    assert sets.predict([[2**24 - 2], [2**24 - 1]]).tolist() == [1, 2]
    labelled = hb.load(catboost_file([IS_THE_LABEL], label="x" * 4096))
    assert labelled.predict([[0, "x"], [0, "x" * 4096]]).tolist() == [1, 2]
    assert hb.load(catboost_classes([1, 0])).classes == ["b", "a"]


def test_only_brackets_outside_texts_count_as_nesting():
    document = ["\\", '"' + "[" * 300, "\\\\", "]" * 300]
    for _ in range(199):
        document = ["}\\", document]
    assert bounded_json.parse(json.dumps(document).encode()) == document
    with pytest.raises(ValueError, match="nested more than 200 deep"):
        bounded_json.parse(json.dumps([document]).encode())


def test_a_very_deep_tree_needs_no_recursion():
    model = hb.load(xgboost_file([chain(20_000)]))
    values = list(range(0, 20_001, 20))
    assert model.predict([[value] for value in values]).tolist() == values
    assert model.predict_one([1e9]) == 20_000


def test_a_loop_is_found_at_once_in_a_large_file(monkeypatch):
    tree, levels, children = chain(1000), [], builder._Nodes._children
    tree["right_children"][0] = 0
    monkeypatch.setattr(builder._Nodes, "_children", lambda *a: levels.append(1) or children(*a))
    with pytest.raises(ValueError, match="loop"):
        hb.load(xgboost_file([tree]))
    assert len(levels) == 1


def test_many_lists_of_labels_find_their_columns():
    """Each list fits 10,000 columns, which is too many pairs to compare one by one."""
    count, labels = 20_000, [5, 9]
    infos = ["0:1"] * count + ["[0:0]"] * (count // 2)
    columns = hb.load(lightgbm_file(infos, json.dumps([labels] * count)))._spec.schema.columns
    assert [list(column.labels) for column in columns] == [labels] * count + [[]] * (count // 2)


@pytest.mark.skipif(sys.platform != "linux", reason="reads its peak memory from /proc")
def test_wide_sets_are_scored_without_a_table_each():
    """Their tables would take 2 GiB."""
    script = """
import sys
import numpy as np
import hornbeam as hb
model = hb.load(sys.stdin.buffer.read())
rows = np.tril(np.full((17, 16), 2.0**24 - 1), -1)
peak = lambda: int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) * 1024
before = peak()
scores = model._predictor.scorer.predict(rows, hb._core.Link(), 1, hb._core.Engine.BLOCK)
grown = peak() - before
assert scores[:, 0].tolist() == list(range(16, 33)), scores
assert grown < 2**28, grown
"""
    trees = [set_stump(2**24 - 1, feature) for feature in range(16)]
    content = xgboost_file(trees, num_feature=16)
    result = subprocess.run([sys.executable, "-c", script], input=content, capture_output=True)
    assert result.returncode == 0, result.stderr.decode()


@pytest.mark.parametrize(
    ("start", "message"),
    [
        (b"size,city\n70,Oslo\n", "not a model file"),
        (b"tree\nash\n", "not a model file"),
        (b'{"trees": [1]}\n{"trees": [2]}\n', "not a model file"),
        (b'{"rows": [{"size": 70}, ', "not a model file"),
        (b"{L", "not a model file"),
        (b"\x80\x05", "this is a pickle"),
    ],
)
def test_a_huge_file_that_is_no_model_is_refused_on_its_first_bytes(start, message, tmp_path):
    with open(tmp_path / "data", "wb") as file:
        file.write(start)
        file.truncate(3 * 2**30)  # a hole, which takes no room
    result = run(f"""
        import resource
        resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
        hb.load({str(tmp_path / "data")!r})
    """)
    assert message in result.stderr.splitlines()[-1]


@pytest.mark.parametrize("content", [xgboost_file(), catboost_file(), lightgbm_file()])
def test_a_large_model_file_is_known_by_its_first_bytes(content, tmp_path):
    (tmp_path / "model").write_bytes(content + b"\n" * 2**21)
    assert hb.load(tmp_path / "model").to_bytes() == hb.load(content).to_bytes()


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_millions_of_declared_columns_take_little_memory():
    content = xgboost_file([STUMP | {"split_indices": [2**22 - 1, 0, 0]}], num_feature=2**22)
    result = run(f"""
        import scipy.sparse
        {PEAK}
        before = peak()
        model = hb.load({content!r}, categories={{0: ["a", "b"]}})
        rows = scipy.sparse.csr_array(([0.0, 1], [2**22 - 1] * 2, [0, 1, 2]), (2, 2**22))
        grown = peak() - before
        print(model.predict(rows).tolist(), grown < 2**26)
    """)
    assert result.stdout == "[1.0, 2.0] True\n", result.stderr
