"""Every loss with everything else at once."""

import numpy as np
import pandas as pd
import pytest

import hornbeam as hb
from tasks import TASKS

SWEEP = np.linspace(-3, 3, 60)


def table(name, rows, seed):
    """The target rises with `up`, falls with `down` and waves with both, to tempt the trees."""
    rng = np.random.default_rng(seed)
    up, down, offset = rng.standard_normal((3, rows)) * [[1], [1], [0.3]]
    kind = rng.integers(0, 4, rows)
    signal = (up + np.sin(5 * up) - down + np.sin(4 * down) + kind % 2) / 2 + offset
    frame = pd.DataFrame({"up": up, "down": down, "kind": np.array(list("abcd"))[kind]})
    frame = frame.mask(rng.random(frame.shape) < 0.1)
    extras = {"weight": rng.integers(0, 5, rows) / 2, "query": rng.integers(0, rows // 15, rows)}
    return frame.assign(exposure=offset, **extras), TASKS[name][1](signal, rng)


@pytest.mark.parametrize(
    "settings",
    [
        {"preset": "plain", "method": "newton", "n_estimators": 300, "learning_rate": 0.3},
        {"preset": "plain", "method": "gradient", "n_estimators": 300, "subsample": 0.7},
        {"preset": "auto"},
    ],
    ids=["newton", "gradient", "auto"],
)
@pytest.mark.parametrize("name", TASKS)
def test_features_compose(name, settings):
    (frame, y), (fresh, fresh_y) = table(name, 900, 0), table(name, 900, 1)
    arguments = {"sample_weight": "weight", "offset": "exposure", "group": "query"}
    arguments |= {"loss": TASKS[name][0], "early_stopping_rounds": 5, **settings}
    monotone = {"up": 1, "down": -1}
    if name == "classes":
        with pytest.raises(ValueError, match="monotone cannot be used with a softmax"):
            hb.train(frame, y, monotone=monotone, **arguments)
        monotone = {}
    trained = hb.train(frame, y, monotone=monotone, n_jobs=1, **arguments)
    model = hb.load(trained.to_bytes())
    assert (
        hb.train(frame, y, monotone=monotone, n_jobs=3, **arguments).to_bytes() == model.to_bytes()
    )

    predictions = model.predict(fresh)
    np.testing.assert_array_equal(trained.predict(fresh), predictions)
    rows = fresh[:9].to_dict("records")
    np.testing.assert_array_equal([model.predict_one(row) for row in rows], predictions[:9])
    shifts = model.predict_margin(fresh) - model.predict_margin(fresh, offset=0)
    assert np.abs(shifts.T - fresh["exposure"].to_numpy()).max() < 1e-12
    with pytest.raises(ValueError, match=r"offset is required.*'exposure'"):
        model.predict(fresh.drop(columns="exposure"))

    ((metric, scores),) = model.history.items()
    if settings["preset"] == "plain":
        best = np.argmax(scores) if metric == "ndcg" else np.argmin(scores)
        assert model.n_rounds == best + 1 == len(scores) - 5
    assert loss_of(model, name, fresh, fresh_y) < loss_of(model[:0], name, fresh, fresh_y)

    for column, direction in monotone.items():
        swept = fresh.loc[fresh.index[:40].repeat(len(SWEEP))].assign(
            **{column: np.tile(SWEEP, 40)}
        )
        rises = direction * np.diff(model.predict(swept).reshape(40, len(SWEEP), -1), axis=1)
        assert rises.min() == 0 < rises.max()


def loss_of(model, name, frame, y):
    if name == "lambdarank":
        return -hb.metrics.ndcg(y, model.predict(frame), group=frame["query"])
    return TASKS[name][0].value(y, model.predict_margin(frame)).mean()
