import lightgbm as lgb
import numpy as np
import pandas as pd
import pytest

import hornbeam as hb
from importing import parity
from importing.parity import CODED, FLOAT64, FRAME, FRAME_TARGET, GAPPY, ROWS, SIGNAL, TARGETS

SMALL = {"num_leaves": 8, "n_jobs": 1, "verbose": -1, "min_child_samples": 5}
LOOSE_CATEGORIES = {"min_data_per_group": 1, "cat_smooth": 1, "min_data_in_bin": 1}
SIZES = ["small", "medium", "large"]


def fit(params, target=SIGNAL, rows=GAPPY, **data):
    return lgb.train(SMALL | params, lgb.Dataset(rows, target, **data), 5)


def check(booster, rows=None, **options):
    model = hb.convert(booster, **options)
    assert hb.load(booster.model_to_string().encode(), **options).to_bytes() == model.to_bytes()
    rows = parity.awkward_rows(model, GAPPY) if rows is None else rows
    leaves = booster.predict(rows, pred_leaf=True, num_threads=1)
    parity.assert_matches(model, rows, booster.predict(rows, num_threads=1), leaves, FLOAT64)
    return model


@pytest.mark.parametrize(
    ("objective", "target", "extra"),
    [
        *[(name, "real", {}) for name in ("regression", "l1", "huber", "fair", "quantile", "mape")],
        *[(name, "positive", {}) for name in ("poisson", "gamma", "tweedie")],
        ("binary", "binary", {}),
        ("binary", "binary", {"sigmoid": 0.7}),
        ("multiclass", "classes", {"num_class": 3}),
        ("multiclassova", "classes", {"num_class": 3, "sigmoid": 1.5}),
        ("cross_entropy", "share", {}),
        ("cross_entropy_lambda", "share", {}),
    ],
)
def test_objectives(objective, target, extra):
    check(fit({"objective": objective, **extra}, TARGETS[target]))


@pytest.mark.parametrize("objective", ["lambdarank", "rank_xendcg"])
def test_rankers(objective):
    check(fit({"objective": objective}, TARGETS["classes"], group=[30] * 10))


def test_custom_objective_gives_raw_scores():
    check(fit({"objective": lambda margins, data: (margins - SIGNAL, np.ones(ROWS))}))


@pytest.mark.parametrize("objective", ["regression", "l1", "quantile", "huber"])
def test_square_root_of_the_target(objective):
    check(fit({"objective": objective, "reg_sqrt": True}))


def test_zero_as_missing():
    model = check(fit({"zero_as_missing": True}))
    zeros = np.zeros((1, 4))
    assert model.predict(zeros) == model.predict(zeros * np.nan)


@pytest.mark.parametrize(
    "params",
    [{"boosting": "dart", "drop_rate": 0.5}, {"use_missing": False}, {"min_gain_to_split": 1e9}],
    ids=str,
)
def test_layouts(params):
    check(fit(params))


def test_split_of_missing_values_from_all_others():
    booster = fit({}, np.isnan(GAPPY[:, 0]) * 1.0)
    assert "threshold=inf" in booster.model_to_string()
    check(booster)


def test_random_forest_averages_the_rounds_it_keeps():
    params = {"boosting": "rf", "bagging_fraction": 0.6, "bagging_freq": 1, "num_class": 3}
    booster = fit(params | {"objective": "multiclass"}, TARGETS["classes"])
    check(booster)
    expected = booster.predict(GAPPY, num_iteration=2)
    parity.assert_close(hb.convert(booster, rounds=2).predict(GAPPY), expected, FLOAT64)


def test_changed_line_ends():
    content = fit({}, FRAME_TARGET, FRAME).model_to_string().encode()
    assert hb.load(content.replace(b"\n", b"\r\n")).to_bytes() == hb.load(content).to_bytes()


def test_linear_trees_are_refused():
    rows = np.random.default_rng(0).random((400, 2))
    booster = fit({"linear_tree": True, "num_leaves": 3}, 10 * rows[:, 0], rows)
    with pytest.raises(ValueError, match="linear trees"):
        hb.load(booster.model_to_string().encode())


