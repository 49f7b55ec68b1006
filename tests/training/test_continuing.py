"""`init_model`, and callbacks."""

import catboost
import lightgbm
import numpy as np
import pytest
import scipy.sparse
import xgboost

import hornbeam as hb
from helpers import fit, mixed, smooth
from tasks import TASKS, Own

X, Y = smooth()
CLASSES = np.digitize(Y, [-1, 1])


@pytest.mark.parametrize("name", TASKS)
def test_fifty_rounds_and_fifty_more_are_a_hundred(name):
    loss, draw, _ = TASKS[name]
    frame = mixed(300)
    y = draw(frame.pop("y").to_numpy() / 2, np.random.default_rng(0))
    settings = {"preset": "plain", "subsample": 0.8, "colsample": 0.7, "group": np.arange(300) // 9}
    first = hb.train(frame, y, loss=loss, n_estimators=50, **settings)
    again = {"loss": loss} if name == "own" else {}
    both = hb.train(frame, y, init_model=first.to_bytes(), n_estimators=50, **settings, **again)
    whole = hb.train(frame, y, loss=loss, n_estimators=100, **settings)
    np.testing.assert_array_equal(both.predict(frame), whole.predict(frame))
    np.testing.assert_array_equal(both[:50].predict(frame), first.predict(frame))


def test_the_schema_the_offset_and_the_constraints_are_kept():
    frame = mixed().assign(base=np.linspace(0, 1, 600))
    settings = {"offset": "base", "monotone": {"count": 1}}
    first = fit(frame, "y", **settings)
    with pytest.warns(UserWarning, match="lacks the column 'extra', whose values are left out"):
        both = fit(frame.iloc[:, ::-1].assign(extra=1), "y", init_model=first)
    whole = fit(frame, "y", n_estimators=40, **settings)
    np.testing.assert_allclose(both.predict(frame), whole.predict(frame), atol=1e-6)
    changed = frame.assign(kind="new", count=20)
    with pytest.warns(UserWarning, match="lacks some labels of the column 'kind', which"):
        later = fit(changed, "y", init_model=first, eval_set=changed)
    assert later.check(changed) == [("kind", "unseen_category", 600, "new")]
    assert later[:25].history["rmse"][-1] == pytest.approx(
        hb.metrics.rmse(frame["y"], later[:25].predict(changed))
    )


def test_new_rows_may_lack_a_class():
    first = fit(X, CLASSES, loss="log_loss")
    for preset in ("plain", "auto"):
        later = hb.train(X[CLASSES > 0], CLASSES[CLASSES > 0], init_model=first, preset=preset)
        assert later.classes == [0, 1, 2]


MARKED = np.where(X > 1, -999, X)
SPARSE = scipy.sparse.csr_matrix(np.where(X > [0, 0, 0, 1.5, 1.5], X, 0))
QUIET = {"verbose": 0, "allow_writing_files": False}
FRAME = mixed().drop(columns="y").astype({"kind": "category"})
PEERS = {
    "lightgbm": (lambda: lightgbm.LGBMRegressor(n_estimators=5, verbose=-1), FRAME, mixed()["y"]),
    "binary": (lambda: lightgbm.LGBMClassifier(n_estimators=5, verbose=-1), X, Y > 0),
    "missing marker": (lambda: xgboost.XGBRegressor(n_estimators=5, missing=-999), MARKED, Y),
    "absent is missing": (lambda: xgboost.XGBRegressor(n_estimators=5), SPARSE, Y),
    "vector leaves": (lambda: catboost.CatBoostClassifier(5, **QUIET), X, CLASSES),
    "two-way softmax": (
        lambda: catboost.CatBoostClassifier(5, loss_function="MultiClass", **QUIET),
        X,
        1 * (Y > 0),
    ),
}


@pytest.mark.parametrize("name", PEERS)
def test_an_imported_model_goes_on_learning(name):
    make, table, y = PEERS[name]
    peer = make().fit(table, y)
    model = hb.load(fit(table, y, init_model=peer, eval_set=(table, y)).to_bytes())
    ((metric, scores),) = model.history.items()
    score = getattr(hb.metrics, metric)
    np.testing.assert_array_equal(model[:5].predict(table), hb.convert(peer).predict(table))
    assert score(y, model.predict(table)) == pytest.approx(scores[-1])
    assert scores[-1] < 0.8 * score(y, model[:5].predict(table))


@pytest.mark.parametrize(
    ("first", "then", "message"),
    [
        ({}, {"loss": "poisson", "y": np.abs(Y)}, "the identity link, but .* the exp link"),
        ({}, {"y": np.c_[Y, Y]}, "has 1 outputs"),
        ({}, {"initial_margin": 0}, "initial_margin cannot"),
        ({}, {"categorical": [0]}, "reads as a number"),
        ({}, {"X": X[:, :3]}, "X has 3 features"),
        ({"loss": Own()}, {}, "trained with the loss Own"),
        ({"offset": Y}, {}, "offset is required"),
        ({"y": Y > 0}, {"y": CLASSES}, "class 2 at row"),
    ],
)
def test_what_does_not_fit_the_model_is_refused(first, then, message):
    model = fit(**{"X": X, "y": Y, **first})
    with pytest.raises(ValueError, match=message):
        fit(**{"X": X, "y": Y, **then}, init_model=model)


def test_a_new_constraint_gets_a_warning():
    with pytest.warns(UserWarning, match="binds only the new trees"):
        fit(X, Y, init_model=fit(X, Y), monotone={0: 1})


def test_callbacks_see_each_round_and_can_checkpoint_and_stop():
    seen = []

    def watch(state):
        seen.append((state.round, state.scores, state.model()))
        if state.round == 7:
            state.stop()

    model = fit(X, Y, eval_set=smooth(seed=1), callbacks=[watch], metric=["rmse", "mae"])
    assert [number for number, _, _ in seen] == [1, 2, 3, 4, 5, 6, 7]
    for number, scores, checkpoint in seen:
        assert scores == {name: row[number - 1] for name, row in model.history.items()}
        np.testing.assert_array_equal(checkpoint.predict(X), model[:number].predict(X))
    assert (model.n_rounds, list(model.history)) == (7, ["rmse", "mae"])


def test_a_callback_sets_the_learning_rate():
    def slow_down(state):
        if state.round == 20:
            state.learning_rate /= 2

    expected = fit(X, Y, init_model=fit(X, Y), learning_rate=0.15).predict(X)
    np.testing.assert_array_equal(
        fit(X, Y, n_estimators=40, callbacks=slow_down).predict(X), expected
    )
    with pytest.raises(ValueError, match="learning_rate must be"):
        fit(X, Y, callbacks=[lambda state: setattr(state, "learning_rate", -1)])


def test_watching_the_default_preset_does_not_change_it():
    rounds = []
    model = hb.train(X, Y, callbacks=[lambda state: rounds.append(state.round)])
    assert rounds == list(range(1, model.n_rounds + 1))
    assert model.to_bytes() == hb.train(X, Y).to_bytes()
