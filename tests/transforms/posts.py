"""Made-up tables whose targets depend on words, times and the arithmetic between columns."""

import numpy as np
import pandas as pd

import hornbeam as hb

GOOD, BAD = ["superb", "lovely", "flawless"], ["dreadful", "broken", "useless"]
EVERY_KIND = {"text": ["review"], "derived_features": ["calendar", "arithmetic", "linear"]}


def reviews(moods, rng, good=GOOD, bad=BAD, letters="abcdefghijklmnop", space=" "):
    """For each mood, one word that shows it among six that say nothing."""
    fillers = ["".join(word) for word in np.random.default_rng(0).choice([*letters], (300, 4))]
    words = ([rng.choice(good if mood else bad), *rng.choice(fillers, 6)] for mood in moods)
    return [space.join(rng.permutation(each)) for each in words]


def posts(rows=800, seed=0):
    """A column for each kind of transform, with gaps, and the target in the column y."""
    rng = np.random.default_rng(seed)
    moods, hours = rng.random(rows) < 0.5, rng.integers(0, 24 * 500, rows)
    frame = pd.DataFrame(
        {
            "review": reviews(moods, rng),
            "start": pd.Timestamp("2023-01-01", tz="Europe/Oslo") + pd.to_timedelta(hours, "h"),
            "debt": rng.lognormal(size=rows),
            "income": rng.lognormal(size=rows),
            "age": rng.normal(size=rows),
            "shop": rng.choice(list("abcde"), rows),
            "grade": pd.Categorical.from_codes(rng.integers(0, 4, rows), list("SMLX"), True),
        }
    )
    y = (
        2 * moods
        + 2 * (frame["start"].dt.day_of_week > 4)
        + np.tanh(frame["debt"] / frame["income"])
    )
    y += frame["age"] / 2 + (frame["shop"] == "c") + frame["grade"].cat.codes / 3
    return frame.mask(rng.random(frame.shape) < 0.02).assign(y=y + rng.normal(size=rows) / 5)


def named_features(model, X):
    return pd.DataFrame(model.features(X), columns=model.feature_names)


def held_out_loss(X, y, **params):
    """The error on the last two thirds of the rows, of a fit to the first."""
    cut = len(y) // 3
    return hb.metrics.rmse(y[cut:], hb.train(X[:cut], y[:cut], **params).predict(X[cut:]))
