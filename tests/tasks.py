"""A target for every loss, each of which rises with a signal."""

import numpy as np

import hornbeam as hb

losses = hb.losses


def noisy(signal, rng):
    return signal + 0.5 * rng.standard_normal(len(signal))


def chance(signal):
    return 1 / (1 + np.exp(-2 * signal))


def labels(signal, rng):
    return 1.0 * (rng.random(len(signal)) < chance(signal))


def grades(signal, rng):
    return 1.0 * np.digitize(noisy(signal, rng), [0, 1])


def survival(signal, rng):
    """Whole days, so that there are ties."""
    times, ends = np.ceil(9 * np.exp(noisy(signal, rng))), rng.integers(1, 40, len(signal))
    return np.c_[np.minimum(times, ends), times <= ends]


def visits(signal, rng):
    """The event lies between two visits, or before the first, or after the last."""
    days = np.array([0, 0.5, 1, 2, np.inf])
    after = np.digitize(np.exp(noisy(signal, rng)), days)
    return np.c_[days[after - 1], days[after]]


def twice(draw):
    return lambda signal, rng: np.c_[draw(signal, rng), draw(signal / 2, rng)]


def counts(signal, rng):
    return 1.0 * rng.poisson(np.exp(signal))


def amounts(signal, rng):
    return rng.gamma(3, np.exp(signal) / 3)


class Own(losses.Loss):
    def gradients(self, y, margin):
        return np.tanh(margin - y), 1 / np.cosh(margin - y) ** 2

    def value(self, y, margin):
        return np.log(np.cosh(margin - y))


# The loss, how to draw its target, and its outputs.
TASKS = {
    "squared_error": (losses.SquaredError(), noisy, 1),
    "absolute_error": (losses.AbsoluteError(), noisy, 1),
    "huber": (losses.Huber(0.7), noisy, 1),
    "huber by name": (losses.Huber(), noisy, 1),
    "quantile": (losses.Quantile(0.8), noisy, 1),
    "quantiles": (losses.Quantile([0.1, 0.5, 0.9]), noisy, 3),
    "poisson": (losses.Poisson(), counts, 1),
    "gamma": (losses.Gamma(), amounts, 1),
    "tweedie": (losses.Tweedie(1.3), lambda s, rng: counts(s, rng) * amounts(0 * s, rng), 1),
    "two targets": (losses.SquaredError(), twice(noisy), 2),
    "two medians": (losses.AbsoluteError(), twice(noisy), 2),
    "two counts": (losses.Poisson(), twice(counts), 2),
    "binary": (losses.LogLoss(), labels, 1),
    "classes": (losses.LogLoss(), grades, 3),
    "multilabel": (losses.LogLoss(), twice(labels), 2),
    "soft labels": (losses.LogLoss(), lambda s, rng: chance(noisy(s, rng)), 1),
    "lambdarank": (losses.LambdaRank(), grades, 1),
    "cox": (losses.Cox(), lambda s, rng: survival(-s, rng), 1),
    "aft": (losses.AFT(0.6), survival, 1),
    "aft intervals": (losses.AFT(intervals=True), visits, 1),
    "own": (Own(), noisy, 1),
}
