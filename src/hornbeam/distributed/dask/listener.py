"""Takes the workers' reports to the client's progress bar, callbacks and checkpoint."""

import time
from collections.abc import Sequence

from hornbeam.distributed.checkpoint import Checkpoint, FinishedRound
from hornbeam.distributed.dask.worker import Checksums, Decision, Heard, Stage
from hornbeam.training.callbacks import Callback, State, run_callbacks
from hornbeam.training.progress import Progress


class Listener:
    """Takes the workers' reports, and remembers enough that no later attempt repeats them."""

    def __init__(
        self, checkpoint: Checkpoint, callbacks: Sequence[Callback], progress: Progress
    ) -> None:
        self._checkpoint, self._callbacks, self._progress = checkpoint, callbacks, progress
        self._checksums: Checksums | None = None
        self._stages = 0
        self._decisions: dict[int, Decision] = {}
        self._began = 0.0

    def heard(self) -> Heard:
        seconds = time.monotonic() - self._began if self._checksums else 0.0
        return Heard(self._checksums, self._stages, dict(self._decisions), seconds)

    def note_start(self, checksums: Checksums) -> None:
        if self._checksums is None:
            self._checksums, self._began = checksums, time.monotonic()

    def show(self, stage: Stage) -> None:
        self._stages += 1
        if stage.name:
            self._progress.begin(stage.name, stage.rounds)
        else:
            self._progress.advance(stage.scores)

    def decide(self, report: FinishedRound) -> Decision:
        """Adds a round to the checkpoint, runs the callbacks, and gives their decision."""
        self._checkpoint.add(report)
        state = State(report.learning_rate, self._checkpoint.model)  # type: ignore[arg-type]
        run_callbacks(self._callbacks, state, report.number - 1, [], report.scores)
        self._decisions[report.number] = decision = Decision(state.learning_rate, state._stopped)
        return decision
