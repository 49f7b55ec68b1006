"""Changes to the data or the machine that must not change the model."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hornbeam as hb
from helpers import fit, mixed, smooth

INCREASING = [np.exp, np.arctan, lambda x: x**3, lambda x: 1e-50 * x, lambda x: 1e9 + x]


@given(
    seed=st.integers(0, 10**6),
    transform=st.sampled_from(INCREASING),
    column=st.integers(0, 4),
    method=st.sampled_from(["newton", "gradient"]),
    subsample=st.sampled_from([1, 0.6]),
)
def test_an_increasing_transform_leaves_training_predictions(
    seed, transform, column, method, subsample
):
    X, y = smooth(300, seed=seed)
    X = X.round(3)
    X[::7, column] = np.nan
    changed = X.copy()
    changed[:, column] = transform(X[:, column])
    settings = {"max_bins": "exact", "method": method, "subsample": subsample, "n_estimators": 8}
    expected = fit(X, y, **settings).predict(X)
    np.testing.assert_array_equal(fit(changed, y, **settings).predict(changed), expected)


@given(
    rows=st.sampled_from([50, 3000, 20_000, 70_000]),
    task=st.sampled_from(["squared_error", "absolute_error", 2, 3]),
    weighted=st.booleans(),
    settings=st.fixed_dictionaries(
        {
            "method": st.sampled_from(["newton", "gradient"]),
            "max_bins": st.sampled_from([255, 1000, "exact"]),
            "subsample": st.sampled_from([1, 0.7]),
            "colsample": st.sampled_from([1, 0.5]),
            "symmetric": st.booleans(),
            "threshold_stride": st.sampled_from([1, 16]),
            "category_splits": st.sampled_from(["sets", "statistics", "both"]),
            "early_stopping_rounds": st.sampled_from([0, 2]),
        }
    ),
)
def test_bytes_do_not_depend_on_threads_or_instruction_set(
    each_isa, rows, task, weighted, settings
):
    X, y = smooth(rows, 11)
    X[::5, 1] = np.nan
    X[:, 3] = np.floor(X[:, 3] * 60)
    if task in (2, 3):
        y, task = np.digitize(y, [0, 1][: task - 1]), "log_loss"
    weights = np.random.default_rng(0).uniform(0.5, 2, rows) if weighted else None
    settings = {**settings, "loss": task, "n_estimators": 3, "categorical": [3]}

    def contents(threads):
        return fit(X, y, sample_weight=weights, n_jobs=threads, **settings).to_bytes()

    files = {contents(threads) for threads in (1, 2, 3, 7)} | {contents(2) for _ in each_isa()}
    assert len(files) == 1


def test_the_default_preset_repeats_itself_on_any_threads():
    frame = mixed(3000)
    assert hb.train(frame, "y", n_jobs=1).to_bytes() == hb.train(frame, "y", n_jobs=3).to_bytes()


@pytest.mark.parametrize("threads", [2, 3, 16])
def test_a_blend_of_classes_repeats_itself_with_fewer_or_more_threads_than_trees(threads):
    X, y = smooth(300)
    y, settings = np.digitize(y, [0, 1]), {"loss": "log_loss", "preset": "fast"}
    alone, shared = (hb.train(X, y, n_jobs=count, **settings) for count in (1, threads))
    assert shared.to_bytes() == alone.to_bytes()


def test_the_seed_changes_sampling():
    X, y = smooth()
    first, second = (fit(X, y, subsample=0.5, random_state=seed).predict(X) for seed in (0, 1))
    assert not np.array_equal(first, second)


@pytest.mark.parametrize("loss", ["squared_error", "absolute_error", "log_loss"])
@pytest.mark.parametrize("method", ["newton", "gradient"])
def test_whole_weights_equal_repeated_rows(loss, method):
    X, y = smooth(400)
    y = y > 0 if loss == "log_loss" else y
    counts, fresh = np.arange(400) % 4, smooth(seed=5)[0]
    weighted = fit(X, y, sample_weight=counts, loss=loss, method=method)
    repeated = fit(X.repeat(counts, axis=0), y.repeat(counts), loss=loss, method=method)
    np.testing.assert_allclose(weighted.predict(fresh), repeated.predict(fresh), atol=1e-6)


def test_zero_weight_drops_a_row_with_its_category_and_class():
    frame = mixed().assign(y=lambda frame: np.where(frame["y"] > 1, "high", "low"), weight=1.5)
    extra = frame.copy()
    extra.loc[len(extra)] = [1e6, 99, "ghost", True, "other", 0.0]
    expected = fit(frame, "y", sample_weight="weight").to_bytes()
    assert fit(extra, "y", sample_weight="weight").to_bytes() == expected


@pytest.mark.parametrize("scale", [2.0**-600, 2.0**600])
@pytest.mark.parametrize("preset", ["plain", "auto"])
def test_scaling_the_target_scales_the_predictions(scale, preset):
    X, y = smooth()
    expected = hb.train(X, y, preset=preset).predict(X) * scale
    np.testing.assert_array_equal(hb.train(X, y * scale, preset=preset).predict(X), expected)
