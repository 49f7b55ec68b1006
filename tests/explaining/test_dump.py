"""Following the text of a tree by hand reaches the leaf that the model reports."""

import ast
import re

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from catboost import CatBoostRegressor

import hornbeam as hb
from helpers import fit, mixed, smooth

SPLIT = re.compile(
    r"(?P<names>\(.*?\)|column \d+|\w+) (?P<relation>is present|.*?(<=|in)) ?(?P<operand>.*)\? "
    r"yes: (?P<yes>\w+ \d+), no: (?P<no>\w+ \d+)"
    r"(, missing(?P<also>.*): (?P<missing>yes|no))? \(gain"
)


def answer(split, row):
    relation, operand = split["relation"], split["operand"]
    names = split["names"].strip("()").split(", ")
    values = [row[int(name[7:]) if name.startswith("column ") else name] for name in names]
    values = tuple(None if pd.isna(value) else value for value in values)
    value = values if len(values) > 1 else values[0]
    if value is None or value in map(float, (split["also"] or "").split(" or ")[1:]):
        return split["missing"] == "yes"
    if relation == "is present":
        return True
    if relation == "<=":
        is_time = isinstance(value, pd.Timestamp | pd.Timedelta)
        return value <= (type(value) if is_time else float)(operand)
    members = ast.literal_eval(operand.replace("missing", "None"))
    return ((int(value) if "truncated" in relation else value) in members) != (relation == "not in")


def check_by_hand(model, X, rows=40):
    """Returns the text of all the trees."""
    X = X[:rows]
    records = X.to_dict("records") if isinstance(X, pd.DataFrame) else X.tolist()
    texts = [model.dump_tree(number, max_labels=None) for number in range(model.n_trees)]
    for text, leaves in zip(texts, model.predict_leaves(X).T, strict=True):
        nodes = dict(line.strip().split(": ", 1) for line in text.splitlines()[1:])
        for row, leaf in zip(records, leaves, strict=True):
            node = next(iter(nodes))
            while node.startswith("split"):
                split = SPLIT.match(nodes[node])
                node = split["yes" if answer(split, row) else "no"]
            assert node == f"leaf {leaf}"
    return "\n".join(texts)


def leaf_values(model, number):
    found = re.findall(r"^ *leaf (\d+): (.*) \(cover", model.dump_tree(number), re.MULTILINE)
    return {int(leaf): np.array(values.split(", "), float) for leaf, values in found}


def test_numbers_labels_and_missing_values():
    frame = mixed()
    text = check_by_hand(fit(frame, "y", n_estimators=4), frame, rows=150)
    assert "kind in {'kind " in text
    assert "missing: yes" in text
    assert "missing: no" in text


def test_dates_and_durations_to_the_microsecond():
    rng = np.random.default_rng(0)
    first, second = rng.integers(0, 30, (2, 300))
    X = pd.DataFrame(
        {
            "when": pd.Timestamp("2024-03-01") + pd.to_timedelta(first, "us"),
            "wait": pd.to_timedelta(second * 5, "h"),
        }
    )
    text = check_by_hand(fit(X, first % 7 + second % 5.0 + 0.5, n_estimators=3), X, rows=100)
    assert "when <= 2024-03-01 00:00:00.0000" in text
    assert re.search(r"wait <= \d days, ", text)


def test_look_ups_are_told_as_their_labels():
    rng = np.random.default_rng(0)
    shop, item = rng.integers(0, 35, (2, 6000))
    X = pd.DataFrame({"shop": [f"s{k}" for k in shop], "item": [f"i{k}" for k in item]})
    X.loc[::9, "item"] = None
    y = rng.standard_normal((35, 35))[shop, item] + shop % 2
    model = fit(X, y, n_estimators=2, max_depth=3, category_splits="statistics")
    text = check_by_hand(model, X, rows=20)
    assert re.search(r"\(shop, item\) (not )?in \{\('s\d+', 'i\d+'\).*by look-up", text)
    for frame in (X[["item"]], mixed(6000)[["kind"]]):  # many labels, and few
        single = fit(frame, y, n_estimators=2, max_depth=3, category_splits="statistics")
        assert re.search(r": \w+ (not )?in \{'.*by look-up", check_by_hand(single, frame))


def test_lightgbm_with_zero_as_missing_and_sets_of_codes():
    X, y = smooth()
    X[::3, 0], X[:, 4] = 0, np.arange(len(X)) % 7
    rows = lightgbm.Dataset(X, y + X[:, 4] % 2, categorical_feature=[4])
    options = {"zero_as_missing": True, "verbose": -1, "num_threads": 1, "min_data_per_group": 5}
    text = check_by_hand(hb.convert(lightgbm.train(options, rows, 3)), X)
    assert "missing or 0.0: " in text
    assert " in {" in text


def test_xgboost_with_its_own_missing_value():
    X, y = smooth()
    X[::4, 0] = -999
    peer = xgboost.XGBRegressor(n_estimators=3, max_depth=4, missing=-999, n_jobs=1).fit(X, y)
    assert "missing or -999.0: " in check_by_hand(hb.convert(peer), X)


def test_leaves_with_a_value_for_each_output():
    X, y = smooth()
    options = {"loss_function": "MultiRMSE", "allow_writing_files": False, "thread_count": 1}
    peer = CatBoostRegressor(iterations=2, depth=3, verbose=0, **options).fit(X, np.c_[y, X[:, 1]])
    model = hb.convert(peer)
    assert "adds to 0, 1" in check_by_hand(model, X)
    values = leaf_values(model, 1)
    boxes = [text.get_text() for text in hb.plot.tree(model, 1, output=1).texts]
    assert f"leaf 0: {values[0][1]:+.3g}" in boxes
    assert "no gains" in hb.plot.importance(model).get_title("left")
    np.testing.assert_allclose(
        [values[leaf] for leaf in model.predict_leaves(X)[:, 1]],
        model.predict_margin(X) - model[:1].predict_margin(X),
        atol=1e-12,
    )


def test_a_tree_deeper_than_the_recursion_limit():
    X = np.arange(1200.0)[:, None]
    model = fit(X, X[:, 0] % 2 + 0.5, n_estimators=1, max_depth=0, max_bins="exact", reg_lambda=0)
    assert check_by_hand(model, X[::150]).count("?") == 1199
    assert max(map(len, model.dump_tree(0).splitlines())) < 200
    texts = [text.get_text() for text in hb.plot.tree(model, 0, max_depth=1).texts]
    assert any("1,199 leaves below" in text for text in texts)


def test_long_sets_are_cut_and_a_tree_may_be_one_leaf():
    frame = mixed()
    assert re.search(r"\{'kind \d+', and \d more\}", fit(frame, "y").dump_tree(0, max_labels=1))
    stump = fit(frame, "y", n_estimators=2, reg_gamma=1e9)
    assert stump.dump_tree(-1).startswith("tree 1: round 2, 1 leaf\nleaf 0: ")
    assert hb.plot.tree(stump).texts[0].get_text().startswith("leaf 0: ")
    with pytest.raises(ValueError, match="there is no tree 2: the model has 2"):
        stump.dump_tree(2)
