"""The model decides what a value means, and it means the same from Python and from C."""

import dataclasses
import datetime
import io
import math
import random
import types
from collections import defaultdict, namedtuple

import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import hornbeam as hb
from c_interface import Row, opened, predict_arrow
from helpers import features_of, fit, mixed

UNSEEN, REFUSED = None, ValueError
DAY = datetime.datetime(2024, 3, 1, tzinfo=datetime.UTC)
BIG = 2**60


def model_of(values, **settings):
    """A model that gives each of the values, and a missing one, a prediction of its own."""
    column = pd.Series([*values, None] * 5, dtype=object)
    y = np.arange(len(column)) % (len(values) + 1) / 2
    return fit({"x": column}, y, learning_rate=1, max_depth=0, **settings)


def routes(model, value):
    """Each way to score one value, as a function."""

    def in_c(score):
        with opened(model.to_bytes()) as handle:
            return score(handle)

    batch = pa.record_batch({"x": [value]})
    return [
        lambda: model.predict_one({"x": value}),
        lambda: model.predict([[value]])[0],
        lambda: model.predict(pd.DataFrame({"x": [value] * 300}))[0],
        lambda: model.predict(pd.DataFrame({"x": pd.Categorical([value])}))[0],
        lambda: model.predict(batch)[0],
        lambda: in_c(lambda handle: Row(handle).predict({"x": value})),
        lambda: in_c(lambda handle: predict_arrow(handle, batch)[0]),
    ]


def assert_reads_as(model, value, meant):
    for route in routes(model, value):
        if meant is REFUSED:
            with pytest.raises(ValueError, match="column 'x' holds"):
                route()
        else:
            assert route() == model.predict_one([meant])


@pytest.mark.parametrize(
    ("labels", "meanings"),
    [
        (
            ["clerk", "chef"],
            [(" clerk", "clerk"), ("chef\u00a0\t", "chef"), ("Clerk", UNSEEN), (3, REFUSED)],
        ),
        ([" clerk", " chef"], [("clerk", " clerk"), ("chef ", " chef")]),
        (["a", " a", "b ", " b"], [(" a", " a"), ("a ", "a"), ("b", UNSEEN)]),
        ([7, 8, 2.5], [("7", 7), ("7.0", 7), (" 8e0", 8), ("2.50", 2.5), ("9", UNSEEN)]),
        ([7, 8], [(7.0, 7), ("seven", REFUSED), ("7,0", REFUSED), ("0x7", REFUSED)]),
        (["7", "8", "9+"], [(7, "7"), (8.0, "8"), ("7.0", "7"), ("07", UNSEEN), (10, UNSEEN)]),
        (["01234", "1.10", "x"], [(1234, "01234"), ("1234", UNSEEN), ("1.1", UNSEEN)]),
        (["007", "7"], [(7, REFUSED), ("7", "7")]),
        ([3, "3", 4, "five"], [(3, 3), ("3", "3"), ("4", 4), ("4.0", 4), ("six", UNSEEN)]),
        (
            [False, True],
            [("True", True), ("false", False), (" YES", True), ("0", False), (1, True)],
        ),
        (["no", "yes"], [(True, "yes"), (0, "no"), ("TRUE", "yes"), ("maybe", UNSEEN)]),
        (["False", "True", "n/a"], [(True, "True"), (False, "False")]),
        (["F", "M"], [(False, REFUSED), ("no", UNSEEN)]),
        ([BIG, BIG + 1], [(str(BIG + 1), BIG + 1), (BIG + 2, UNSEEN), (float(BIG), REFUSED)]),
        ([BIG, 5], [(str(BIG + 1), UNSEEN), (f"{BIG}.0", BIG), (float(BIG), BIG)]),
        ([str(BIG + 1), "x"], [(BIG + 1, str(BIG + 1)), (float(BIG), REFUSED)]),
        ([DAY, DAY.replace(day=2)], [("2024-03-01T00:00:00Z", DAY), ("soon", REFUSED)]),
    ],
)
def test_a_label_in_another_type_matches_or_is_refused(labels, meanings):
    model = model_of(labels, categorical=["x"])
    assert len({model.predict_one([label]) for label in [*labels, None]}) == len(labels) + 1
    for value, meant in meanings:
        assert_reads_as(model, value, meant)


def test_words_are_read_only_for_a_column_of_zeros_and_ones():
    flag, amount = model_of([False, True]), model_of([0, 1, 2])
    for word, truth in [("yes", True), (" No", False), ("TRUE", True), ("f", False), ("1", True)]:
        assert_reads_as(flag, word, truth)
        assert_reads_as(amount, word, REFUSED)
    assert_reads_as(flag, "maybe", REFUSED)


