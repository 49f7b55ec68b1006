"""The text transform: for each output, a ridge regression's score on a column's words."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from hornbeam import _core
from hornbeam._types import Array, Floats
from hornbeam.data.columns import DictionaryColumn
from hornbeam.data.splitting import RandomSplitter
from hornbeam.transforms.base import FitContext, Fitted, OnnxGraph, Transform, numbered

# A column's table holds no more weights than this, nor more than the core's 65,536 tokens.
_MOST_WEIGHTS = 2**20
_PENALTIES, _STEPS = (0.3, 1.0, 3.0), 30
# A score must show this many standard errors of signal on rows that it has not seen.
_LEAST_Z = 2.0


class Text(Transform):
    """Linear scores on the hashed words, pairs of words and runs of characters in a column."""

    kind, has_seen_targets = "text", True

    @classmethod
    def of_weights(cls, position: int, matrix: _core.TextMatrix, weights: list[Array]) -> Self:
        """Makes a transform from each output's weights. If all are 0, it keeps no token."""
        kept = slice(None if np.any(weights) else 0)
        hashes, rarities = matrix.hashes()[kept], matrix.rarities()
        return cls.from_arrays(
            shape=np.array([len(hashes), len(weights)], np.uint32),
            columns=np.array([position], np.uint32),
            hashes=hashes,
            table=np.column_stack([rarities * rarities, *weights])[kept],
        )

    @classmethod
    def fit(cls, context: FitContext) -> Fitted:
        if not context.features.texts:
            return Fitted()
        splitter = RandomSplitter(context.targets, context.params["random_state"], by_class=False)
        folds, transforms, features = splitter.folds(_core.TEXT_FOLDS), [], []
        derivatives = context.derivatives()
        for position, column in sorted(context.features.texts.items()):
            ridge = _Ridge(context, column, folds)
            # The first output chooses the penalty for all.
            fits = [ridge.solve(*derivatives.standardised(0), _PENALTIES)]
            for output in range(1, derivatives.outputs):
                fits.append(ridge.solve(*derivatives.standardised(output), [fits[0].penalty]))
            transforms.append(cls.of_weights(position, ridge.matrix, [x.weights for x in fits]))
            features += [np.where(column.codes < 0, np.float32("nan"), x.scores) for x in fits]
        return Fitted(transforms, lambda _: features)

    def feature_names(self, inputs: Sequence[str]) -> list[str]:
        return numbered(f"text({inputs[0]})", self.width)

    def to_onnx(self, graph: OnnxGraph, columns: str) -> str:
        graph.refuse(self.columns[0], "is read as text, which no operator of ONNX can score")


class _Solution(NamedTuple):
    """One output's regression."""

    penalty: float
    weights: Array  # of the tokens
    scores: Array  # of the training rows, each from the rows of the other folds


class _Ridge:
    """The regressions on one column.

    Workers add up their rows by text and fold, and each then solves the same problem.
    """

    def __init__(self, context: FitContext, column: DictionaryColumn, folds: Array) -> None:
        codes, texts, threads = column.codes, len(column.distinct), context.threads
        self._derivatives, self._reductions = context.derivatives(), context.targets.reductions
        counts = context.targets.comm.sum(np.bincount(codes[codes >= 0], minlength=texts))
        most_tokens = _MOST_WEIGHTS // self._derivatives.outputs
        self.matrix = _core.TextMatrix(column.distinct_vector(), counts, most_tokens, threads)
        self._cells = np.where(codes < 0, -1, codes * _core.TEXT_FOLDS + folds).astype(np.int32)
        self._groups = self._reductions.grouped(
            None, self._cells, texts * _core.TEXT_FOLDS, threads
        )

    def solve(self, residuals: Floats, hessians: Floats, penalties: Sequence[float]) -> _Solution:
        """Fits one output, under the penalty that cross-fits best. Without signal, all is 0."""
        sums = self._groups.sums(residuals), self._groups.sums(hessians)

        def solution(penalty: float) -> _Solution:
            weights, by_cell = self.matrix.solve(*sums, penalty, _STEPS)
            return _Solution(penalty, weights, np.append(by_cell, np.float32(0))[self._cells])

        def loss(found: _Solution) -> float:
            return self._reductions.total((hessians * found.scores / 2 - residuals) * found.scores)

        best = min(map(solution, penalties), key=loss)
        if self._derivatives.z_score(residuals * best.scores) > _LEAST_Z:
            return best
        return _Solution(best.penalty, np.zeros_like(best.weights), np.zeros_like(best.scores))
