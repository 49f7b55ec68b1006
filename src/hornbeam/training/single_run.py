"""Trains one booster, as `preset="plain"` does, and the default when it has no search to make."""

from dataclasses import replace

from hornbeam.model import Model
from hornbeam.params import Params
from hornbeam.runtime import thread_count
from hornbeam.training.booster import Booster
from hornbeam.training.callbacks import State, run_callbacks
from hornbeam.training.dataset import Dataset
from hornbeam.training.early_stopping import EarlyStopping
from hornbeam.training.ensemble import Ensemble
from hornbeam.training.evaluation import choose_metrics
from hornbeam.training.loop import boost
from hornbeam.training.options import FitOptions
from hornbeam.training.preparation import prepare

_VALIDATION_FRACTION = 0.15


def train_single(
    data: Dataset, validation: Dataset | None, params: Params, options: FitOptions
) -> Model:
    """Trains with resolved parameters. With early stopping, the model ends at its best round."""
    if validation is None and (params.early_stopping_rounds or params.validation_fraction):
        fraction = params.validation_fraction or _VALIDATION_FRACTION
        params = replace(params, validation_fraction=fraction)
        data, validation = data.split(data.splitter(params["random_state"]).held_out(fraction))
    options.progress.begin(
        "training", None if params.early_stopping_rounds else params.n_estimators
    )

    threads = thread_count(params.n_jobs)
    training = prepare(data, params, threads)
    booster = Booster(training, validation, params, threads, weight=1)
    metrics = choose_metrics(params.metric, validation) if validation else []
    stopping = EarlyStopping(metrics, booster.validation_margins, params["early_stopping_rounds"])
    ensemble = Ensemble(training, booster, params, options.given_params, lambda _: stopping.history)
    state = State(booster.learning_rate, ensemble.to_model)

    def after_round(number: int) -> list[Booster]:
        ensemble.rounds.append(booster.latest_trees)
        scores = stopping.record(booster.validation_margins)
        options.progress.advance()
        goes_on = run_callbacks(options.callbacks, state, number, booster.latest_trees, scores)
        booster.learning_rate = state.learning_rate
        return [booster] if goes_on and not stopping.should_stop() else []

    boost([booster], data.next_rounds(params["n_estimators"]), after_round)
    if params.early_stopping_rounds:
        del ensemble.rounds[stopping.best_rounds :]
    return ensemble.to_model()
