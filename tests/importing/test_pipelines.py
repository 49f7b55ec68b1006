"""scikit-learn pipelines, whose steps are folded into the forest."""

import catboost as cb
import lightgbm as lgb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
import xgboost as xgb
from sklearn import preprocessing as prep
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestClassifier
from sklearn.feature_selection import VarianceThreshold
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

import hornbeam as hb
from c_interface import library, opened, predict_arrow
from hornbeam.formats.importers import from_pipeline, pipeline_steps
from importing import parity

pytestmark = pytest.mark.filterwarnings("ignore:X does not have valid feature names")

NUMBERS, LABELS = ["age", "debts"], ["town", "floor"]
FORESTS = {
    "xgboost": xgb.XGBRegressor(n_estimators=15, max_depth=4, n_jobs=1),
    "lightgbm": lgb.LGBMRegressor(n_estimators=15, min_child_samples=5, n_jobs=1, verbose=-1),
}


def applicants(rows=600, seed=0, gaps=True):
    random = np.random.default_rng(seed)
    age, debts = random.normal(40, 9, rows), random.integers(-2, 4, rows) * 1.0
    town, floor = random.integers(0, 14, rows) ** 2 // 14, random.integers(0, 5, rows) * 1.0
    y = age / 9 + (debts == 0) * 2 + debts / 2 + np.sin(town) + np.cos(2 * floor)
    frame = pd.DataFrame(
        {"age": age, "town": [f"t{x}" for x in town], "debts": debts, "floor": floor}
    )
    is_gap = (random.random(frame.shape) < 0.08) & gaps
    return frame.mask(is_gap).assign(note="not read"), y + is_gap @ [3, -3, 2, -2]


FRAME, Y = applicants()


def awkward(model, gaps=True):
    """New rows with unknown labels, and copies at and around every threshold."""
    rows = applicants(200, seed=1, gaps=gaps)[0]
    rows.loc[::9, "town"], rows.loc[::7, "floor"] = "new", 9.0
    arrays, blocks = model._spec.forest.arrays(), [rows]
    for name in NUMBERS:
        at = model.columns.index(name)
        edges = [x.arrays()["edges"] for x in model._spec.schema.transforms if x.columns == (at,)]
        values = np.unique(
            np.concatenate([arrays["split_threshold"][arrays["split_feature"] == at], [0], *edges])
        )
        values = parity.neighbours(values[np.abs(values) < 1e30]).repeat(3)
        blocks.append(
            rows.sample(len(values), replace=True, random_state=0).assign(**{name: values})
        )
    return pd.concat(blocks, ignore_index=True)


def check(pipeline, gaps=True):
    model = hb.convert(pipeline)
    rows = awkward(model, gaps)
    expected = getattr(pipeline, "predict_proba", pipeline.predict)(rows)
    tolerance = parity.FLOAT32 if isinstance(pipeline[-1], xgb.XGBModel) else parity.FLOAT64
    parity.assert_matches(model, rows, expected, None, tolerance)
    return model


def around(forest, numbers, labels, **options):
    parts = make_column_transformer(
        (clone(numbers, safe=False), NUMBERS), (clone(labels), LABELS), **options
    )
    return make_pipeline(parts, clone(forest))


ONE_HOT = prep.OneHotEncoder(handle_unknown="ignore")
FILLED_ONE_HOT = make_pipeline(SimpleImputer(strategy="most_frequent"), ONE_HOT)
NUMBER_STEPS = {
    "none": "passthrough",
    "standard": prep.StandardScaler(),
    "filled": make_pipeline(SimpleImputer(add_indicator=True), prep.StandardScaler()),
    "clipped": prep.MinMaxScaler(clip=True),
    "twice": make_pipeline(prep.RobustScaler(), prep.MaxAbsScaler(), VarianceThreshold()),
}
LABEL_STEPS = {
    "filled": FILLED_ONE_HOT,
    "rare": prep.OneHotEncoder(handle_unknown="infrequent_if_exist", min_frequency=45),
    "ordinal": prep.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1),
    "target": make_pipeline(prep.TargetEncoder(), prep.StandardScaler()),
}


@pytest.mark.parametrize("forest", FORESTS)
@pytest.mark.parametrize("sparse", [0, 1])
@pytest.mark.parametrize("steps", NUMBER_STEPS)
def test_steps_on_numbers(forest, sparse, steps):
    pipeline = around(FORESTS[forest], NUMBER_STEPS[steps], ONE_HOT, sparse_threshold=sparse)
    model = check(pipeline.fit(FRAME, Y))
    assert model.columns == ["age", "town", "debts", "floor"]
    # Only XGBoost takes a sparse matrix's zeros for gaps, which no threshold can say.
    assert not model._spec.schema.transforms or (forest, sparse) == ("xgboost", 1)


