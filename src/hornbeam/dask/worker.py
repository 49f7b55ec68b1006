"""What runs on each worker for a whole fit: a task that trains, and an actor for the client."""

import weakref
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import distributed

from hornbeam import _core
from hornbeam._types import Array
from hornbeam.dask.inbox import INBOXES, Inbox, Letter, StoppedError
from hornbeam.dask.partitions import Layout
from hornbeam.dask.post import Post, accept_letters
from hornbeam.model import Model
from hornbeam.params import Params
from hornbeam.team import Team
from hornbeam.training.api import fit_model
from hornbeam.training.arguments import DataArguments
from hornbeam.training.callbacks import State
from hornbeam.training.progress import Progress
from hornbeam.warn import KEPT_WARNINGS


@dataclass(frozen=True)
class Job:
    name: str
    training: Layout
    validation: Layout | None
    # Whether eval_set was a pair (X, y), which need not have the named weights.
    is_pair: bool
    params: Params
    init_model: Model | None
    # Whether to wait for the client's callbacks after each round.
    has_callbacks: bool


class Stage(NamedTuple):
    """A report for the progress bar. With no name, one more round of the present stage is done."""

    name: str = ""
    rounds: int | None = None


class FinishedRound(NamedTuple):
    """A report that brings the client's copy of the model up to date."""

    number: int
    scores: dict[str, float]
    learning_rate: float
    # The whole model after the first round, and then the arrays of each round's trees.
    news: Model | dict[str, Array]


class Mailbox:
    """The actor. Its methods are coroutines, so that they never wait for a thread."""

    def __init__(self, fit: str, rank: int) -> None:
        self._inbox = INBOXES[fit, rank] = Inbox()
        # Dask drops an actor whose client has gone, and that must end the fit too.
        weakref.finalize(self, self._inbox.close)
        accept_letters(distributed.get_worker())

    async def put(self, letter: Letter) -> None:
        self._inbox.put(letter)

    async def close(self) -> None:
        self._inbox.close()

    async def take_reports(self, seconds: float) -> Letter:
        return Letter("reports", await self._inbox.take_reports(seconds))


class _Reporter(Progress):
    """Stands in for the progress bar and the callbacks, which are on the client."""

    def __init__(self, post: Post, has_callbacks: bool) -> None:
        super().__init__(False)
        self._post, self._has_callbacks = post, has_callbacks
        self._no_trees: _core.Forest | None = None

    def begin(self, stage: str, rounds: int | None) -> None:
        self._report(Stage(stage, rounds))

    def advance(self) -> None:
        self._post.round += 1
        self._report(Stage())

    def after_round(self, state: State) -> None:
        if self._post.rank == 0:
            news = self._news(state)
            self._report(FinishedRound(state.round, state.scores, state.learning_rate, news))
        if self._has_callbacks:
            state.learning_rate, state._stopped = self._post.inbox.take(state.round).content

    def _news(self, state: State) -> Model | dict[str, Array]:
        if self._no_trees is not None:
            return _core.extend_forest(self._no_trees, [state._trees]).arrays()
        model = state.model()
        self._no_trees = model._parts.forest.first_rounds(0)
        return model

    def _report(self, report: Stage | FinishedRound) -> None:
        self._post.inbox.require_open()
        if self._post.rank == 0:
            self._post.inbox.report(report, is_urgent=isinstance(report, FinishedRound))


def fit_share(
    job: Job,
    rank: int,
    addresses: Sequence[str],
    training: dict[int, Any],
    validation: dict[int, Any],
) -> tuple[Model | None, list[str]] | None:
    """The model, from the leader, and the warnings; or None if the fit ended elsewhere."""
    if (job.name, rank) not in INBOXES:
        return None
    worker = distributed.get_worker()
    # Two fits could otherwise each hold the only thread of a worker that the other needs.
    distributed.secede()
    job = replace(
        job, params=replace(job.params, n_jobs=job.params.n_jobs or worker.state.nthreads)
    )
    post = Post(worker, job.name, rank, addresses)
    warnings: list[str] = []
    token = KEPT_WARNINGS.set(warnings)
    try:
        model = _fit(job, post, training, validation)
    except StoppedError:
        return None
    except Exception as error:
        error.add_note(f"On the worker {worker.address}, with the partitions {sorted(training)}.")
        raise
    finally:
        KEPT_WARNINGS.reset(token)
        post.close()
    return model if rank == 0 else None, warnings


def _fit(job: Job, post: Post, training: dict[int, Any], validation: dict[int, Any]) -> Model:
    transport = post if post.size > 1 else None
    arguments = DataArguments(**job.training.arguments(training, transport))
    eval_set: Any = job.validation and job.validation.arguments(validation, transport)
    if job.is_pair:
        eval_set = eval_set["X"], eval_set["y"]
    reporter = _Reporter(post, job.has_callbacks)
    model = fit_model(
        arguments, job.params, None, eval_set, job.init_model, reporter.after_round, reporter
    )
    if len(set(Team(transport).gather(zlib.crc32(model.to_bytes()[:-4])))) > 1:
        raise RuntimeError("the workers made different models; they must run the same release")
    return model