def test_unknown_objective_is_refused():
    text = fit({}).model_to_string().replace("objective=regression", "objective=novel")
    with pytest.raises(ValueError, match="objective 'novel'"):
        hb.load(text.encode())


@pytest.mark.parametrize("extra", [{}, {"zero_as_missing": True}, {"max_cat_to_onehot": 100}])
def test_raw_codes(extra):
    booster = fit(LOOSE_CATEGORIES | extra, parity.CODED_TARGET, CODED, categorical_feature=[1, 2])
    assert check(booster, parity.odd_code_rows()).columns == [0, 1, 2]


def test_frames_match_by_label_and_arrays_by_code():
    booster = fit(LOOSE_CATEGORIES, FRAME_TARGET, FRAME)
    model = check(booster, parity.recoded_frame(unseen=True, gaps=True))
    codes = FRAME.assign(tree=FRAME["tree"].cat.codes, plot=FRAME["plot"].cat.codes).to_numpy()
    parity.assert_close(model.predict(codes), booster.predict(codes), FLOAT64)


def test_odd_column_names():
    frame = pd.DataFrame(GAPPY, columns=["a b", "c=d", "e\tf", "g\N{NO-BREAK SPACE}h"])
    assert check(fit({}, SIGNAL, frame), frame).columns == ["a_b", *frame.columns[1:]]


def ordered(labels):
    return pd.Categorical.from_codes(TARGETS["classes"], labels, ordered=True)


@pytest.mark.parametrize(
    ("columns", "data"),
    [
        ({"size": ordered(SIZES)}, {}),
        ({"flag": np.arange(ROWS) % 2, "count": np.arange(ROWS) % 3}, {}),
        ({"constant": 1.0, "lonely": pd.Categorical(["one"] * ROWS)}, {}),
        ({"code": np.arange(ROWS) % 9}, {"categorical_feature": ["tree", "plot", "code"]}),
    ],
)
def test_label_lists_find_their_columns(columns, data):
    frame = FRAME.assign(**columns)
    check(fit(LOOSE_CATEGORIES, FRAME_TARGET + SIGNAL, frame, **data), frame)


@pytest.mark.parametrize(
    ("labels", "codes", "declared"),
    [(SIZES, 3, "auto"), (SIZES, 2, ["code"]), ([5, 1, 9], 3, ["code"])],
)
def test_label_lists_in_doubt_must_be_given(labels, codes, declared):
    frame = pd.DataFrame({"my size": ordered(labels), "code": np.arange(ROWS) % codes})
    booster = fit(LOOSE_CATEGORIES, SIGNAL + frame["code"], frame, categorical_feature=declared)
    with pytest.raises(ValueError, match="categories="):
        hb.convert(booster)
    check(booster, frame, categories={"my size": labels})


@pytest.mark.parametrize("target", [parity.WORDS, SIGNAL > 0])
def test_classifiers_keep_their_labels(target):
    peer = lgb.LGBMClassifier(n_estimators=4, **SMALL).fit(FRAME, target)
    model = hb.convert(peer)
    assert model.classes == list(peer.classes_)
    np.testing.assert_array_equal(model.predict_label(FRAME), peer.predict(FRAME))


def test_best_round_of_a_booster_that_kept_the_rest():
    booster = lgb.train(
        SMALL | {"learning_rate": 0.9, "early_stopping_round": 3},
        lgb.Dataset(GAPPY[:200], SIGNAL[:200]),
        valid_sets=[lgb.Dataset(GAPPY[200:], SIGNAL[200:])],
        keep_training_booster=True,
    )
    assert check(booster).n_rounds == booster.best_iteration < booster.current_iteration()
    everything = hb.convert(booster, rounds=booster.current_iteration())
    expected = booster.predict(GAPPY, num_iteration=-1)
    parity.assert_close(everything.predict(GAPPY), expected, FLOAT64)


def test_covers_and_gains():
    model = hb.convert(fit({"num_leaves": 2}))
    parity.assert_covers_add_up(model, ROWS)
    expected = parity.squared_error_gain(model, GAPPY, SIGNAL)
    assert parity.root_gain(model) == pytest.approx(expected, rel=1e-4)
