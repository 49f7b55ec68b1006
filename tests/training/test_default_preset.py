"""The recipe of the default preset, and the look-up features that it rests on."""

import numpy as np
import pandas as pd
import pytest

import hornbeam as hb
from helpers import features_of, fit, forest_arrays, mixed, paths, smooth, step
from hornbeam import _core
from hornbeam.training import presets
from hornbeam.transforms import target_encoding
from hornbeam.transforms.registry import transforms_of

X, Y = smooth(1500)
FRESH, FRESH_Y = smooth(5000, seed=1)
MODEL = hb.train(X, Y)


def error(model, rows=FRESH, y=FRESH_Y):
    return hb.metrics.rmse(y, model.predict(rows))


def visits(rows, seed):
    """Whether a guest likes a shop depends on both, and on nothing else."""
    rng, tastes = np.random.default_rng(seed), np.random.default_rng(9).standard_normal((40, 40))
    guest, shop = rng.integers(0, 40, (2, rows))
    frame = pd.DataFrame({"guest": guest, "shop": shop}).astype(str).assign(size=rng.random(rows))
    return frame.assign(y=tastes[guest, shop] + 0.3 * rng.standard_normal(rows))


VISITS = hb.train(visits(6000, 0), "y")


def test_it_beats_the_textbook_settings_and_refits_on_all_rows():
    assert error(MODEL) < min(0.6, 0.95 * error(hb.train(X, Y, preset="plain")))  # noise is 0.5
    assert forest_arrays(MODEL)["split_cover"].max() == len(Y)
    leaves = forest_arrays(MODEL)["leaf_value"]
    np.testing.assert_array_equal(leaves.astype(np.float32), leaves)


