"""The calendar's parts are those that Python's datetime and zoneinfo give."""

import datetime as dt
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from dateutil import tz

import hornbeam as hb
from helpers import fit
from transforms.posts import held_out_loss, named_features

PARTS = ["time_of_day(t)", "weekday(t)", "day_of_month(t)", "day_of_year(t)"]
EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)
HOURLY = pd.date_range("2023-01-01", periods=900, freq="11h", tz="UTC")


def calendar_of(times, **params):
    return fit({"t": times}, np.arange(len(times)) / 2, derived_features="calendar", **params)


def expected_parts(times, zone):
    local = [each.astimezone(zone) for each in times]
    seconds = [x.hour * 3600 + x.minute * 60 + x.second + x.microsecond / 1e6 for x in local]
    days = [(x.weekday(), x.day, x.timetuple().tm_yday) for x in local]
    return np.c_[np.array(seconds) / 3600, days]


def awkward_times():
    """Any time in the years 2 to 9998, and the hours and seconds around leap days and changes."""
    rng = np.random.default_rng(0)
    seconds = np.r_[rng.integers(-6.2e10, 2.5e11, 2000), rng.integers(-4e9, 5e9, 9000) + 0.25]
    times = [EPOCH + dt.timedelta(seconds=float(each)) for each in seconds]
    for year in (1900, 1916, 1968, 2000, 2011, 2024, 2100, 2400, 2499, 2500, 2924):
        for month, day in ((2, 27), (3, 8), (3, 24), (10, 1), (10, 24), (12, 28)):
            start = dt.datetime(year, month, day, tzinfo=dt.UTC)
            hours = (start + dt.timedelta(hours=hour) for hour in range(8 * 24))
            times += [each - dt.timedelta(seconds=less) for each in hours for less in (0, 1)]
    return times


@pytest.mark.parametrize(
    "name",
    [
        *("UTC", "Europe/Oslo", "America/New_York", "Asia/Kathmandu", "Australia/Lord_Howe"),
        *("Pacific/Apia", "Africa/Casablanca", "Europe/Dublin"),
    ],
)
def test_a_saved_calendar_agrees_with_zoneinfo(name):
    model, times = hb.load(calendar_of(HOURLY.tz_convert(name)).to_bytes()), awkward_times()
    assert model.feature_names == ["t", *PARTS]
    expected = expected_parts(times, ZoneInfo(name))
    np.testing.assert_array_equal(model.features({"t": times})[:, 1:], expected)


OSLO = HOURLY.tz_convert("Europe/Oslo")
FORMS = {
    "polars": pl.from_pandas(pd.Series(OSLO)),
    "arrow": pa.chunked_array([pa.array(OSLO[:9]), pa.array(OSLO[9:])]),
    "objects": [each.astimezone(ZoneInfo("Europe/Oslo")) for each in OSLO.to_pydatetime()],
}


@pytest.mark.parametrize("form", FORMS)
def test_every_library_gives_the_same_zone(form):
    assert calendar_of(FORMS[form]).to_bytes() == calendar_of(OSLO).to_bytes()


@pytest.mark.parametrize(
    "times",
    [
        HOURLY.tz_convert(dt.timezone(dt.timedelta(hours=-3.5))),
        pa.array(HOURLY).cast(pa.timestamp("us", "+05:45")),
        [each.astimezone(tz.gettz("America/Chicago")) for each in HOURLY.to_pydatetime()],
    ],
    ids=["offset", "offset as text", "dateutil"],
)
def test_zones_that_have_no_name(times):
    local = times.to_pylist() if isinstance(times, pa.Array) else list(times)
    expected = expected_parts(local, local[0].tzinfo)
    np.testing.assert_array_equal(calendar_of(times).features({"t": HOURLY})[:, 1:], expected)


def test_times_without_a_zone_or_with_several_are_read_in_utc():
    expected = expected_parts(HOURLY.to_pydatetime(), dt.UTC)
    mixed = [x.astimezone(dt.timezone(x.utcoffset())) for x in FORMS["objects"]]
    for times in (HOURLY.tz_localize(None), mixed):
        np.testing.assert_array_equal(calendar_of(times).features({"t": times})[:, 1:], expected)


@pytest.mark.parametrize(
    ("step", "parts"),
    [
        ("1min", PARTS[:1]),
        ("D", PARTS[1:]),
        ("W", PARTS[2:]),
        ("MS", PARTS[1::2]),
        ("YS", PARTS[1:2]),
    ],
)
def test_only_the_parts_that_vary(step, parts):
    times = pd.date_range("2000-01-01", periods=200, freq=step, tz="Europe/Oslo")
    assert calendar_of(times).feature_names == ["t", *parts]


def test_a_gap_has_no_parts():
    assert np.isnan(calendar_of(OSLO).features([{"t": None}])).all()


def test_the_default_has_it_and_plain_does_not():
    frame = pd.DataFrame({"t": OSLO, "y": (OSLO.day_of_week > 4) + OSLO.hour / 24})
    model = hb.train(frame[:700], "y")
    assert hb.metrics.rmse(frame["y"][700:], model.predict(frame[700:])) < 0.05
    assert "weekday(t) <= " in "".join(map(model.dump_tree, range(9)))
    assert list(named_features(fit(frame, "y"), frame)) == ["t"]
    assert hb.train(frame, "y", derived_features=[], n_estimators=2).feature_names == ["t"]


def test_random_times_cost_no_more_than_noise():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(9000, 3)), columns=list("abc"))
    y = (X["a"] + np.sin(2 * X["b"]) + rng.normal(size=len(X))).to_numpy()
    timed = X.assign(t=pd.to_datetime(rng.integers(1.5e9, 1.7e9, len(X)), unit="s"))
    assert held_out_loss(timed, y) < 1.01 * held_out_loss(X, y)
