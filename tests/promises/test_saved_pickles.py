"""Pickles that the first release made still open, and give the same answers."""

import hashlib
import json
import pickle
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent / "version_1_pickles"
ROWS = [
    {"size": -1.0, "kind": "a"},
    {"size": 0.5, "kind": "b"},
    {"size": None, "kind": "new"},
    {"size": 90.0, "kind": "d"},
]


def of_model(model):
    return [model.predict(ROWS).tolist(), model.columns, model.params.n_estimators]


def of_estimator(estimator):
    return [
        estimator.predict(ROWS).tolist(),
        of_model(estimator.model_),
        estimator.feature_importances_.tolist(),
        {name: repr(value) for name, value in estimator.get_params().items() if name == "loss"},
    ]


def of_explanation(explanation):
    arrays = explanation.values, explanation.base_values, explanation[1:].display_data()
    return [explanation.columns, *(array.tolist() for array in arrays)]


def of_cross_validation(result):
    scores, predictions = result.scores.tolist(), result.predictions[:5].tolist()
    return [result.metric, scores, predictions, *map(of_model, result.models)]


ANSWERS = {
    "model": of_model,
    "regressor": lambda each: [*of_estimator(each), each.metric([0], [2])],
    "classifier": lambda each: [*of_estimator(each), each.predict_proba(ROWS).tolist()],
    "ranker": of_estimator,
    "explanation": of_explanation,
    "cross_validation": of_cross_validation,
    "params": lambda params: [params.preset, params["max_depth"], dict(params)["learning_rate"]],
    "findings": lambda findings: [each._asdict() for each in findings],
    "losses": lambda losses: [[each.name, repr(each)] for each in losses],
    "worker_lost_error": lambda error: [repr(error), of_model(error.model)],
}


@pytest.mark.parametrize("name", ANSWERS)
def test_a_released_pickle_gives_the_same_answers(name):
    record = json.loads((FOLDER / "answers.json").read_text("utf-8"))[name]
    content = (FOLDER / f"{name}.pickle").read_bytes()
    assert hashlib.sha256(content).hexdigest() == record["sha256"]
    opened = pickle.loads(content)
    for each in (opened, pickle.loads(pickle.dumps(opened))):
        assert json.dumps(ANSWERS[name](each)) == json.dumps(record["answers"])


def test_a_released_estimator_fits_again():
    estimator = pickle.loads((FOLDER / "regressor.pickle").read_bytes())
    estimator.set_params(validation_fraction=None).fit([[0], [1]] * 30, [0.0, 5.5] * 30)
    low, high = estimator.predict([[0], [1]])
    assert (low < high, estimator.model_.params.loss) == (True, "huber(0.5)")
