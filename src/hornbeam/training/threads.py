"""Divides a fit's threads among the trees of a round. The model does not depend on how."""

from typing import NamedTuple

from hornbeam.params import Params
from hornbeam.runtime import thread_count
from hornbeam.training.dataset import Dataset

# Each tree that grows beside others needs working memory for all the rows.
_MOST_ROWS_SIDE_BY_SIDE = 2**18
# However many threads share a tree, they gain about twice on a table of fewer values than this, and
# up to about eight times on a larger one.
_FEW_VALUES, _GAIN_IF_SMALL, _GAIN_IF_LARGE = 10**6, 2, 8


class Threads(NamedTuple):
    """A fit's threads, and how many trees they grow side by side."""

    total: int
    trees_at_once: int


def share_threads(data: Dataset, params: Params, boosters: int = 1) -> Threads:
    """Gives each thread whole trees if a round has enough, and otherwise a part of every tree."""
    threads, trees = thread_count(params.n_jobs), boosters * data.trees_a_round(params)
    is_small = data.rows * data.schema.feature_count < _FEW_VALUES
    has_enough = trees >= min(threads, _GAIN_IF_SMALL if is_small else _GAIN_IF_LARGE)
    # Workers must send their messages in one order.
    is_possible = data.targets.comm.is_local and data.rows < _MOST_ROWS_SIDE_BY_SIDE
    return Threads(threads, threads if has_enough and is_possible else 1)
