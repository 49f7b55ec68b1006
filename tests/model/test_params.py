"""The parameters as users meet them: in help, in a type checker, and on a fitted model."""

import dataclasses
import os
import pydoc
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import hornbeam as hb
from helpers import mixed, smooth

FRAME = mixed(200)
X, Y = smooth(200)
ESTIMATORS = [hb.HornbeamClassifier, hb.HornbeamRanker, hb.HornbeamRegressor]


class Shifted(hb.losses.Loss):
    def gradients(self, y, margin):
        return margin - y - 1, np.ones_like(y)


def worst_error(y, prediction, weight):
    return np.abs(y - prediction).max()


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"preset": "plain", "n_estimators": 5},
        {"monotone": {"size": 1}, "categorical": ("count",), "random_state": 3},
        {"loss": "huber", "metric": "mae", "learning_rate": 0.5},
    ],
    ids=str,
)
def test_given_params_repeat_the_fit_even_after_saving(params):
    model = hb.train(FRAME, "y", **params, n_jobs=1, verbose=False)
    loaded = hb.load(model.to_bytes())
    assert model.given_params == loaded.given_params == params
    assert hb.train(FRAME, "y", **loaded.given_params).to_bytes() == model.to_bytes()


def test_a_built_in_loss_is_recorded_by_name():
    model = hb.train(X, Y, loss=hb.losses.Quantile([0.1, 0.9]), n_estimators=2)
    assert model.given_params == {"loss": "quantile([0.1, 0.9])", "n_estimators": 2}


def test_a_users_code_is_kept_in_memory_and_named_in_the_file():
    model = hb.train(X, Y, loss=Shifted(), metric=worst_error, learning_rate=0.5)
    assert hb.train(X, Y, **model.given_params).to_bytes() == model.to_bytes()
    saved = hb.load(model.to_bytes()).given_params
    assert saved == {"loss": "Shifted", "metric": "worst_error", "learning_rate": 0.5}


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("y", [1 * (Y > 0), np.digitize(Y, np.linspace(-1, 1, 11))])
def test_an_estimators_given_params_repeat_its_fit(estimator, y):
    group = np.arange(len(y)) // 10
    model = estimator(n_estimators=3).fit(X, y, group=group).model_
    assert hb.train(X, y, group=group, **model.given_params).to_bytes() == model.to_bytes()


def test_folds_and_snapshots_have_the_given_params():
    snapshots = []
    result = hb.cross_validate(
        X, Y, 2, n_estimators=1, callbacks=lambda s: snapshots.append(s.model())
    )
    assert [each.given_params for each in (*result.models, *snapshots)] == [{"n_estimators": 1}] * 4


def test_changing_given_params_leaves_the_model():
    model = hb.train(FRAME, "y", monotone={"size": 1}, n_estimators=1)
    model.given_params["monotone"]["size"] = -1
    assert model.given_params["monotone"] == {"size": 1}


def test_a_file_that_lacks_them_has_none_and_gains_none():
    path = Path(__file__).parents[1] / "promises" / "version_1" / "default_preset.hbm"
    assert hb.load(path).given_params == {}
    assert b"given_params" not in hb.load(path).to_bytes()


@pytest.mark.parametrize("owner", [hb.train, hb.cross_validate, hb.dask.train, *ESTIMATORS])
def test_help_has_every_parameter_with_its_type_and_meaning(owner):
    text = " ".join(pydoc.render_doc(owner, renderer=pydoc.plaintext).replace(" |  ", " ").split())
    assert "learning_rate (float): shrinkage of each tree" in text
    assert [
        each.name for each in dataclasses.fields(hb.Params) if f" {each.name} (" not in text
    ] == []


def test_the_classes_that_users_meet_are_listed():
    names = ["Explanation", "Params", "State", *(each.__name__ for each in ESTIMATORS)]
    assert [getattr(hb, name).__name__ for name in dir(hb) if name in names] == sorted(names)


def test_mypy_knows_each_parameter_and_its_type(tmp_path):
    lines = [
        "import hornbeam as hb",
        "hb.train([], [], learning_rate=0.1, monotone={'a': 1}, loss=hb.losses.Cox())",
        "hb.train([], [], **hb.load('m').given_params)",
        "hb.train([], [], learning_rat=0.1)",
        "hb.cross_validate([], [], max_depth='3')",
        "hb.HornbeamRegressor(num_leaves=3)",
    ]
    (tmp_path / "program.py").write_text("\n".join(lines))
    # Other libraries' types take long to read, and have no part in this.
    settings = "[mypy]\nfollow_imports = skip\n[mypy-hornbeam.*]\nfollow_imports = silent"
    (tmp_path / "mypy.ini").write_text(settings)
    found = subprocess.run(
        [
            sys.executable,
            "-m",
            "mypy",
            "--no-site-packages",
            "--ignore-missing-imports",
            "program.py",
        ],
        cwd=tmp_path,
        env=os.environ | {"MYPYPATH": str(Path(__file__).parents[2] / "src")},
        capture_output=True,
        text=True,
    ).stdout
    errors = [line for line in found.splitlines() if ": error: " in line]
    assert [line.split(":")[1] for line in errors] == ["4", "5", "6"], found
    assert 'Unexpected keyword argument "learning_rat"' in errors[0]
