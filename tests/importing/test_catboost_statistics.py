"""CatBoost's default categories: hashed labels, target statistics and their combinations."""

import catboost as cb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import hornbeam as hb
from c_interface import Row, library, opened, predict_arrow
from hornbeam.formats.importers import catboost_statistics
from importing import parity
from importing.shops import CATEGORIES, SMALL, fit, shops

FRAME, SIGNAL = shops()
FRESH = shops(seed=1, more_labels=True)[0]
CLASSES = np.digitize(SIGNAL, [-0.7, 0.7])
PAIRS = np.column_stack([SIGNAL, np.sin(3 * SIGNAL)])
TYPES = ["Buckets:TargetBorderCount=3", "BinarizedTargetMeanValue:TargetBorderCount=4", "Counter"]
TWO_CUTS = ["Borders:TargetBorderCount=1", "Borders:TargetBorderCount=3"]
CASES = {
    "regression": (SIGNAL, {}),
    "two classes": (SIGNAL > 0, {"loss_function": "Logloss", "nan_mode": "Max"}),
    "three classes": (CLASSES, {"loss_function": "MultiClass"}),
    "other statistics": (SIGNAL, {"simple_ctr": TYPES, "combinations_ctr": TYPES}),
    "best first": (SIGNAL, {"grow_policy": "Lossguide"}),
    "level by level": (CLASSES, {"grow_policy": "Depthwise", "loss_function": "MultiClass"}),
    "only one-hot": (SIGNAL, {"one_hot_max_size": 255}),
    "two targets": (PAIRS, {"loss_function": "MultiRMSE"}),
    "two cuts": (SIGNAL, {"simple_ctr": TWO_CUTS}),
}


@pytest.fixture(scope="module")
def peer():
    return fit(FRAME, SIGNAL)


def raw(peer, rows):
    return peer.predict(rows, prediction_type="RawFormulaVal", thread_count=1)


@pytest.mark.parametrize("case", CASES)
def test_files_match_on_new_rows_with_unseen_labels(case, tmp_path):
    target, params = CASES[case]
    peer = fit(FRAME, target, **params)
    for form in ("cbm", "json"):
        peer.save_model(str(tmp_path / form), format=form)
    model = hb.load(tmp_path / "cbm")
    parity.assert_close(model.predict_margin(FRESH), raw(peer, FRESH), parity.FLOAT64)
    leaves = peer.calc_leaf_indexes(cb.Pool(FRESH, cat_features=CATEGORIES), thread_count=1)
    parity.assert_matches(model, FRESH, model.predict(FRESH), leaves, 0)
    assert hb.convert(peer).to_bytes() == model.to_bytes()
    if case in ("two targets", "two cuts"):
        with pytest.raises(ValueError, match=r"JSON loses.*\.cbm"):
            hb.load(tmp_path / "json")
    else:
        np.testing.assert_array_equal(
            hb.load(tmp_path / "json").predict(FRESH), model.predict(FRESH)
        )


def test_the_model_has_every_kind_of_item(peer):
    operators = hb.convert(peer)._spec.schema.transforms
    assert {item for each in operators for item in each.arrays()["items"].tolist()} == {0, 1, 3}


def test_a_sum_of_models(peer):
    both = cb.sum_models([peer, fit(FRAME[::-2], SIGNAL[::-2])], [0.3, 2])
    parity.assert_close(hb.convert(both).predict(FRESH), raw(both, FRESH), parity.FLOAT64)


def test_labels_of_every_length_are_hashed_as_catboost_does():
    letters = np.random.default_rng(0).choice(list("abé7 木"), (2, 200))
    texts = list({"".join(row[:size]) for row in letters for size in range(200)})
    frame, y = pd.DataFrame({"text": texts * 3}), np.tile(np.arange(len(texts)) % 2, 3)
    peer = cb.CatBoostRegressor(**SMALL).fit(frame, y, ["text"])
    expected, unseen = raw(peer, frame), raw(peer, frame[:1].assign(text="unseen"))
    assert np.abs(expected[y == 1] - unseen).min() > 0.1  # so a wrong hash would show
    parity.assert_close(hb.convert(peer).predict(frame), expected, parity.FLOAT64)
    flipped = cb.CatBoostRegressor(**SMALL).fit(frame, 1 - y, ["text"])
    parity.assert_close(hb.convert(flipped).predict(frame), raw(flipped, frame), parity.FLOAT64)


def test_a_label_may_come_in_any_type_that_catboost_would_hash_alike(peer):
    model = hb.convert(peer)
    expected = model.predict(FRESH)
    forms = [FRESH.astype({"till": kind}) for kind in (str, float, "category")]
    forms += [FRESH.astype({"open": int}), pl.from_pandas(FRESH), FRESH.to_numpy()]
    for rows in forms:
        np.testing.assert_array_equal(model.predict(rows), expected)
    np.testing.assert_array_equal(*(model.predict(FRESH.assign(town=x)) for x in (None, "nowhere")))
    with pytest.raises(ValueError, match=r"'till' holds the number 0\.5.*text or an integer"):
        model.predict(FRESH.assign(till=0.5))
    assert model.check(FRESH) == []


def test_c_gives_the_same_bits(peer):
    model, rows = hb.convert(peer), FRESH[:40].fillna(0.5)
    expected, out = model.predict(rows), np.empty(len(rows))
    with opened(model.to_bytes()) as handle:
        assert predict_arrow(handle, pa.RecordBatch.from_pandas(rows)).tolist() == expected.tolist()
        assert [Row(handle).predict(row) for row in rows.to_dict("records")] == expected.tolist()
        encoded = (
            rows.assign(
                town=[library.hornbeam_category_code(handle, 0, x.encode()) for x in rows["town"]],
                **{
                    name: [
                        library.hornbeam_category_code_of_number(handle, at, x)
                        for x in rows[name].astype(float)
                    ]
                    for at, name in enumerate(rows)
                    if name in ("till", "open")
                },
            )
            .to_numpy(float)
            .copy()
        )
        assert (
            library.hornbeam_predict(handle, encoded.ctypes.data, len(rows), out.ctypes.data) == 0
        )
        assert out.tolist() == expected.tolist()
        narrow = encoded.astype(np.float32)
        assert library.hornbeam_predict_float32(handle, narrow.ctypes.data, 1, out.ctypes.data)
        assert b"float32 cannot hold" in library.hornbeam_last_error()


def test_explanations_are_of_the_columns_and_show_their_labels(peer):
    model = hb.convert(peer)
    found = model.explain(FRESH[:20])
    total = found.values.sum(axis=1) + found.base_values
    parity.assert_close(total, model.predict(FRESH[:20]), 1e-9)
    assert found._columns[0].decode(found.data[3, 0]) == FRESH["town"][3]
    assert "level(" in "".join(map(model.dump_tree, range(model.n_trees)))


def test_what_needs_the_labels_is_refused_by_name(peer, tmp_path):
    with pytest.raises(ValueError, match=r"ONNX: column .* CatBoost's hashes"):
        hb.convert(peer).to_onnx(tmp_path / "model")
    with pytest.raises(ValueError, match="column 'town' only by CatBoost's hashes"):
        hb.train(FRAME, SIGNAL, init_model=peer)


def test_the_tables_have_a_limit(peer, monkeypatch):
    monkeypatch.setattr(catboost_statistics, "_MOST_LEVELS", 100)
    with pytest.raises(ValueError, match="more than 512 MiB"):
        hb.convert(peer)