@pytest.mark.filterwarnings("ignore:.*has times with")
def test_iso_times_are_read_as_python_reads_them():
    model, rng = model_of([DAY]), random.Random(0)
    texts = ["2024-02-29", "20240229T2359", "0001-01-01T00:00:00Z", "9999-12-31 23:59:59,5"]
    for _ in range(2000):
        zone = datetime.timezone(datetime.timedelta(minutes=rng.randrange(-1439, 1440)))
        moment = DAY + datetime.timedelta(microseconds=rng.randrange(-6 * 10**16, 10**17))
        moment = rng.choice([moment.astimezone(zone), moment.replace(tzinfo=None)])
        texts.append(moment.isoformat(rng.choice("T "), rng.choice(["auto", "minutes", "hours"])))
    moments = map(datetime.datetime.fromisoformat, texts)
    start = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)
    spans = [moment.replace(tzinfo=moment.tzinfo or datetime.UTC) - start for moment in moments]
    expected = [x.days * 86_400 + x.seconds + x.microseconds / 1e6 for x in spans]
    assert features_of(model, {"x": texts}).column(0).tolist() == expected


@pytest.mark.parametrize(
    "value",
    [
        *(
            "2023-02-29",
            "2024-13-01",
            "2024-03-01T24:00",
            "2024-03-01T08:30:00+01:00x",
            "2024-0301",
        ),
        *("01/03/2024", "2024-03-01T", "2024-03-01T08:3", "", 1709251200, 1709251200000.0, True),
        datetime.timedelta(1),
    ],
)
def test_what_is_no_time_is_refused(value):
    assert_reads_as(model_of([DAY]), value, REFUSED)


def test_iso_durations_are_read():
    spans = pd.to_timedelta(np.random.default_rng(0).integers(-(10**16), 10**16, 500))
    model = model_of([datetime.timedelta(1)])
    expected = features_of(model, {"x": spans.to_numpy()}).column(0)
    for texts in ([span.isoformat() for span in spans], pl.Series(spans).dt.to_string("iso")):
        np.testing.assert_array_equal(features_of(model, {"x": texts}).column(0), expected)
    texts = ["P1W", "PT1M", "-PT0.5S", "PT-1H-30M"]
    assert features_of(model, {"x": texts}).column(0).tolist() == [604_800, 60, -0.5, -5400]
    for value in ("P1M", "P1Y", "P", "PT", "P1DT", "PT1S1M", "PT0.5H", "90", 90, DAY):
        assert_reads_as(model, value, REFUSED)


TOKYO = pd.DataFrame({"x": pd.date_range("2024-03-01", periods=300, freq="h", tz="Asia/Tokyo")})
NAIVE = TOKYO.assign(x=TOKYO["x"].dt.tz_localize(None))
UTC = TOKYO.assign(x=TOKYO["x"].dt.tz_convert("UTC"))


@pytest.mark.parametrize(
    "form",
    [
        pd.DataFrame,
        pl.from_pandas,
        lambda frame: frame.to_dict("records"),
        lambda frame: {"x": [time.isoformat() for time in frame["x"]]},
        lambda frame: {"x": [time.to_pydatetime() for time in frame["x"]]},
    ],
)
@pytest.mark.parametrize(("trained", "given"), [(TOKYO, NAIVE), (NAIVE, TOKYO)])
def test_times_in_the_wrong_zone_draw_one_warning_and_a_finding(trained, given, form):
    model = hb.load(fit(trained, np.arange(300) / 2).to_bytes())
    with pytest.warns(UserWarning, match="column 'x' has times with") as caught:
        model.predict(form(given))
    assert [each.filename for each in caught] == [__file__]
    with pytest.warns(UserWarning, match="column 'x' has times with"):
        model.predict_one(given.iloc[0].to_dict())
    findings = model.check(form(given[100:200]))
    assert [finding[:3] for finding in findings] == [("x", "time_zone", 100)]
    assert model.check(form(trained)) == []


@pytest.mark.parametrize(("trained", "given"), [(UTC, NAIVE), (NAIVE, UTC), (TOKYO, UTC)])
def test_utc_is_never_the_wrong_zone(trained, given):
    model = fit(trained, np.arange(300) / 2)
    assert (len(model.predict(given)), model.check(given[100:200])) == (300, [])


