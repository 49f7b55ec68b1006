"""What transforms are fitted to: the loss's derivatives before the first tree."""

import math

import numpy as np

from hornbeam._types import Floats
from hornbeam.data.targets import Targets

_MOST_OUTPUTS = 8


class InitialDerivatives:
    """The training rows' `(outputs, rows)` gradients and hessians; hessians of None are all 1."""

    def __init__(self, targets: Targets, gradients: Floats, hessians: Floats | None) -> None:
        self._targets, self._gradients = targets, gradients
        self._hessians = np.ones_like(gradients) if hessians is None else hessians
        self._rows, self.outputs = targets.reductions.count(len(targets.y)), len(gradients)

    def heaviest_outputs(self) -> list[int]:
        """Lists the few outputs with the largest sums of hessians, such as the common classes."""
        sums = [self._targets.total(row) for row in self._hessians]
        return sorted(np.argsort(np.negative(sums), kind="stable")[:_MOST_OUTPUTS].tolist())

    def residuals(self, output: int) -> Floats:
        """Negates an output's gradients, and scales them to a mean square of 1."""
        gradients, targets = self._gradients[output], self._targets
        size = targets.reductions.root_mean_square(gradients[None], targets.weight)
        return np.asarray(-gradients / (size or 1))

    def relative_weights(self) -> Floats | None:
        """Scales the rows' weights, if they have any, to a mean of 1."""
        weights = self._targets.weight
        return None if weights is None else weights / (self._targets.total_weight / self._rows)

    def standardised(self, output: int) -> tuple[Floats, Floats]:
        """Gives an output's weighted residuals and hessians, in which no unit matters."""
        targets, hessians, weights = self._targets, self._hessians[output], self.relative_weights()
        hessians = hessians / (targets.total(hessians) / targets.total_weight or 1)
        shares = 1.0 if weights is None else weights
        return self.residuals(output) * shares, hessians * shares

    def z_score(self, values: Floats) -> float:
        """Measures how far the sum of a value for each row is from 0, in standard errors."""
        total = self._targets.reductions.total
        return total(values) / (math.sqrt(total(values * values)) or 1)
