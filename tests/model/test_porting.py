"""Code that was written for another library is told how to run here."""

import ast
import re

import lightgbm
import numpy as np
import pytest
import xgboost
from sklearn.model_selection import GridSearchCV

import hornbeam as hb
from helpers import smooth
from hornbeam import peer_names
from hornbeam.losses.kernel_loss import BUILT_IN_LOSSES

X, Y = smooth(300)
X = X.astype(np.float32)


def error_of(function, *arguments, **keywords):
    with pytest.raises(TypeError) as caught:
        function(*arguments, **keywords)
    return str(caught.value)


def offered(message):
    return ast.literal_eval(re.search(r"these parameters: (.*)", message)[1])


def test_xgboosts_parameters_translate_to_the_same_model():
    theirs = {"objective": "reg:squarederror", "eta": 0.3, "max_depth": 3, "gamma": 2, "lambda": 2}
    theirs |= {"alpha": 0.5, "tree_method": "exact", "eval_metric": ["mae", "rmse"], "nthread": 1}
    booster = xgboost.train(theirs, xgboost.DMatrix(X, Y), 10)
    ours = offered(error_of(hb.train, X, Y, **theirs, num_boost_round=10))
    model = hb.train(X, Y, preset="plain", **ours)
    np.testing.assert_allclose(model.predict(X), booster.inplace_predict(X), atol=1e-4)


def test_one_error_has_all_of_lightgbms_names():
    theirs = {"objective": "binary", "metric": "binary_logloss,auc", "num_leaves": 31}
    theirs |= {"boosting_type": "gbdt", "bagging_freq": 5, "max_depth": -1, "is_unbalance": True}
    callbacks = [lightgbm.early_stopping(20), lightgbm.log_evaluation(50), print]
    message = error_of(hb.train, X, Y > 0, **theirs, callbacks=callbacks)
    assert offered(message) == {
        "loss": "log_loss",
        "metric": ["log_loss", "auc"],
        "max_leaves": 31,
        "max_depth": 0,
        "class_weight": "balanced",
        "early_stopping_rounds": 20,
        "verbose": 50,
    }
    assert re.findall(r"'(\w+)'; drop it", message) == ["boosting_type", "bagging_freq"]


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ({"objective": "quantile", "alpha": 0.2}, {"loss": "quantile(0.2)"}),
        ({"objective": "quantile"}, {"loss": "quantile(0.9)"}),
        (
            {"objective": "reg:quantileerror", "quantile_alpha": np.array([0.1, 0.9]), "alpha": 2},
            {"loss": "quantile([0.1, 0.9])", "reg_alpha": 2},
        ),
        ({"objective": "tweedie", "tweedie_variance_power": 1.2}, {"loss": "tweedie(1.2)"}),
        ({"loss_function": "Huber:delta=2"}, {"loss": "huber(2.0)"}),
        ({"loss_function": "MAE", "border_count": 32}, {"loss": "absolute_error", "max_bins": 33}),
        ({"monotone_constraints": "(1,0,-1)"}, {"monotone": {0: 1, 2: -1}}),
        ({"depth": 4, "grow_policy": "SymmetricTree"}, {"max_depth": 4, "symmetric": True}),
    ],
    ids=str,
)
def test_values_are_translated_and_then_train(theirs, ours):
    assert offered(error_of(hb.train, X, Y, **theirs)) == ours
    hb.train(X, np.abs(Y), **ours, n_estimators=1)


def test_what_is_not_sure_is_left_to_the_reader():
    theirs = {"objective": "rank:map", "base_score": 0.5, "random_strength": 1, "eta": 0.1}
    theirs |= {"colsample_bytree": 0.5, "colsample_bynode": 0.8, "feval": lambda *_: 0}
    message = error_of(hb.train, X, Y, **theirs)
    assert offered(message) == {"learning_rate": 0.1, "colsample": 0.5}
    assert "by hand: objective, base_score, random_strength, colsample_bynode, feval" in message


@pytest.mark.parametrize("peer", [lightgbm.LGBMClassifier, xgboost.XGBClassifier])
def test_all_of_a_peers_parameters_get_advice(peer):
    message = error_of(hb.HornbeamClassifier, **peer(n_estimators=3).get_params())
    assert not re.search(r"unknown parameter '\w+'(; did you mean|$)", message, re.MULTILINE)
    assert hb.HornbeamClassifier(**offered(message)).fit(X, Y > 0).best_iteration_ == 3


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ({"eval_metric": "logloss"}, r"'metric'.*constructor\n.*\{'metric': 'log_loss'\}"),
        ({"early_stopping_rounds": 5, "verbose": 0}, r"'early_stopping_rounds': 5, 'verbose': 0"),
        ({"cat_features": [1], "use_best_model": True}, r"(?s)drop it.*'categorical': \[1\]"),
        ({"init_score": Y}, "hornbeam's name is 'offset'$"),
        ({"categorical_feature": "auto"}, "with this value you can drop it$"),
        ({"eval_names": ["test"]}, "named valid_0"),
        ({"eval_sample_weight": [Y]}, "'sample_weight': values"),
        ({"sample_wieght": Y}, "did you mean 'sample_weight'"),
        ({"callbacks": [xgboost.callback.EarlyStopping(rounds=7)]}, "early_stopping_rounds=7"),
        ({"callbacks": [xgboost.callback.EvaluationMonitor(period=9)]}, "verbose=9"),
        ({"callbacks": xgboost.callback.LearningRateScheduler([0.1])}, "state.learning_rate"),
        ({"callbacks": [lightgbm.record_evaluation({})]}, "evals_result_"),
    ],
)
def test_the_arguments_of_fit(arguments, advice):
    assert re.search(advice, error_of(hb.HornbeamClassifier().fit, X, Y > 0, **arguments))


def test_a_peers_data_set_is_named():
    assert "no Dataset; pass the table" in error_of(hb.train, {"eta": 1}, lightgbm.Dataset(X, Y))
    assert "no DMatrix" in error_of(hb.train, X, Y, eval_set=[(xgboost.DMatrix(X, Y), "train")])


def test_optunas_callback_is_told_by_its_package():
    kind = type("LightGBMPruningCallback", (), {"__module__": "optuna_integration.lightgbm"})
    assert "trial.should_prune" in error_of(hb.cross_validate, X, Y, callbacks=[kind()])


def test_a_constructor_sends_data_to_fit_and_a_grid_is_translated():
    assert error_of(hb.HornbeamRegressor, callbacks=[print]).endswith("give it to fit")
    with pytest.raises(ValueError, match="hornbeam's name is 'max_leaves'"):
        GridSearchCV(hb.HornbeamRegressor(), {"num_leaves": [7]}).fit(X, Y)


@pytest.mark.parametrize(
    ("params", "advice"),
    [({"max_depth": -1}, "max_depth=0"), ({"loss": "binary"}, "loss='log_loss'")],
)
def test_a_peers_value_under_our_name(params, advice):
    with pytest.raises(ValueError, match=f"; use {advice}$"):
        hb.HornbeamClassifier(**params).fit(X, Y > 0)


def test_the_tables_name_only_what_exists():
    assert set(peer_names.LOSSES.values()) <= set(BUILT_IN_LOSSES)
    assert set(peer_names.METRICS.values()) <= set(hb.metrics.__all__)
    assert not set(hb.Params()) & {*peer_names.NAMES, *peer_names.ADVICE}