def test_a_name_that_comes_back_as_text_or_with_spaces_still_matches():
    X = np.random.default_rng(0).random((300, 3))
    for named in (X, pd.DataFrame(X, columns=[2020, 7, "a b"])):
        model = fit(named, X @ [1, 2, 4])
        frame = pd.DataFrame(X, columns=model.columns).iloc[:, ::-1]
        text = frame.to_csv(index=False).replace(",", ", ")
        back = pd.read_csv(io.StringIO(text), float_precision="round_trip")
        for form in (back, pl.from_pandas(back), back.to_dict("records")):
            np.testing.assert_array_equal(model.predict(form), model.predict(X))
        assert model.predict_one(back.iloc[0].to_dict()) == model.predict(X)[0]
    with pytest.raises(ValueError, match="column 7 appears more than once"):
        model.predict(back.assign(**{"7 ": 0}))


def test_numbers_that_could_be_codes_or_labels_are_named():
    frame = pd.DataFrame({"x": pd.Categorical(["1", "2", "3"] * 100)})
    peer = lightgbm.LGBMRegressor(min_data_per_group=5, n_jobs=1, verbose=-1)
    model = hb.convert(peer.fit(frame, [0, 10, 20] * 100))
    with pytest.warns(UserWarning, match="takes for codes"):
        assert model.predict_one({"x": 1}) == model.predict_one({"x": "2"})
    with opened(model.to_bytes()) as handle, pytest.raises(ValueError, match="takes for codes"):
        Row(handle).predict({"x": 1})


def test_rows_may_be_named_tuples_and_objects():
    frame = mixed().assign(base=np.arange(600) / 100)
    model, records = fit(frame, "y", offset="base"), frame.iloc[:, ::-1].to_dict("records")
    classes = [namedtuple("Row", records[0]), types.SimpleNamespace]
    classes.append(dataclasses.make_dataclass("Row", records[0], slots=True))
    for each in classes:
        rows = [each(**record) for record in records]
        np.testing.assert_array_equal(model.predict(rows), model.predict(frame))
        assert model.predict_one(rows[5]) == model.predict(frame)[5]
        assert model.check(rows) == model.check(rows[0]) == []


def test_a_key_that_some_rows_lack_is_missing_there():
    model, row = fit(mixed(), "y"), {"size": 0.5, "count": 3, "kind": "kind 4", "flag": True}
    partial = defaultdict(int, count=3, flag=True)
    expected = [model.predict_one([math.nan, 3, None, True]), model.predict_one(row)]
    assert model.predict([partial, row]).tolist() == expected
    assert len(partial) == 2
    with pytest.raises(ValueError, match="needs the columns 'size', 'kind'"):
        model.predict([partial])


def test_a_value_that_changes_its_row_as_it_is_read_does_no_harm():
    class Meddler:
        def __str__(self):
            row.clear(), rows.clear()
            return "kind 4"

    model = fit(mixed(), "y")
    row, rows = [0.5, 3, Meddler(), True], []
    with pytest.raises(ValueError, match="the row has 0 values"):
        model.predict_one(row)
    rows += [[0.5, 3, Meddler(), True]] * 2
    with pytest.raises(IndexError):
        model.predict(rows)


def test_a_message_shows_users_text_harmlessly():
    with pytest.raises(ValueError, match=r"the text '\\x1b\[2J\\xed\\xa0\\x80é+\.\.\.'"):
        model_of([1, 2]).predict_one(["\x1b[2J\ud800" + "é" * 10_000])


@pytest.mark.parametrize(("name", "other"), [(2020, "2020"), ("a", " a")])
def test_rows_that_spell_a_name_in_two_ways_are_refused(name, other):
    model = fit({name: range(100)}, np.arange(100) / 2)
    with pytest.raises(ValueError, match=f"column {name!r} as {other!r}"):
        model.predict([{name: 5}, {other: 5}])
    assert model.predict([{name: 5, other: 90}])[0] == model.predict_one([5])


@pytest.mark.parametrize(("name", "other"), [(3, "3"), ("base", " base")])
def test_the_offsets_column_is_found_as_any_other(name, other):
    frame = pd.DataFrame({"x": np.arange(100.0), name: np.arange(100) / 7})
    model = fit(frame, np.arange(100) / 2, offset=name)
    batch, expected = pa.record_batch(frame.rename(columns={name: other})), model.predict(frame)
    for form in (batch, pl.from_arrow(batch).lazy(), batch.to_pylist()):
        np.testing.assert_array_equal(model.predict(form), expected)
    assert model.predict_one(batch.to_pylist()[7]) == expected[7]
    with opened(model.to_bytes()) as handle:
        np.testing.assert_array_equal(predict_arrow(handle, batch), expected)


def test_held_out_named_tuples_go_by_name_too():
    frame = mixed()
    X, y = frame.drop(columns="y"), frame["y"]
    rows = list(X.iloc[:, ::-1].itertuples(index=False))
    assert fit(X, y, eval_set=(rows, y)).history == fit(X, y, eval_set=(X, y)).history
