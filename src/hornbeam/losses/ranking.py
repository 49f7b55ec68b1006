"""The loss for learning to rank."""

import math
from dataclasses import replace

import numpy as np

from hornbeam import _core
from hornbeam._types import Array, Floats
from hornbeam.data.targets import Targets
from hornbeam.losses import _kernels
from hornbeam.losses.base import Derivatives, Task
from hornbeam.losses.groups import GroupKernel
from hornbeam.losses.kernel_loss import KernelLoss, built_in, checked_number

_LOG_2 = math.log(2)
_HIGHEST_RELEVANCE = 255


class Queries:
    """The rows of each query, and what each place in it is worth in a DCG cut at `k`."""

    def __init__(self, group: Array, relevance: Floats, k: int) -> None:
        self.number = np.unique(group, return_inverse=True)[1].astype(np.int32)
        self.sizes = np.bincount(self.number)
        self.bounds = np.r_[0, np.cumsum(self.sizes)]
        places = np.arange(self.sizes.max(initial=0))
        self.discounts = np.where(places < k, _LOG_2 / _core.log(places + 2.0), 0)
        whole = np.floor(relevance)
        self.gains = np.ldexp(_core.exp((relevance - whole) * _LOG_2), whole.astype(np.int32)) - 1
        self.best_dcg = self.dcg(relevance)

    def rows_standing_for(self, is_chosen: Array) -> Array:
        """Picks one row of each chosen query, and lists them in rising order."""
        rows = np.empty(len(self.sizes), np.intp)
        rows[self.number] = np.arange(len(self.number))
        return np.sort(rows[is_chosen])

    def dcg(self, scores: Floats) -> Floats:
        """Computes each query's DCG. Rows with equal scores share their places."""
        if not len(scores):  # a worker may have no rows
            return np.zeros(0)
        order = np.lexsort((-scores, self.number))
        numbers, ordered = self.number[order], scores[order]
        discounts = self.discounts[np.arange(len(order)) - self.bounds[numbers]]
        is_new = np.r_[True, (numbers[1:] != numbers[:-1]) | (ordered[1:] != ordered[:-1])]
        ties = np.cumsum(is_new) - 1
        shares = (np.bincount(ties, discounts) / np.bincount(ties))[ties]
        return np.bincount(numbers, self.gains[order] * shares).astype(np.float64)


def checked_cutoff(k: int) -> int:
    return int(checked_number(k, "k", "a whole number above 0", lambda x: x >= 1 and x % 1 == 0))


@built_in
class LambdaRank(KernelLoss):
    """The pairwise ranking loss of LambdaMART (Burges, 2010).

    It is the logistic loss of each pair of a query's rows, weighted by the change in NDCG if they
    swapped places. `y` is a relevance from 0, and training needs `group`.

    Args:
        k: A pair counts if either row is in the first `k` of its query.

    Examples:
        >>> hb.train(X, relevance, group=query, loss=hb.losses.LambdaRank(5))
    """

    name = "lambdarank"
    task = Task.RANKING
    needs_groups = True
    is_row_wise = predicts_on_target_scale = False
    _default_metric = "ndcg"
    _other_metrics = ()
    _largest_step = 36.0

    def __init__(self, k: int = 10) -> None:
        self.k = checked_cutoff(k)

    def gradients(
        self, y: Floats, margin: Floats, group: Array | None = None
    ) -> tuple[Floats, Floats]:
        """Computes each row's derivatives within its query.

        Without `group`, the queries are those of the fit that is under way; outside one, the rows
        are one query.
        """
        targets = self._targets_of(y)
        group = targets.group if group is None else group
        group = np.zeros(len(y), np.int32) if group is None else group
        return self._gradients_of(replace(targets, group=group), margin)

    def _check_target(self, y: Floats, argument: str) -> None:
        if y.ndim > 1:
            raise ValueError(f"{argument} must be one relevance for each row")
        holds = (y >= 0) & (y <= _HIGHEST_RELEVANCE)
        self._require(holds, y, argument, f"a relevance from 0 to {_HIGHEST_RELEVANCE}")

    def _best_margins(self, targets: Targets, outputs: int) -> Floats:
        return np.zeros(1)

    def _derivatives(self, targets: Targets, outputs: int, threads: int) -> Derivatives:
        assert targets.group is not None
        queries = Queries(targets.group, targets.y, len(targets.y))
        best = queries.best_dcg[queries.number]
        shares = np.divide(queries.gains, best, out=np.zeros(len(best)), where=best > 0)
        order = np.argsort(queries.number, kind="stable")
        parameters = [min(self.k, len(order)), *queries.discounts.tolist()]
        kernel = _kernels.LAMBDARANK_GRADIENTS
        return GroupKernel(kernel, shares[None], order, queries.bounds, parameters, threads)
