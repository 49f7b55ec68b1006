"""One member in the search: its boosters, and its scores on the held-out rows."""

import math
from collections.abc import Sequence

import numpy as np

from hornbeam._types import Floats
from hornbeam.params import Params
from hornbeam.training.booster import Booster, Round
from hornbeam.training.dataset import Dataset
from hornbeam.training.early_stopping import EarlyStopping
from hornbeam.training.threads import Threads
from hornbeam.training.training_set import TrainingSet


class Trial:
    """A member with a booster for each fold, until it stops early.

    Margins are those of all the held-out rows, fold after fold, as `(outputs, rows)`.

    Attributes:
        constants: The first fold's initial margin for each output.
        initial_margins: The margins before the first round.
        best_margins: The margins at the best round so far.
        rates: The learning rate of each round so far.
    """

    def __init__(
        self,
        member: Params,
        folds: Sequence[tuple[TrainingSet, Dataset]],
        held_out: Dataset,
        threads: Threads,
    ) -> None:
        self.member = member
        self.boosters = [Booster(training, [rows], member, threads) for training, rows in folds]
        self._routers = [booster.routers[0] for booster in self.boosters]
        self._starts = [rows.margins_at(training.initial_margins) for training, rows in folds]
        self.constants = folds[0][0].initial_margins
        self.initial_margins = self.best_margins = np.hstack(self._starts)
        self.stopping = EarlyStopping(held_out, self.initial_margins, member)
        self.rates: list[float] = []
        self._rounds: list[list[Round]] = []
        self.rewind()

    @property
    def best_distance(self) -> float:
        """The sum of the learning rates up to the best round."""
        return math.fsum(self.rates[: self.stopping.best_rounds])

    def record_round(self) -> None:
        """Scores the round just boosted, and drops the boosters if it is time to stop."""
        self._rounds.append([booster.latest_trees for booster in self.boosters])
        self.rates.append(self.boosters[0].learning_rate)
        margins = self.margins_after(len(self._rounds))
        self.stopping.record(margins)
        if self.stopping.best_rounds == self.stopping.rounds:
            self.best_margins = margins
        if self.stopping.should_stop():
            self.boosters.clear()

    def rewind(self) -> None:
        """Takes `margins_after` back to before the first round."""
        self._margins, self._added = [start.copy() for start in self._starts], 0

    def margins_after(self, rounds: int) -> Floats:
        """Gives the margins after some rounds, which are no fewer than in the last call."""
        for folds in self._rounds[self._added : rounds]:
            for router, trees, margins in zip(self._routers, folds, self._margins, strict=True):
                router.add_leaves(trees, margins)
        self._added = rounds
        return np.hstack(self._margins)
