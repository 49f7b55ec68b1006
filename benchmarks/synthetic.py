"""A noisy table whose signal is a sum of 40 non-linear terms of standard normal columns."""

import numpy as np

TERMS = 40


def _term(kind: int, a: np.ndarray, b: np.ndarray, c: np.ndarray, cut: float) -> np.ndarray:
    if kind == 0:
        return np.sin(2 * a)
    if kind == 1:
        return a * b
    if kind == 2:
        return np.where(a > cut, c, 0)
    return np.abs(a - b) - 1.1


def signal(X: np.ndarray) -> np.ndarray:
    """The same function for every sample of rows."""
    recipe = np.random.default_rng(1)
    total = np.zeros(len(X), np.float32)
    for number in range(TERMS):
        a, b, c = X[:, recipe.choice(X.shape[1], 3, replace=False)].T
        cut = recipe.normal() / 2
        weight = recipe.normal() / (1 + number / 8)
        total += np.float32(weight) * _term(number % 4, a, b, c, cut)
    return total


def make_table(
    rows: int, columns: int = 28, seed: int = 0, binary: bool = True
) -> tuple[np.ndarray, np.ndarray]:
    """float32 features, and 0/1 labels with the signal as log-odds, or else it plus unit noise."""
    generator = np.random.default_rng(seed)
    X = generator.standard_normal((rows, columns), dtype=np.float32)
    if not binary:
        return X, signal(X) + generator.standard_normal(rows, dtype=np.float32)
    return X, (generator.random(rows) < 1 / (1 + np.exp(-signal(X)))).astype(np.float32)