def test_rounds_history_and_params_describe_the_blend():
    assert MODEL.n_trees > MODEL.n_rounds == MODEL.params.n_estimators == len(MODEL.history["rmse"])
    for rounds in (MODEL.n_rounds // 8, MODEL.n_rounds // 2, MODEL.n_rounds):
        assert MODEL.history["rmse"][rounds - 1] == pytest.approx(error(MODEL[:rounds]), rel=0.15)
    alone = hb.train(X, Y, **MODEL.params)
    assert alone.n_trees == MODEL.n_rounds
    assert error(alone) == pytest.approx(error(MODEL), rel=0.06)


@pytest.mark.parametrize(
    "given", [{"n_estimators": 37}, {"n_estimators": 150, "learning_rate": 0.3}]
)
def test_a_short_or_settled_schedule_means_a_single_run(given):
    model = hb.train(X, Y, **given)
    assert model.n_trees == model.n_rounds == given["n_estimators"]
    assert model.params.learning_rate == given.get("learning_rate", model.params.learning_rate)


def test_given_parameters_bind_every_member():
    model = hb.train(X, Y, max_leaves=5, min_samples_leaf=70, subsample=1, max_bins=9)
    arrays = forest_arrays(model)
    assert model.n_trees > model.n_rounds
    assert (arrays["tree_splits"].max(), arrays["leaf_cover"].min()) == (4, 70)
    assert arrays["leaf_cover"].sum() == model.n_trees * len(Y)
    assert len(set(arrays["split_threshold"][arrays["split_feature"] == 0])) == 8


def test_pure_noise_gives_a_nearly_constant_model():
    frame, noise = mixed(2000).drop(columns="y"), np.random.default_rng(7).standard_normal(2000)
    frame["shop"] = np.random.default_rng(8).integers(0, 300, 2000).astype(str)
    assert hb.train(frame, noise).predict(frame).std() < 0.1
    assert hb.train(frame, noise > 0).predict(frame).std() < 0.05


@pytest.mark.parametrize("labels", [None, 500, 100, 10])
def test_ids_and_random_categories_do_no_harm(labels):
    ids = np.arange(6500) if labels is None else np.random.default_rng(3).integers(0, labels, 6500)
    frame = pd.DataFrame(np.r_[X, FRESH]).assign(id=ids.astype(str), other=ids[::-1].astype(str))
    assert error(hb.train(frame[:1500], Y), frame[1500:]) < 1.025 * error(MODEL)


@pytest.mark.parametrize("loss", ["squared_error", "absolute_error", "tweedie"])
def test_scaling_the_target_or_the_weights_changes_only_the_scale(loss):
    frame = mixed(300).assign(shop=(np.arange(300) % 50).astype(str))
    y, weights = np.exp(frame.pop("y") / 2), np.random.default_rng(0).uniform(0.5, 2, 300)
    expected = hb.train(frame, y, sample_weight=weights, loss=loss).predict(frame)
    # Only a power of two moves the leaves' grids with the target. Other scales round differently.
    for y_scale, weight_scale, rtol in ((2**-70, 1, 1e-5), (1, 3e-7, 1e-5), (1234.5, 1, 0.03)):
        model = hb.train(frame, y * y_scale, sample_weight=weights * weight_scale, loss=loss)
        np.testing.assert_allclose(model.predict(frame) / y_scale, expected, rtol=rtol)


@pytest.mark.parametrize("rows", [1, 2, 10, 39, 40, 41])
def test_tiny_tables(rows):
    table = mixed()
    assert np.isfinite(hb.train(table[:rows], "y").predict(table)).all()
    labels = [f"class {row}" for row in range(rows)]
    assert hb.HornbeamClassifier().fit(table[:rows], labels).classes_.tolist() == sorted(labels)


def test_a_class_of_one_row():
    table, y = step()
    labels = np.where(y > 5, "high", "low").astype(object)
    labels[3] = "once"
    model = hb.train(table, labels)
    assert model.classes == ["high", "low", "once"]
    assert np.mean(model.predict_label(table) == labels) > 0.98


def test_one_progress_bar_covers_the_whole_fit(capsys):
    hb.train(X[:200], Y[:200], verbose=True)
    printed = capsys.readouterr().err
    assert (printed.count("\n"), "100%" in printed) == (1, True)


def test_pairs_of_categories_are_learnt():
    fresh = visits(3000, 1)
    assert error(VISITS, fresh, fresh["y"]) < 0.45
    importance = VISITS.importance()
    assert min(importance["guest"], importance["shop"]) > 20 * importance["size"]


def test_look_ups_score_alike_everywhere(each_isa):
    fresh = visits(1500, 1)
    fresh.loc[:9, "guest"], fresh.loc[5:19, "shop"] = "stranger", None
    model, expected = hb.load(VISITS.to_bytes()), VISITS.predict(fresh)
    assert [model.predict_one(row) for row in fresh.to_dict("records")] == expected.tolist()
    for _ in each_isa():
        np.testing.assert_array_equal(model.predict(fresh, n_jobs=2), expected)
    # A forest that is handed its look-up features, worked out here, agrees.
    schema, codes = model._spec.schema, np.column_stack(features_of(model, fresh).blocks)
    features = [codes]
    for lookup in transforms_of(schema):
        rows = {int(key): row for row, key in enumerate(lookup.keys, 1)}
        keys = np.nan_to_num(codes[:, lookup.columns] + 1).astype(int)
        keys = keys @ [2**32, 1][-len(lookup.columns) :]
        features.append(lookup.values[[rows.get(key, 0) for key in keys.tolist()]])
    bare, features = _core.Scorer(model._spec.forest), np.hstack(features)
    np.testing.assert_array_equal(
        bare.predict(features, _core.Link(), 1, _core.Engine.WALK)[:, 0], expected
    )
    np.testing.assert_array_equal(bare.find_leaves(features, 1), model.predict_leaves(fresh))


def test_a_target_encoding_is_the_smoothed_mean_residual():
    table = {"kind": ["a", "a", "a", "b", None], "y": [1.5, 2.5, 3.5, -3.5, -4]}
    (lookup,) = transforms_of(fit(table, "y", category_splits="statistics")._spec.schema)
    assert lookup.keys.tolist() == [0, 1, 2]
    expected = np.array([np.nan, -4 / 2, 7.5 / 4, -3.5 / 2]) / np.std(table["y"])
    np.testing.assert_allclose(lookup.values[:, 0], expected, atol=1e-5)


@pytest.mark.parametrize("class_weight", [None, {True: 5}])
def test_a_rows_own_target_does_not_reach_its_features(class_weight):
    """With a leak, the trees could fit these coin tosses; as it is they learn next to nothing."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(0, 2000, (4000, 2)).astype(str))
    settings = {"category_splits": "statistics", "max_depth": 2, "class_weight": class_weight}
    model = fit(table, rng.random(4000) < 0.5, n_estimators=1, **settings)
    assert sum(model.importance().values()) < 60  # a perfect fit would gain 2,000


def test_a_groups_own_targets_do_not_reach_its_features():
    group = np.arange(2000) % 200
    table, y = {"patient": group.astype(str)}, np.random.default_rng(0).standard_normal(200)[group]
    assert fit(table, y, category_splits="statistics").n_leaves > 20
    assert fit(table, y, category_splits="statistics", group=group).n_leaves == 20


def test_look_ups_keep_only_their_commonest_keys(monkeypatch):
    monkeypatch.setattr(target_encoding, "_MOST_PAIR_KEYS", 100)
    frame = visits(6000, 0)
    pairs = transforms_of(fit(frame, "y", category_splits="statistics")._spec.schema)[-1]
    expected = frame.value_counts(["guest", "shop"]).to_numpy()[:100]
    np.testing.assert_array_equal(np.sort(pairs.values[1:, -1])[::-1], expected)


def test_look_ups_obey_interactions():
    settings = {"interactions": [["guest", "size"], ["shop", "size"]], "n_estimators": 30}
    model = hb.train(visits(3000, 0), "y", **settings)
    sources = model._spec.schema.feature_sources()
    met = {frozenset(column for f in path for column in sources[f]) for path in paths(model)}
    assert {columns for columns in met if len(columns) > 1} == {
        frozenset([0, 2]),
        frozenset([1, 2]),
    }


def test_continuing_warns_that_the_look_ups_have_seen_the_old_targets():
    fresh = visits(3000, 1)
    with pytest.warns(UserWarning, match="have seen the targets"):
        model = hb.train(fresh, "y", init_model=VISITS, n_estimators=20, eval_set=fresh)
    np.testing.assert_array_equal(model[: VISITS.n_rounds].predict(fresh), VISITS.predict(fresh))
    assert error(model, fresh, fresh["y"]) == pytest.approx(model.history["rmse"][-1])
    assert model.history["rmse"][-1] < error(VISITS, fresh, fresh["y"])


@pytest.mark.parametrize("given", [{}, {"category_splits": "statistics"}])
def test_labels_with_equal_means_are_told_apart(given):
    x, is_drug = np.tile(np.linspace(-1, 1, 200), 2), np.repeat([True, False], 200)
    table, y = {"arm": np.where(is_drug, "drug", "placebo"), "x": x}, (x > 0) == is_drug
    assert np.mean(hb.train(table, y, **given).predict_label(table) == y) > 0.97


@pytest.mark.parametrize("given", [{}, {"n_estimators": 300}])
def test_a_slope_that_differs_by_label_is_learnt(given):
    rng = np.random.default_rng(0)
    shop, x = rng.integers(0, 40, 4000), rng.standard_normal(4000)
    frame = pd.DataFrame({"shop": shop.astype(str), "x": x, "y": np.where(shop % 2, x, -x)})
    assert error(hb.train(frame[:3000], "y", **given), frame[3000:], frame["y"][3000:]) < 0.4


def test_continuing_can_use_a_column_that_had_no_statistics():
    rng = np.random.default_rng(1)
    kind, shop = rng.integers(0, [2, 400], (1000, 2)).T
    table = {"kind": kind.astype(str), "shop": shop.astype(str)}
    first = fit(table, kind + rng.standard_normal(1000), category_splits="statistics")
    assert first.importance()["shop"] == 0
    with pytest.warns(UserWarning, match="have seen the targets"):
        model = fit(table, shop % 2 + 0.5, init_model=first, category_splits="statistics")
    assert error(model, table, shop % 2 + 0.5) < 0.1


def test_a_large_table_of_classes_leans_on_the_better_of_two_members(monkeypatch):
    lean = presets.RECIPES["auto"]._replace(most_work_to_blend=10_000, most_work_to_derive=0)
    monkeypatch.setitem(presets.RECIPES, "auto", lean)
    sharp = np.digitize(X[:, 0], [-0.3, 0.7])
    slanted = np.digitize(X.sum(axis=1), [-1, 1])
    for y, stride in ((sharp, 16), (slanted, 256)):
        models = [hb.train(X, y, loss="log_loss", random_state=seed) for seed in range(5)]
        assert np.median([model.params.threshold_stride for model in models]) == stride
        assert all(model.n_trees <= 6 * model.n_rounds for model in models)