@pytest.mark.parametrize("forest", FORESTS)
@pytest.mark.parametrize("steps", LABEL_STEPS)
@pytest.mark.parametrize("most_bits", [0, 2**26], ids=["tables", "sets"])
def test_steps_on_labels(forest, steps, most_bits, monkeypatch):
    monkeypatch.setattr(from_pipeline, "_MOST_SET_BITS", most_bits)
    check(around(FORESTS[forest], "passthrough", LABEL_STEPS[steps]).fit(FRAME, Y))


@pytest.mark.parametrize(
    "forest",
    [
        RandomForestClassifier(4, max_depth=5, random_state=0),
        cb.CatBoostClassifier(9, thread_count=1, verbose=0, allow_writing_files=False),
        xgb.XGBClassifier(n_estimators=5, missing=0.0, n_jobs=1),
        lgb.LGBMClassifier(n_estimators=5, zero_as_missing=True, n_jobs=1, verbose=-1),
    ],
    ids=lambda each: type(each).__name__,
)
def test_other_forests_of_three_classes(forest):
    pipeline = around(forest, NUMBER_STEPS["filled"], prep.TargetEncoder())
    model = check(pipeline.fit(FRAME, np.digitize(Y, [5, 6.5])))
    np.testing.assert_array_equal(model.predict_label(FRAME), pipeline.predict(FRAME).ravel())


def test_a_forest_that_splits_codes_by_sets():
    codes = prep.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=np.nan)
    forest = HistGradientBoostingRegressor(max_iter=9, categorical_features=[2, 3])
    check(around(forest, prep.StandardScaler(), codes).fit(FRAME, Y))
    parts = make_column_transformer(("passthrough", [*NUMBERS, "floor"]), (codes, ["town"]))
    forest = clone(FORESTS["lightgbm"]).set_params(min_data_per_group=5)
    check(make_pipeline(parts, forest).fit(FRAME, Y, lgbmregressor__categorical_feature=[2, 3]))


@pytest.mark.parametrize("forest", FORESTS)
def test_a_number_that_marks_gaps_or_is_a_label_too(forest):
    parts = make_column_transformer(
        (make_pipeline(SimpleImputer(missing_values=0), prep.StandardScaler()), NUMBERS),
        (ONE_HOT, ["debts", *LABELS]),
    )
    frame, y = applicants(gaps=False)
    check(make_pipeline(parts, clone(FORESTS[forest])).fit(frame, y), gaps=False)


def test_steps_that_would_raise_take_an_unknown_label_as_they_do_a_gap():
    frame, y = applicants(gaps=False)
    for encoder in (prep.OneHotEncoder(drop="first"), prep.OrdinalEncoder(dtype=np.int32)):
        pipeline = around(FORESTS["lightgbm"], "passthrough", encoder).fit(frame, y)
        model = hb.convert(pipeline)
        parity.assert_close(model.predict(frame), pipeline.predict(frame), parity.FLOAT64)
        np.testing.assert_array_equal(*(model.predict(frame.assign(town=x)) for x in ("new", None)))
        with pytest.raises(ValueError, match="unknown categories"):  # it is as it was
            pipeline.predict(frame.assign(town="new"))


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_arrays_and_nested_pipelines(dtype):
    X = FRAME[[*NUMBERS, "floor"]].to_numpy(dtype)
    inner = make_pipeline(prep.MinMaxScaler(), clone(FORESTS["xgboost"]))
    pipeline = make_pipeline("passthrough", SimpleImputer(), inner).fit(X, Y)
    parity.assert_matches(hb.convert(pipeline), X, pipeline.predict(X), None, parity.FLOAT32)


@pytest.mark.parametrize("forest", FORESTS)
@pytest.mark.parametrize(
    "step",
    [
        prep.MaxAbsScaler(),
        make_pipeline(prep.StandardScaler(with_mean=False), VarianceThreshold()),
        *(
            make_column_transformer(
                (prep.MaxAbsScaler(), [0]), remainder="passthrough", sparse_threshold=x
            )
            for x in (0, 1)
        ),
    ],
)
def test_sparse_rows(forest, step):
    X = scipy.sparse.csr_matrix(FRAME[["debts", "floor", "age"]].fillna(0))
    pipeline = make_pipeline(clone(step), clone(FORESTS[forest])).fit(X, Y)
    parity.assert_close(hb.convert(pipeline).predict(X), pipeline.predict(X), parity.FLOAT32)


