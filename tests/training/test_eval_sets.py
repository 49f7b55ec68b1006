"""Several sets in `eval_set`, and the lines that `verbose` prints."""

import numpy as np
import polars as pl
import pytest

import hornbeam as hb
from helpers import fit, mixed

FRAME, OTHER, HELD = (mixed(seed=seed) for seed in range(3))


def pair(frame):
    return frame.drop(columns="y"), frame["y"]


def curve(model, frame):
    rounds = range(1, model.n_rounds + 1)
    return [np.sqrt(np.mean((model[:k].predict(frame) - frame["y"]) ** 2)) for k in rounds]


@pytest.mark.parametrize("params", [{"preset": "plain", "early_stopping_rounds": 3}, {}], ids=str)
def test_the_last_set_decides_and_each_has_its_curve(params):
    model = hb.train(*pair(FRAME), eval_set=[pair(FRAME), pair(OTHER), pair(HELD)], **params)
    alone = hb.train(*pair(FRAME), eval_set=pair(HELD), **params)
    np.testing.assert_array_equal(model.predict(OTHER), alone.predict(OTHER))
    assert list(model.history) == ["rmse", "valid_0:rmse", "valid_1:rmse"]
    assert model.history["rmse"] == alone.history["rmse"]
    start = hb.load(model.to_bytes())[:9]
    np.testing.assert_allclose(start.history["valid_0:rmse"], curve(start, FRAME))
    np.testing.assert_allclose(start.history["valid_1:rmse"], curve(start, OTHER))


def test_every_form_of_a_list_is_the_same():
    named = dict(zip("Xy", pair(HELD), strict=True))
    forms = [
        [OTHER, HELD],
        (pair(OTHER), pair(HELD)),
        [list(pair(OTHER)), list(pair(HELD))],
        [OTHER, pair(HELD)],
        [{"X": OTHER}, named],
        [(OTHER, "y"), HELD],
        [pl.from_pandas(OTHER).lazy(), pl.from_pandas(HELD)],
    ]
    assert len({fit(FRAME, "y", eval_set=form).to_bytes() for form in forms}) == 1


def test_a_list_of_one_set_or_of_x_and_y_is_one_set():
    forms = [HELD, [HELD], [{"X": HELD}], list(pair(HELD)), [HELD, HELD[["y"]]], [HELD, "y"]]
    assert len({fit(FRAME, "y", eval_set=form).to_bytes() for form in forms}) == 1


def test_each_set_has_its_own_weights_and_callbacks_see_them_all():
    seen, weighted = [], {"X": OTHER, "sample_weight": OTHER["count"]}
    given = {"metric": ["mae", "rmse"], "callbacks": lambda state: seen.append(state.scores)}
    model = fit(FRAME, "y", eval_set=[weighted, HELD], **given)
    errors = np.abs(model.predict(OTHER) - OTHER["y"])
    assert list(seen[-1]) == ["mae", "rmse", "valid_0:mae", "valid_0:rmse"]
    assert seen[-1]["valid_0:mae"] == pytest.approx(np.average(errors, weights=OTHER["count"]))


@pytest.mark.parametrize(
    ("eval_set", "message"),
    [
        ([], "or a list of those"),
        ((*pair(HELD), HELD["count"]), "or a list of those"),
        ([pair(HELD), (HELD,)], "or a list of those"),
        ([(HELD, HELD["y"][1:]), HELD], r"eval_set\[0\]'s y has 599 rows"),
    ],
)
def test_a_bad_set_is_named(eval_set, message):
    with pytest.raises(ValueError, match=message):
        fit(FRAME, "y", eval_set=eval_set)


def test_training_rows_that_come_last_draw_a_warning():
    X, y = pair(FRAME)
    with pytest.warns(UserWarning, match="last of eval_set decides.* X itself"):
        fit(X, y, eval_set=[pair(HELD), (X, y)])


def test_a_number_prints_a_line_every_so_many_rounds(capsys):
    history = fit(FRAME, "y", eval_set=[FRAME, HELD], verbose=8).history
    scores = list(zip(*history.values(), strict=True))
    line = "training round {}  rmse {:.6g}  valid_0:rmse {:.6g}\n"
    assert capsys.readouterr() == (line.format(8, *scores[7]) + line.format(16, *scores[15]), "")


@pytest.mark.parametrize("verbose", [-1, 0, False, 1, np.True_])
def test_one_and_below_print_no_lines(verbose, capsys):
    fit(FRAME, "y", verbose=verbose)
    shown = capsys.readouterr()
    assert (shown.out, "20/20" in shown.err) == ("", verbose > 0)
