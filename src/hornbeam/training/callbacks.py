"""What a callback sees after each round."""

from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

from hornbeam._core import Tree
from hornbeam.model import Model
from hornbeam.params import Params


class State:
    """The state of a fit, which each callback is given after each round.

    Attributes:
        round: How many rounds the model has, counting those of `init_model`.
        scores: The latest held-out scores, keyed as `model.history`; empty if no rows are held out.

    Examples:
        >>> def slow_down(state):
        ...     state.learning_rate *= 0.99
        >>> hb.train(X, y, callbacks=[slow_down])
    """

    __slots__ = ("_learning_rate", "_snapshot", "_stopped", "_trees", "round", "scores")

    def __init__(self, learning_rate: float, snapshot: Callable[[], Model]) -> None:
        self._learning_rate, self._snapshot = learning_rate, snapshot
        self.round, self._stopped = 0, False
        self.scores: dict[str, float] = {}
        self._trees: list[Tree] = []

    @property
    def learning_rate(self) -> float:
        """The learning rate of the next round, which a callback may set."""
        return self._learning_rate

    @learning_rate.setter
    def learning_rate(self, value: float) -> None:
        self._learning_rate = Params(learning_rate=float(value))["learning_rate"]

    def model(self) -> Model:
        """Makes a model of the rounds so far, which later ones leave as it is."""
        return self._snapshot()

    def stop(self) -> None:
        """Ends the fit after this round."""
        self._stopped = True


Callback: TypeAlias = Callable[[State], Any]


def run_callbacks(
    callbacks: Iterable[Callback],
    state: State,
    number: int,
    trees: list[Tree],
    scores: dict[str, float],
) -> bool:
    """Tells the callbacks of a finished round, and returns whether they let the fit go on."""
    state.round, state._trees, state.scores = number + 1, trees, scores
    for callback in callbacks:
        callback(state)
    return not state._stopped


def checked_callbacks(given: Any) -> list[Callback]:
    callbacks = list(given) if isinstance(given, Iterable) else [] if given is None else [given]
    if not all(map(callable, callbacks)):
        raise TypeError(f"callbacks must be functions of the state of the fit, not {given!r}")
    return callbacks