@pytest.mark.parametrize("form", [pl.from_pandas, lambda frame: frame.astype(object), np.array])
def test_numbers_and_booleans_among_objects(form):
    frame, y = applicants(gaps=False)
    X = form(frame[LABELS].astype({"floor": int}).assign(owes=frame["debts"] > 0))
    pipeline = make_pipeline(clone(ONE_HOT), clone(FORESTS["xgboost"])).fit(X, y)
    parity.assert_close(hb.convert(pipeline).predict(X), pipeline.predict(X), parity.FLOAT32)


def test_frames_between_the_steps_and_categories_that_pass_through():
    parts = make_column_transformer((prep.StandardScaler(), NUMBERS), ("passthrough", ["town"]))
    forest = clone(FORESTS["xgboost"]).set_params(enable_categorical=True)
    frame = FRAME.astype({"town": "category"})
    pipeline = make_pipeline(parts.set_output(transform="pandas"), forest).fit(frame, Y)
    parity.assert_close(
        hb.convert(pipeline).predict(FRAME), pipeline.predict(frame), parity.FLOAT32
    )


def test_gaps_that_are_none():
    frame = FRAME.assign(town=FRAME["town"].astype(object).where(FRAME["town"].notna(), None))
    pipeline = around(FORESTS["lightgbm"], "passthrough", ONE_HOT).fit(frame, Y)
    parity.assert_close(
        hb.convert(pipeline).predict(frame), pipeline.predict(frame), parity.FLOAT64
    )
    frame.loc[::9, "town"] = np.nan
    with pytest.raises(ValueError, match="None from NaN in column 'town'"):
        hb.convert(pipeline.fit(frame, Y))


def test_unseen_labels_stay_apart_from_gaps_everywhere(tmp_path):
    model = hb.convert(
        around(FORESTS["xgboost"], "passthrough", FILLED_ONE_HOT, sparse_threshold=1).fit(FRAME, Y)
    )
    rows = awkward(model)[:200]
    assert {(x.column, x.problem) for x in model.check(rows)} == {
        (x, "unseen_category") for x in LABELS
    }
    with opened(model.to_bytes()) as handle:
        np.testing.assert_array_equal(
            predict_arrow(handle, pa.RecordBatch.from_pandas(rows)), model.predict(rows)
        )
        assert library.hornbeam_category_code(handle, 1, b"new") == len(model.schema[1].labels)
    found = model.explain(rows)
    parity.assert_close(found.values.sum(axis=1) + found.base_values, model.predict(rows), 1e-9)
    with pytest.raises(ValueError, match="unseen labels apart from missing"):
        model.to_onnx(tmp_path / "model")


def test_onnx_has_the_piecewise_features(tmp_path):
    frame, y = applicants(gaps=False)
    model = hb.convert(
        around(FORESTS["xgboost"], "passthrough", ONE_HOT, sparse_threshold=1).fit(frame, y)
    )
    assert "prepared(debts)" in model.feature_names
    model.to_onnx(tmp_path / "model")  # which compares it with onnxruntime
    assert (tmp_path / "model").stat().st_size


class OwnScaler(prep.StandardScaler):
    pass


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([PCA(1)], "step PCA is not supported"),
        ([prep.FunctionTransformer(np.abs)], "step FunctionTransformer is not"),
        ([OwnScaler()], "step OwnScaler is not"),
        ([prep.StandardScaler(), prep.OrdinalEncoder()], "OrdinalEncoder is not supported after a"),
    ],
)
def test_other_steps_are_refused_by_name(steps, message):
    frame, y = applicants(gaps=False)
    with pytest.raises(ValueError, match=message):
        hb.convert(around(FORESTS["lightgbm"], make_pipeline(*steps), ONE_HOT).fit(frame, y))


def test_other_ends_are_refused():
    with pytest.raises(TypeError, match="not Ridge"):
        hb.convert(around(Ridge(), SimpleImputer(), ONE_HOT).fit(FRAME, Y))
    with pytest.raises(ValueError, match="not fitted"):
        hb.convert(around(FORESTS["xgboost"], SimpleImputer(), ONE_HOT))


def test_a_layout_that_is_misjudged_is_noticed(monkeypatch):
    trace = pipeline_steps._trace_encoder
    monkeypatch.setattr(pipeline_steps, "_trace_encoder", lambda *given: trace(*given)[::-1])
    with pytest.raises(ValueError, match="each column on its own"):
        hb.convert(around(FORESTS["lightgbm"], "passthrough", ONE_HOT).fit(FRAME, Y))
