"""What a model tells of its columns, and the text that it keeps for its user."""

import datetime
import pickle

import lightgbm
import numpy as np
import pandas as pd
import pytest

import hornbeam as hb
from helpers import fit, mixed, smooth

MODEL = fit(mixed(), "y")


def test_the_schema_has_a_record_for_each_column():
    noon, hour = datetime.datetime(2024, 3, 1, 12), datetime.timedelta(hours=1)
    frame = pd.DataFrame({"km": [1, 9.5], "city": ["Rome", "Oslo"], "day": [noon, noon + hour]})
    frame = frame.assign(wait=[hour, -hour], local=frame["day"].dt.tz_localize("Asia/Tokyo"))
    in_utc = (noon - 9 * hour).replace(tzinfo=datetime.UTC)
    schema = hb.load(fit(frame, [0.5, 1.5]).to_bytes()).schema
    assert [(x.name, x.kind, x.labels, x.lowest, x.highest) for x in schema] == [
        ("km", "number", [], 1, 9.5),
        ("city", "category", ["Oslo", "Rome"], None, None),
        ("day", "datetime", [], noon, noon + hour),
        ("wait", "duration", [], -hour, hour),
        ("local", "datetime", [], in_utc, in_utc + hour),
    ]


def test_an_imported_model_knows_no_ranges():
    model = hb.convert(lightgbm.LGBMRegressor(n_estimators=1, verbose=-1).fit(*smooth(columns=4)))
    assert model.schema == [(position, "number", [], None, None) for position in range(4)]


def test_metadata_is_kept_by_every_copy_and_changes_nothing_else():
    metadata = {"data": "2026-11", "": "", "größe": "a\nb\ud800"}
    model = MODEL.with_metadata(metadata)
    copies = [hb.load(model.to_bytes()), pickle.loads(pickle.dumps(model)), model[:3]]
    for copy in [model, *copies, model.calibrate(mixed(), "y")]:
        assert list(copy.metadata.items()) == list(metadata.items())
    model.metadata.clear()
    assert (model.metadata, MODEL.metadata) == (metadata, {})
    assert model.with_metadata({}).to_bytes() == MODEL.to_bytes()
    np.testing.assert_array_equal(model.predict(mixed()), MODEL.predict(mixed()))


@pytest.mark.parametrize(
    ("metadata", "error", "message"),
    [
        ({"run": 7}, TypeError, "'run' maps str to int"),
        ({7: "run"}, TypeError, "7 maps int to str"),
        ([("a", "b")], TypeError, "must be a mapping"),
        ({"a": "b\0"}, ValueError, "null character at the key 'a'"),
    ],
)
def test_metadata_must_be_text(metadata, error, message):
    with pytest.raises(error, match=message):
        MODEL.with_metadata(metadata)
