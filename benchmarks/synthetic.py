"""Made-up tables. The main one's signal is a sum of 40 non-linear terms of normal columns."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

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


def make_text(rows: int, classes: int, words: int = 20_000) -> tuple[Any, np.ndarray]:
    """TF-IDF of documents of about 150 words, whose frequencies follow Zipf's law and the class."""
    generator = np.random.default_rng(0)
    leanings = generator.standard_normal((classes, words)) * (generator.random(words) < 0.3)
    shares = np.exp(0.5 * leanings) / (np.arange(words) + 10)
    y = generator.integers(classes, size=rows)
    lengths = np.ceil(generator.lognormal(4.8, 0.6, rows)).astype(int)
    bounds = np.cumsum(shares / shares.sum(axis=1, keepdims=True), axis=1)
    drawn = [
        np.searchsorted(bounds[k, :-1], generator.random(n))
        for k, n in zip(y, lengths, strict=True)
    ]
    entries = (
        np.ones(lengths.sum(), np.float32),
        (np.arange(rows).repeat(lengths), np.concatenate(drawn)),
    )
    return TfidfTransformer().fit_transform(sparse.csr_matrix(entries, (rows, words))), y


def make_classes(rows: int, classes: int, columns: int = 20) -> tuple[np.ndarray, np.ndarray]:
    """Two overlapping clusters for each class, in eight dimensions that the columns mix."""
    generator = np.random.default_rng(0)
    centres, cluster = (
        2 * generator.standard_normal((2 * classes, 8)),
        generator.integers(2 * classes, size=rows),
    )
    points = centres[cluster] + generator.standard_normal((rows, 8))
    X = points @ generator.standard_normal((8, columns)) + generator.standard_normal(
        (rows, columns)
    )
    return X.astype(np.float32), cluster // 2
