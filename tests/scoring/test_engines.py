"""Every engine gives the plain walk's bits, on every instruction set."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import features_of, fit, mixed, smooth
from hornbeam import _core
from scoring.random_forests import make_arrays, make_forest, make_rows, make_thresholds

IDENTITY, WALK = _core.Link(), _core.Engine.WALK
FAST_ENGINES = [_core.Engine.ROW, _core.Engine.BLOCK, _core.Engine.AUTOMATIC]


def assert_engines_agree(forest, features, each_isa, threads=1):
    scorer = _core.Scorer(forest)
    expected = scorer.predict(features, IDENTITY, 1, WALK).tobytes()
    for isa in each_isa():
        for engine in FAST_ENGINES:
            actual = scorer.predict(features, IDENTITY, threads, engine)
            assert actual.tobytes() == expected, (isa, engine)


@settings(max_examples=250)
@given(
    seed=st.integers(0, 10**9),
    shape=st.fixed_dictionaries(
        {
            "trees": st.sampled_from([0, 1, 7, 8, 9, 40, 65, 129]),
            "leaves": st.sampled_from([1, 2, 15, 16, 17, 33, 64, 65, 256, 257, 700]),
            "features": st.sampled_from([1, 3, 30]),
            "outputs": st.sampled_from([1, 1, 3]),
            "plain": st.booleans(),
            "grid": st.booleans(),
        }
    ),
    threshold_count=st.sampled_from([1, 15, 16, 255, 256, 5000]),
    rows=st.sampled_from([1, 7, 128, 129, 257, 400, 513, 1100]),
    missing_share=st.sampled_from([0, 0.001, 0.2]),
    threads=st.integers(1, 3),
)
def test_random_forests(each_isa, seed, shape, threshold_count, rows, missing_share, threads):
    rng = np.random.default_rng(seed)
    thresholds = make_thresholds(rng, threshold_count)
    forest = make_forest(rng, thresholds=thresholds, **shape)
    X = make_rows(rng, rows, shape["features"], thresholds, missing_share)
    assert_engines_agree(forest, X, each_isa, threads)


@pytest.mark.parametrize(
    ("shape", "threshold_count"),
    [
        ({"trees": 20, "leaves": 8191, "features": 1}, 400_000),
        ({"trees": 200, "leaves": 60, "features": 3000}, 50),
        ({"trees": 1100, "leaves": 100, "features": 60_000}, 50),
        ({"trees": 1100, "leaves": 20, "features": 5, "grid": True}, 50),
    ],
    ids=[
        "over 65,535 thresholds",
        "thousands of features",
        "over 65,536 keys",
        "long runs of integers",
    ],
)
def test_very_large_forests(each_isa, shape, threshold_count):
    rng = np.random.default_rng(0)
    thresholds = make_thresholds(rng, threshold_count)
    forest = make_forest(rng, thresholds=thresholds, plain=True, **shape)
    assert_engines_agree(
        forest,
        make_rows(
            rng, min(600, 2_000_000 // shape["features"]), shape["features"], thresholds, 0.01
        ),
        each_isa,
    )


@pytest.mark.parametrize("thresholds", [[0], [0.5, 1, 2.9], [0.5, 2.5], [-0.5, 0.5], range(300)])
@pytest.mark.parametrize("plain", [True, False])
def test_bytes_that_may_be_their_own_buckets(each_isa, thresholds, plain):
    rng = np.random.default_rng(0)
    shape = {"trees": 200, "leaves": 40, "features": 2, "plain": plain}
    forest = make_forest(rng, thresholds=np.array(thresholds, float), **shape)
    X = np.uint8(rng.integers(0, rng.choice([9, 256], (1100, 2))))
    assert_engines_agree(forest, np.asfortranarray(X), each_isa)
    assert_engines_agree(forest, X, each_isa)


def test_trees_beyond_the_block_engine_go_to_the_row_engine():
    rng = np.random.default_rng(0)
    thresholds = make_thresholds(rng, 1000)
    forest = make_forest(rng, trees=3, leaves=8192, features=3, thresholds=thresholds)
    scorer, X = _core.Scorer(forest), make_rows(rng, 600, 3, thresholds, 0.01)
    found = scorer.predict(X, IDENTITY, 1, _core.Engine.AUTOMATIC)
    assert found.tobytes() == scorer.predict(X, IDENTITY, 1, WALK).tobytes()


@pytest.mark.parametrize("steps", [-32767, 32767])
def test_integer_sums_do_not_overflow(each_isa, steps):
    rng = np.random.default_rng(0)
    arrays = make_arrays(rng, trees=1000, leaves=4, features=1, thresholds=[0.0], plain=True)
    arrays["leaf_value"][:], arrays["initial_margins"][:] = steps, 0
    scorer = _core.Scorer(_core.Forest(arrays))
    for _ in each_isa():
        assert set(scorer.predict(np.ones((600, 1)), IDENTITY, 1, _core.Engine.BLOCK).flat) == {
            1000 * steps
        }


@settings(max_examples=100)
@given(seed=st.integers(0, 10**9), grid=st.booleans(), leaves=st.sampled_from([1, 3, 70]))
def test_packing_loses_nothing(seed, grid, leaves):
    rng = np.random.default_rng(seed)
    shape = {"trees": 9, "leaves": leaves, "features": 4, "outputs": 3, "grid": grid}
    given = make_arrays(rng, thresholds=make_thresholds(rng, 40), **shape)
    for name in ("split_gain", "split_cover", "leaf_cover"):
        given[name] = rng.random(len(given[name])) * rng.integers(2)
    given["leaf_id"] *= np.uint32(rng.integers(1, 3))
    found = _core.Forest(given).arrays()
    has_set = given["split_flags"] & 2 != 0
    given["split_threshold"][has_set] = 0
    # A set may lose the words at its end that are 0, but these have none.
    for name, array in given.items():
        np.testing.assert_array_equal(found[name], array, name)


def test_a_full_tree_of_256_leaves_reaches_each(each_isa):
    X = np.arange(256.0)[:, None]
    settings = {"max_depth": 8, "max_bins": "exact", "reg_lambda": 0, "learning_rate": 1}
    model = fit(X, X[:, 0] + 0.5, n_estimators=1, **settings)
    assert len(set(model.predict_leaves(X)[:, 0])) == 256
    assert_engines_agree(model._spec.forest, X, each_isa)


@pytest.mark.parametrize("missing_share", [0, 0.001, 0.2])
@pytest.mark.parametrize("depth", [1, 4, 6])
def test_symmetric_trees_whose_nodes_differ_on_missing_values(each_isa, depth, missing_share):
    X, y = smooth(400)
    X[:99, 0] = np.nan
    forest = fit(X, y, symmetric=True, max_depth=depth, min_samples_leaf=5)._spec.forest
    rows = smooth(1500, seed=1)[0]
    rows[np.random.default_rng(0).random(rows.shape) < missing_share] = np.nan
    assert_engines_agree(forest, rows, each_isa)


@pytest.mark.parametrize("limit", [{"max_depth": 6}, {"max_leaves": 64}, {"max_leaves": 65}])
@pytest.mark.parametrize("preset", ["plain", "auto"])
def test_a_trained_model(each_isa, limit, preset):
    frame = mixed(2000)
    model = fit(frame, "y", n_estimators=50, preset=preset, category_splits="sets", **limit)
    assert_engines_agree(model._spec.forest, features_of(model, frame), each_isa)


@pytest.mark.parametrize(
    "dtype", ["f4", "f8", "f2", ">f8", "i8", "i4", "i2", "i1", "u1", "u8", "?"]
)
def test_any_number_type_and_memory_order(dtype):
    X = np.random.default_rng(0).integers(0, 2 if dtype == "?" else 100, (700, 4))
    model = fit(X, X @ [1.5, 2, 3, 4.25] + np.linspace(0, 1, 700))
    expected, typed = model.predict(X.astype(float)), X.astype(dtype)
    backwards = typed[::-1, ::-1].copy()[::-1, ::-1]
    for layout in (typed, np.asfortranarray(typed), backwards, typed.repeat(2, axis=1)[:, ::2]):
        np.testing.assert_array_equal(model.predict(layout), expected)
        np.testing.assert_array_equal(model.predict(layout[:3]), expected[:3])


@pytest.mark.parametrize("labels", [np.arange(-70, 70), np.arange(140) / 4, 2**60 + np.arange(140)])
def test_a_long_column_of_numeric_labels_reads_as_its_rows_do(labels):
    column = np.random.default_rng(0).choice(labels, 1000)[:, None]
    model = fit(column[:600], np.sin(np.searchsorted(labels, column[:600, 0])), categorical=[0])
    assert model.predict(column).tolist() == [model.predict_one(row) for row in column.tolist()]


def test_the_walk_and_the_leaves_follow_the_arrays():
    rng = np.random.default_rng(0)
    thresholds = make_thresholds(rng, 20)
    forest = make_forest(rng, trees=11, leaves=20, features=3, thresholds=thresholds, plain=True)
    X, arrays = make_rows(rng, 50, 3, thresholds, 0.1), forest.arrays()
    starts = np.cumsum([0, *arrays["tree_splits"].tolist()])

    def leaf_of(row, tree):
        node = 0 if arrays["tree_splits"][tree] else ~0
        while node >= 0:
            at = starts[tree] + node
            value = row[arrays["split_feature"][at]]
            left = (
                arrays["split_flags"][at]
                if np.isnan(value)
                else value <= arrays["split_threshold"][at]
            )
            node = arrays["split_left" if left else "split_right"][at]
        return ~node

    leaves = np.array([[leaf_of(row, tree) for tree in range(11)] for row in X])
    margins = np.full(50, arrays["initial_margins"][0])
    for tree in range(11):
        margins += arrays["leaf_value"][starts[tree] + tree + leaves[:, tree]]
    scorer = _core.Scorer(forest)
    np.testing.assert_array_equal(scorer.find_leaves(X, 1), leaves)
    np.testing.assert_array_equal(scorer.predict(X, IDENTITY, 1, WALK)[:, 0], margins)
